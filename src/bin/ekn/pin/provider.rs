//! `ekn pin provider`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::pin::provider::{self, REGISTRY_URL};

use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Providers, such as hashicorp/random
    #[arg(required = true, value_name = "OWNER/NAME")]
    providers: Vec<String>,
    /// The folder that `sources.opentofu-registry` names
    #[arg(long, value_name = "DIR", default_value = "opentofu-registry")]
    write: PathBuf,
    /// Where the files of the registry's repository are served
    #[arg(long, value_name = "URL", default_value = REGISTRY_URL)]
    registry_url: String,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let is_first = !self.write.exists();
        for name in &self.providers {
            let pin = provider::pin(name, &self.registry_url, &self.write)?;
            console::note(&format!("wrote {}", pin.file.display()));
            if !pin.replaced.is_empty() {
                console::warn(&format!(
                    "the checksums of {name} {} have changed since they were pinned\n  \
                     A release should never change. Find out why before you use it.",
                    pin.replaced.join(", ")
                ));
            }
            let attribute = &pin.attribute;
            console::out(&match (pin.latest, pin.latest_before) {
                (None, _) => format!("{attribute} has no stable version\n"),
                (Some(now), Some(before)) if now != before => {
                    format!("{attribute}.latest is {now}, and was {before}\n")
                }
                (Some(now), _) => format!("{attribute}.latest is {now}\n"),
            })?;
        }
        if is_first {
            let folder = PathBuf::from(".").join(&self.write);
            console::note(&format!(
                "Commit that folder, and give it to ekn beside `modules`:\n  \
                 sources.opentofu-registry = {};",
                folder.components().collect::<PathBuf>().display()
            ));
        }
        Ok(ExitCode::SUCCESS)
    }
}
