//! `ekn-build strip-crds` and `normalize`: the previews' two filters, for any manifests.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use ekn::manifest::{self, Document};
use ekn::preview;

use crate::output::{self, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders; `-` or nothing for stdin
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn strip_crds(self) -> Result<ExitCode> {
        let mut documents = self.read()?;
        documents.retain(|document| !document.object.is_crd());
        self.write(&documents)
    }

    pub(crate) fn normalize(self) -> Result<ExitCode> {
        let mut documents = self.read()?;
        for Document { object, file, line } in &mut documents {
            preview::normalize(&mut [object]).with_context(|| format!("{file}:{line}"))?;
        }
        self.write(&documents)
    }

    fn read(&self) -> Result<Vec<Document>> {
        let parsed = manifest::read_paths(&self.paths)?;
        parsed.warnings.iter().for_each(|text| output::warn(text));
        Ok(parsed.documents)
    }

    fn write(&self, documents: &[Document]) -> Result<ExitCode> {
        let yaml = manifest::to_stream(documents.iter().map(|document| &document.object));
        self.output.write(yaml.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
