//! The bundle: all that passes from the modules to `ekn`. docs/architecture.md gives its format.

mod format;
mod item;
mod settings;

pub use item::{Item, Origin, SourceFile, Stamp};
pub use settings::{
    Class, Deployment, PostBuild, Programs, Settings, SopsForm, SubstituteBy, SubstituteFrom, Unit,
    Validation,
};

use std::sync::Arc;

use anyhow::Result;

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
}

impl Bundle {
    /// Opens a bundle's JSON.
    pub fn parse(json: &[u8]) -> Result<Self> {
        format::parse(json)
    }

    /// A bundle of plain manifests, with the default settings.
    pub fn of_items(items: Vec<Item>) -> Self {
        Self {
            items,
            ..Self::default()
        }
    }
}
