//! `ekn-build import`: YAML or JSON in, one JSON array of objects out.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::manifest::{self, Imported, Input};
use ekn::{kustomize, substitute};

use crate::output::{self, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders; `-` or nothing for stdin
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Take any documents, not only Kubernetes objects, and do not split a List into its items
    #[arg(long)]
    values: bool,
    /// Write what the Nix modules read
    #[arg(long, hide = true)]
    for_modules: bool,
    /// Make each unquoted `${variable}` a typed reference
    #[arg(long, hide = true, requires = "for_modules")]
    typed: bool,
    /// The namespace of namespaced objects that have none
    #[arg(long, hide = true, requires = "for_modules")]
    namespace: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let mut json = if self.values {
            self.documents()?
        } else {
            self.objects()?
        };
        json.push(b'\n');
        self.output.write(&json)?;
        Ok(ExitCode::SUCCESS)
    }

    fn inputs(&self) -> Result<Vec<Input>> {
        let inputs = manifest::inputs(&self.paths)?;
        Ok(match self.for_modules {
            true => inputs.into_iter().map(Input::with_short_name).collect(),
            false => inputs,
        })
    }

    fn objects(&self) -> Result<Vec<u8>> {
        if self.for_modules {
            return self.imported()?.to_json();
        }
        let parsed = manifest::read_paths(&self.paths)?;
        parsed
            .warnings
            .iter()
            .for_each(|warning| output::warn(warning));
        let objects: Vec<_> = parsed
            .documents
            .iter()
            .map(|document| &document.object)
            .collect();
        let json = serde_json::to_vec(&objects)?;
        // The process is about to end, and freeing each value would take a tenth of its time.
        std::mem::forget(parsed);
        Ok(json)
    }

    fn imported(&self) -> Result<Imported> {
        for path in &self.paths {
            kustomize::refuse_overlay(path)?;
        }
        let inputs = self.inputs()?;
        let read = |input: &Input| match self.typed {
            true => substitute::read_input(input),
            false => input.read(None),
        };
        let mut files = inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
        if let Some(namespace) = &self.namespace {
            let documents = files.iter_mut().flat_map(|file| &mut file.documents);
            manifest::fill_namespace(documents.map(|each| &mut each.object), namespace);
        }
        let mut imported = Imported::default();
        for (input, parsed) in inputs.iter().zip(files) {
            imported.add_input(input, parsed)?;
        }
        Ok(imported)
    }

    fn documents(&self) -> Result<Vec<u8>> {
        let mut documents = Vec::new();
        for input in self.inputs()? {
            documents.extend(manifest::read_values(&input.name, &input.bytes)?);
        }
        if self.for_modules {
            return Imported::values_to_json(documents);
        }
        Ok(serde_json::to_vec(&documents)?)
    }
}
