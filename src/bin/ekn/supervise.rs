//! `ekn supervise`: what `ekn validate` starts to own its servers.

use std::io;
use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long)]
    debug: bool,
}

impl Args {
    pub(crate) fn run(self) -> ExitCode {
        ekn::validate::supervise(io::stdin(), io::stdout(), self.debug);
        ExitCode::SUCCESS
    }
}
