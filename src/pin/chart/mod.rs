//! Pins Helm charts: pulls one as `pkgs.fetchHelm` will, and gives that function's arguments.

mod fetch;
mod file;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod helm;
mod location;
mod nix;
mod search;
mod syntax;
mod update;

use anyhow::{Result, bail};

pub use fetch::Fetched;
pub use file::PinFile;
pub use helm::{Helm, Request};
pub use location::Location;
pub use search::{Search, search};
pub use update::Update;

/// The arguments of `pkgs.fetchHelm` for one exact chart.
pub struct Pin {
    request: Request,
    name: String,
    version: String,
    sha256: String,
}

impl Request {
    /// Downloads the chart into a temporary folder, and hashes it.
    pub fn pin(self, helm: &mut Helm) -> Result<Pin> {
        if let (Location::Archive(url), Some(_)) = (&self.location, &self.version) {
            bail!("{url} is one version already\n  Leave out --version.");
        }
        let pulled = helm.pull(&self)?;
        Ok(Pin {
            request: self,
            name: pulled.name,
            version: pulled.version,
            sha256: pulled.sha256,
        })
    }
}

impl Pin {
    /// The call of `pkgs.fetchHelm`, to paste into a module.
    pub fn to_call(&self) -> String {
        format!("pkgs.fetchHelm {{\n{}}}\n", self.arguments())
    }

    /// The text of a pin file, which also records how far an update may move it.
    pub fn to_file(&self) -> String {
        let mut text = self.arguments();
        if let Some(range) = &self.request.version {
            text += &format!("  range = {};\n", syntax::quote(range));
        }
        if self.request.devel {
            text += "  devel = true;\n";
        }
        format!("{{\n{text}}}\n")
    }

    fn arguments(&self) -> String {
        let (key, url, chart) = match &self.request.location {
            Location::Repository { repo, chart } => ("repo", repo, chart),
            Location::Archive(url) => ("chartUrl", url, &self.name),
        };
        let mut text = String::new();
        for (key, value) in [
            (key, url),
            ("chart", chart),
            ("version", &self.version),
            ("sha256", &self.sha256),
        ] {
            text += &format!("  {key} = {};\n", syntax::quote(value));
        }
        if self.request.plain_http {
            text += "  plainHttp = true;\n";
        }
        text
    }
}
