//! The bundle: all that passes from the modules to `ekn`. docs/architecture.md gives its format.

mod distinct;
mod file_name;
mod format;
mod item;
mod originals;
mod settings;

pub(crate) use file_name::short_paths;
pub use item::{Item, Origin, SourceFile, Stamp};
pub use settings::{
    Class, Deployment, PostBuild, Programs, Settings, SopsForm, SubstituteBy, SubstituteFrom, Unit,
    Validation,
};

use std::sync::Arc;

use anyhow::Result;

use crate::manifest::Parsed;

/// A configuration, opened.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub settings: Settings,
    /// Every declared object: `kubernetes.generated` in its own order, then the raw files, then
    /// the objects of each unit's nested instance.
    pub items: Vec<Item>,
    /// `validation.prerequisites`.
    pub prerequisites: Vec<Item>,
    /// The original of each file that an encrypted object was read from.
    pub encrypted_files: Vec<Arc<SourceFile>>,
    /// What reading its files had to say.
    pub warnings: Vec<String>,
}

impl Bundle {
    /// Opens a bundle's JSON.
    pub fn parse(json: &[u8]) -> Result<Self> {
        format::parse(json)
    }

    /// Opens a bundle's JSON and makes it ready for a verb.
    pub fn open(json: &[u8]) -> Result<Self> {
        let mut bundle = Self::parse(json)?;
        crate::substitute::at_build(&mut bundle)?;
        distinct::check(&bundle.items)?;
        crate::secret::admit(&bundle.items)?;
        Ok(bundle)
    }

    /// Plain manifests, ready for a verb.
    pub fn of_manifests(parsed: Parsed) -> Result<Self> {
        let items = parsed.documents.into_iter().map(|document| {
            Item::new(
                document.object,
                vec![format!("{}:{}", document.file, document.line)],
            )
        });
        let bundle = Self {
            warnings: parsed.warnings,
            ..Self::of_items(items.collect())
        };
        distinct::check(&bundle.items)?;
        crate::secret::admit(&bundle.items)?;
        Ok(bundle)
    }

    /// A bundle of plain manifests, with the default settings.
    pub fn of_items(items: Vec<Item>) -> Self {
        Self {
            items,
            ..Self::default()
        }
    }
}
