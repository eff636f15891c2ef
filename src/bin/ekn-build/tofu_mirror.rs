//! `ekn-build tofu-mirror`: lays out providers for a `tofu init` with no network.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use ekn::tofu::mirror::Listing;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON that lists each provider's `source`, `version`, and `targets` or `package`
    #[arg(default_value = "-")]
    listing: PathBuf,
    /// The mirror's folder. A failed run leaves it as it was
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let (name, json) = if self.listing == Path::new("-") {
            let mut json = Vec::new();
            let read = io::stdin().read_to_end(&mut json);
            ("stdin".into(), read.map(|_| json))
        } else {
            let name = self.listing.display().to_string();
            (name, std::fs::read(&self.listing))
        };
        let json = json.with_context(|| format!("cannot read {name}"))?;
        let listing =
            Listing::parse(&json).with_context(|| format!("{name} is not a list of providers"))?;
        let base = self.listing.parent().unwrap_or(Path::new(""));
        listing.build(base, &self.output)?;
        Ok(ExitCode::SUCCESS)
    }
}
