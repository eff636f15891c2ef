//! `ekn pin chart`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::atomic;
use ekn::pin::chart::{Location, Request};

use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A chart repository, an oci:// registry or chart, or a chart's .tgz
    url: String,
    /// The chart's name, unless the URL ends in it
    chart: Option<String>,
    /// A version, or a range such as ^1.2 [default: the newest]
    #[arg(long)]
    version: Option<String>,
    /// Consider prereleases too
    #[arg(long)]
    devel: bool,
    /// Reach the OCI registry without TLS
    #[arg(long)]
    plain_http: bool,
    /// Write the pin there, for `pkgs.fetchHelm (import ./FILE)`
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let request = Request {
            location: Location::parse(&self.url, self.chart.as_deref())?,
            version: self.version,
            devel: self.devel,
            plain_http: self.plain_http,
        };
        let pin = request.pin()?.to_nix();
        match self.write {
            Some(file) => {
                atomic::write(&file, pin.as_bytes())?;
                console::note(&format!("wrote {}", file.display()));
            }
            None => console::out(&format!("pkgs.fetchHelm {pin}"))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
