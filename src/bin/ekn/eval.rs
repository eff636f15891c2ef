//! `ekn eval`: prints the selected value.

use std::process::ExitCode;

use anyhow::Result;
use ekn::evaluate::Source;

use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        console::out_verbatim(format!("{:#}\n", source.value()?).as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
