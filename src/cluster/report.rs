//! What an operation did or would do. The caller prints it, and `--output json` is these types.

use std::fmt::{self, Write};

use serde::Serialize;

use crate::bundle::Item;
use crate::manifest::{Identity, Object, group_of};

/// Hears of progress while an operation runs.
pub type Observer = Box<dyn Fn(Event<'_>)>;

pub enum Event<'a> {
    /// A stage of this many steps begins.
    Stage(&'static str, usize),
    Step,
    /// A barrier has been applied or deleted.
    Done(&'a [Change]),
    Note(&'a str),
    Warning(&'a str),
}

/// The object that a line of a report is about.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Created,
    Changed,
    Recreated,
    Unchanged,
    Pruned,
    Kept,
    Reclaimed,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    #[serde(flatten)]
    pub subject: Subject,
    pub outcome: Outcome,
    /// Why it was kept, or why the server has not checked a prediction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What deleting it deletes too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub takes_along: Vec<String>,
    /// The fields that other managers owned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub taken: Vec<Taken>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) uid: Option<String>,
    #[serde(skip)]
    pub(super) owners: Vec<super::owners::Reference>,
    /// For a diff: the live object and the predicted one, not yet masked.
    #[serde(skip)]
    pub(super) sides: (Option<Object>, Option<Object>),
}

#[derive(Clone, Debug, Serialize)]
pub struct Taken {
    pub field: String,
    pub manager: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    #[serde(flatten)]
    pub subject: Subject,
    pub faults: Vec<Fault>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) lacks: Option<Lack>,
}

/// What a cluster must have before it can take an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    Namespace(String),
    Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fault {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub message: String,
}

/// The result of `kubeapply`, of its dry run, or of `reclaim`.
#[derive(Debug, Default)]
pub struct Report {
    pub changes: Vec<Change>,
    pub failures: Vec<Failure>,
    /// What the failures prevented, as the first line of an error.
    pub headline: Option<String>,
    /// Where a prune could not look.
    pub incomplete: Vec<String>,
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

    pub(crate) fn of_item(item: &Item) -> Self {
        let files = item.files.clone();
        Self {
            files,
            ..Self::of(&item.object)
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

    /// With its files, as [`Item::describe`] has it.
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

impl Outcome {
    pub fn word(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Changed => "changed",
            Self::Recreated => "recreated",
            Self::Unchanged => "unchanged",
            Self::Pruned => "pruned",
            Self::Kept => "kept",
            Self::Reclaimed => "reclaimed",
        }
    }
}

impl Change {
    pub(super) fn new(subject: Subject, outcome: Outcome) -> Self {
        Self {
            subject,
            outcome,
            reason: None,
            takes_along: Vec::new(),
            taken: Vec::new(),
            warnings: Vec::new(),
            uid: None,
            owners: Vec::new(),
            sides: (None, None),
        }
    }
}

impl Failure {
    pub(crate) fn new(subject: Subject, faults: Vec<Fault>) -> Self {
        Self {
            subject,
            faults,
            warnings: Vec::new(),
            lacks: None,
        }
    }

    pub(super) fn because(subject: Subject, message: &str) -> Self {
        Self::new(subject, vec![Fault::whole(message)])
    }
}

impl Fault {
    pub(crate) fn at(field: &str, message: &str) -> Self {
        let field = Some(field.to_owned());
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

impl Report {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.changes.iter().filter(|c| c.outcome == outcome).count()
    }

    /// The error that ends the run, if anything failed.
    pub fn error(&self) -> Option<anyhow::Error> {
        Some(listed(self.headline.as_ref()?, &self.failures))
    }
}

/// A headline, then each object with its faults. Objects with one and the same fault of no
/// particular field, such as a missing Namespace, stand together.
pub(crate) fn listed(headline: &str, failures: &[Failure]) -> anyhow::Error {
    let mut blocks: Vec<(Vec<&Subject>, &[Fault])> = Vec::new();
    let mut shared = std::collections::HashMap::new();
    for failure in failures {
        let index = match failure.faults.as_slice() {
            [
                Fault {
                    field: None,
                    message,
                },
            ] => *shared.entry(message).or_insert(blocks.len()),
            _ => blocks.len(),
        };
        if index == blocks.len() {
            blocks.push((Vec::new(), &failure.faults));
        }
        blocks[index].0.push(&failure.subject);
    }
    let mut text = headline.to_owned();
    for (subjects, faults) in blocks {
        text.push('\n');
        for subject in subjects {
            let _ = write!(text, "\n  {}", subject.describe());
        }
        for Fault { field, message } in faults {
            let field = field.as_ref().map(|f| format!("{f}: ")).unwrap_or_default();
            let _ = write!(text, "\n    {field}{}", message.replace('\n', "\n      "));
        }
    }
    anyhow::anyhow!(text)
}

/// `1 object`, `2 objects`.
pub fn objects(count: usize) -> String {
    format!("{count} object{}", if count == 1 { "" } else { "s" })
}
