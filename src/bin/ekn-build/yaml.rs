//! `ekn-build yaml`: YAML or JSON in, a YAML stream out.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::manifest::{self, Input, Object};
use serde_json::Value;

use crate::output::{self, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders; `-` or nothing for stdin
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put keys in ekn's fixed order: apiVersion, kind and metadata first
    #[arg(long)]
    sort_keys: bool,
    /// Write one List instead of a stream
    #[arg(long)]
    list: bool,
    /// Take any values, not only Kubernetes objects; an array becomes a stream
    #[arg(long, conflicts_with_all = ["list", "sort_keys"])]
    values: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let inputs = manifest::inputs(&self.paths)?;
        let direct = match &inputs[..] {
            [only] if !(self.values || self.sort_keys || self.list) => {
                manifest::json_to_stream(&only.bytes)
            }
            _ => None,
        };
        match direct {
            Some(parts) => self.output.write_parts(&parts)?,
            None if self.values => self.output.write(documents(&inputs)?.as_bytes())?,
            None => self.output.write(self.objects(&inputs)?.as_bytes())?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn objects(&self, inputs: &[Input]) -> Result<String> {
        let parsed = manifest::read_inputs(inputs)?;
        parsed
            .warnings
            .iter()
            .for_each(|warning| output::warn(warning));
        let mut objects: Vec<_> = parsed
            .documents
            .into_iter()
            .map(|document| document.object)
            .collect();
        if self.sort_keys {
            objects.iter_mut().for_each(Object::sort_keys);
        }
        let write = if self.list {
            manifest::to_list
        } else {
            manifest::to_stream
        };
        let yaml = write(&objects);
        // The process is about to end, and freeing each value would take a fifth of its time.
        std::mem::forget(objects);
        Ok(yaml)
    }
}

fn documents(inputs: &[Input]) -> Result<String> {
    let mut documents = Vec::new();
    for input in inputs {
        for value in manifest::read_values(&input.name, &input.bytes)? {
            match value {
                Value::Array(items) => documents.extend(items),
                value => documents.push(value),
            }
        }
    }
    Ok(documents
        .iter()
        .map(manifest::to_yaml)
        .collect::<Vec<_>>()
        .join("---\n"))
}
