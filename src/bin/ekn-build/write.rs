//! `ekn-build write`: puts text from an evaluation into the store.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    file: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let content = std::fs::read(&self.file)
            .with_context(|| format!("cannot read {}", self.file.display()))?;
        self.output.write(&content)?;
        Ok(ExitCode::SUCCESS)
    }
}
