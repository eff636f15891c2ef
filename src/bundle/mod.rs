//! The bundle: all that passes from the modules to `ekn`. docs/architecture.md gives its format.

mod cache;
mod distinct;
mod engine;
mod file_name;
mod format;
mod generated;
mod health_check;
mod item;
mod originals;
mod settings;

pub use cache::Cache;
pub(crate) use engine::{EngineKind, folder};
pub(crate) use file_name::short_paths;
pub use generated::GeneratedField;
#[cfg(feature = "cli")]
pub(crate) use generated::scalar_text;
pub use health_check::HealthCheck;
pub use item::{Item, Origin, SourceFile, Stamp};
pub use settings::{
    Class, Deployment, PostBuild, Programs, Settings, SopsForm, SubstituteBy, SubstituteFrom, Unit,
    Validation,
};

use std::sync::Arc;

use anyhow::Result;

use crate::manifest::{Document, Input, Parsed};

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
    pub warnings: Vec<Warning>,
    /// What its charts generated, until [`Self::locate_generated`] has run.
    generated: Vec<generated::Samples>,
}

#[derive(Clone, Debug)]
pub struct Warning {
    pub text: String,
    /// The unit of the file that it is about.
    pub unit: Option<String>,
}

/// Reads the objects of a raw file, given its name and content.
pub(crate) type Reader = fn(&str, &[u8]) -> Result<Parsed>;

impl Bundle {
    pub(crate) fn parse(json: &[u8], read_raw: Reader) -> Result<Self> {
        format::parse(json, read_raw)
    }

    /// Adds the objects of a file that did not come through the modules.
    pub(crate) fn push_manifests(&mut self, input: Input, parsed: Parsed) {
        let is_encrypted = |document: &Document| document.object.is_encrypted();
        let text = parsed
            .documents
            .iter()
            .any(is_encrypted)
            .then_some(input.bytes);
        let text = text.and_then(|bytes| String::from_utf8(bytes).ok());
        let file = text.map(|text| {
            Arc::new(SourceFile {
                name: input.name,
                text,
            })
        });
        for (index, document) in parsed.documents.into_iter().enumerate() {
            let place = format!("{}:{}", document.file, document.line);
            self.items.push(Item {
                original: file
                    .clone()
                    .filter(|_| is_encrypted(&document))
                    .map(|file| (file, index)),
                ..Item::new(document.object, vec![place])
            });
        }
        self.encrypted_files.extend(file);
        self.warn(parsed.warnings, None);
    }

    fn warn(&mut self, texts: Vec<String>, unit: Option<&str>) {
        self.warnings.extend(texts.into_iter().map(|text| Warning {
            text,
            unit: unit.map(str::to_owned),
        }));
    }

    /// Tells each item which of its fields a chart generated.
    pub(crate) fn locate_generated(&mut self) {
        generated::locate(&mut self.items, &std::mem::take(&mut self.generated));
    }

    pub(crate) fn drop_identical_copies(&mut self) {
        distinct::drop_identical_copies(&mut self.items);
    }

    pub(crate) fn refuse_duplicates(&self) -> Result<()> {
        distinct::check(&self.items)
    }
}
