//! What is wrong with an object, and the one form in which every such error is shown.

use std::collections::HashMap;
use std::fmt::{self, Write};

use anyhow::{Result, bail};
use serde::Serialize;

use crate::manifest::{Identity, Object, group_of};

/// The object that an error, or a line of a report, is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Subject {
    pub api_version: String,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
    /// What defines it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

/// All that is wrong with one object.
#[derive(Clone, Debug, Serialize)]
pub struct ObjectError {
    #[serde(flatten)]
    pub subject: Subject,
    pub faults: Vec<Fault>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    #[cfg(feature = "cli")]
    pub(crate) lacks: Option<Lack>,
}

/// What a cluster must have before it can take an object.
#[cfg(feature = "cli")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    Namespace(String),
    Kind,
}

/// One thing that is wrong, in one field or in the whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub message: String,
}

/// Gathers errors under the objects or files that have them, so that one report shows them all.
#[derive(Default)]
pub(crate) struct Listing {
    /// The places that have the same errors, in the order found.
    blocks: Vec<(Vec<String>, Vec<Fault>)>,
    /// Where each place stands in `blocks`.
    positions: HashMap<String, usize>,
}

impl Subject {
    pub(crate) fn of(object: &Object) -> Self {
        Self {
            api_version: object.api_version().to_owned(),
            kind: object.kind().to_owned(),
            namespace: object.namespace().map(str::to_owned),
            name: object.name().to_owned(),
            files: Vec::new(),
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        Identity {
            namespace: self.namespace.clone(),
            kind: self.kind.clone(),
            group: group_of(&self.api_version).to_owned(),
            name: self.name.clone(),
        }
    }

    /// `Deployment shop/web   (apps/web.nix, chart "web")`: how every message names an object.
    pub fn describe(&self) -> String {
        match self.files.as_slice() {
            [] => self.to_string(),
            files => format!("{self}   ({})", files.join(", ")),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.identity().fmt(f)
    }
}

impl ObjectError {
    pub(crate) fn new(subject: Subject, faults: Vec<Fault>) -> Self {
        Self {
            subject,
            faults,
            warnings: Vec::new(),
            #[cfg(feature = "cli")]
            lacks: None,
        }
    }

    pub(crate) fn because(subject: Subject, message: &str) -> Self {
        Self::new(subject, vec![Fault::whole(message)])
    }
}

impl Fault {
    pub(crate) fn at(field: impl fmt::Display, message: &str) -> Self {
        let field = Some(field.to_string());
        Self {
            field,
            ..Self::whole(message)
        }
    }

    pub(crate) fn whole(message: &str) -> Self {
        Self {
            field: None,
            message: message.trim().to_owned(),
        }
    }
}

impl Listing {
    /// Objects with one and the same error of no particular field, such as a missing Namespace,
    /// stand together.
    pub(crate) fn of(errors: &[ObjectError]) -> Self {
        let mut blocks: Vec<(Vec<String>, Vec<Fault>)> = Vec::new();
        let mut shared = HashMap::new();
        for error in errors {
            let index = match error.faults.as_slice() {
                [only] if only.field.is_none() => {
                    *shared.entry(&only.message).or_insert(blocks.len())
                }
                _ => blocks.len(),
            };
            if index == blocks.len() {
                blocks.push((Vec::new(), error.faults.clone()));
            }
            blocks[index].0.push(error.subject.describe());
        }
        let positions = HashMap::new();
        Self { blocks, positions }
    }

    /// `place` describes an object, or names a file.
    pub(crate) fn add(&mut self, place: String, fault: Fault) {
        let position = *self.positions.entry(place).or_insert_with_key(|place| {
            self.blocks.push((vec![place.clone()], Vec::new()));
            self.blocks.len() - 1
        });
        self.blocks[position].1.push(fault);
    }

    pub(crate) fn places(&self) -> usize {
        self.blocks.iter().map(|(places, _)| places.len()).sum()
    }

    pub(crate) fn faults(&self) -> usize {
        self.blocks.iter().map(|(_, faults)| faults.len()).sum()
    }

    /// `headline`, then each place with its errors.
    pub(crate) fn text(&self, headline: &str) -> String {
        let mut text = headline.to_owned();
        // Writing to a string cannot fail.
        for (places, faults) in &self.blocks {
            let _ = write!(text, "\n\n  {}", places.join("\n  "));
            for Fault { field, message } in faults {
                let field = field.as_ref().map(|f| format!("{f}: ")).unwrap_or_default();
                let _ = write!(text, "\n    {field}{}", message.replace('\n', "\n      "));
            }
        }
        text
    }

    /// An error, unless nothing was added.
    pub(crate) fn refuse(&self, headline: &str, fix: Option<&str>) -> Result<()> {
        match fix {
            _ if self.blocks.is_empty() => Ok(()),
            Some(fix) => bail!("{}\n\n  {fix}", self.text(headline)),
            None => bail!(self.text(headline)),
        }
    }
}

/// `1 object`, `2 objects`.
pub fn objects(count: usize) -> String {
    format!("{count} object{}", if count == 1 { "" } else { "s" })
}
