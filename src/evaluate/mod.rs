//! Gets a [`Bundle`] from the user's configuration.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::bundle::Bundle;

/// Where the configuration comes from.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Source {
    /// A built bundle, which needs no evaluation
    #[arg(long, global = true, value_name = "PATH")]
    pub bundle: Option<PathBuf>,
}

/// What a verb needs, so that nothing else is evaluated or built. A stored bundle has everything.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub objects: Objects,
    pub tofu: Tofu,
    /// Build every package that the objects and the OpenTofu files mention.
    pub packages: bool,
    /// Evaluate `validation.prerequisites`, and build the configured servers.
    pub validation: bool,
    /// Evaluate with package placeholders.
    pub preview: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Objects {
    /// The settings alone.
    #[default]
    None,
    /// `kubernetes.generated` and the raw files.
    Generated,
    /// Those, and the nested instances of these units and of their dependencies.
    Units(Vec<String>),
    All,
}

#[derive(Clone, Debug, Default)]
pub enum Tofu {
    #[default]
    None,
    /// The two committed files of every `tf` unit.
    Files,
    /// All that running this unit and its dependencies takes, built.
    Run(String),
}

impl Source {
    /// Evaluates, or opens the stored bundle.
    pub fn load(&self, _needs: &Needs) -> Result<Bundle> {
        let Some(path) = &self.bundle else {
            bail!("give --bundle")
        };
        Bundle::parse(
            &std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?,
        )
    }

    /// The attribute that was selected, or `root`: for commit messages.
    pub fn label(&self) -> String {
        "root".into()
    }

    /// Whether the user named an input, rather than leaving it to the current folder.
    pub fn is_explicit(&self) -> bool {
        self.bundle.is_some()
    }
}
