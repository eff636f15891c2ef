//! `ekn-build diff`: a patch between two files or two folders.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::preview::{self, Filters};
use ekn::secret;

use crate::output::{self, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file or a folder; `-` for stdin
    old: PathBuf,
    /// Another of the same sort
    new: PathBuf,
    #[command(flatten)]
    filters: Filters,
    /// Exit with 1 if there are differences, and with 3 on failure
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.write() {
            Ok(differs) => Ok(ExitCode::from(u8::from(differs && self.exit_code))),
            Err(error) if self.exit_code => {
                output::fail(&error);
                Ok(ExitCode::from(3))
            }
            Err(error) => Err(error),
        }
    }

    /// Says whether there are differences.
    fn write(&self) -> Result<bool> {
        let files = preview::compare(preview::read_versions(&self.old, &self.new)?, self.filters)?;
        let patch: String = files.iter().map(|file| file.patch.as_str()).collect();
        self.output.write(secret::scrub(&patch).as_bytes())?;
        Ok(!files.is_empty())
    }
}
