//! `ekn pin`: prints or writes what Nix needs to fetch a download.

mod chart;
mod provider;

use std::process::ExitCode;

use anyhow::Result;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    subject: Subject,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Print the `pkgs.fetchHelm` call for a Helm chart, with its version and hash
    Chart(chart::Args),
    /// Copy an OpenTofu provider's versions and checksums from the registry into your repository
    Provider(provider::Args),
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.subject {
            Subject::Chart(args) => args.run(),
            Subject::Provider(args) => args.run(),
        }
    }
}
