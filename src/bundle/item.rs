//! A declared object, with all that the configuration says about it.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::generated::GeneratedField;
use crate::manifest::Object;
use crate::problem::Subject;

/// The group of each kind that an operator must get encrypted. The modules read the same file.
static OPERATOR_DECRYPTS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("operator-decrypts.json")).expect("a file of this crate")
});

#[derive(Clone, Debug)]
pub struct Item {
    /// As `kubernetes.generated` has it: without its unit's labels and annotations.
    pub object: Object,
    /// The files and charts that define it, for messages.
    pub files: Vec<String>,
    pub origin: Origin,
    pub unit: Option<String>,
    /// The Helm release or import that it came from, or that its `ekn.release` names.
    pub release: Option<String>,
    /// What its unit adds to it.
    pub stamp: Stamp,
    /// Not sent to the throwaway API server.
    pub novalidate: bool,
    /// Whether variables are still to be substituted in it, if `postBuild` is on.
    pub substitute: bool,
    /// Whether its health counts.
    pub wait: bool,
    /// Its `ekn.decrypt`. Without one, its kind decides.
    pub(crate) decrypt: Option<bool>,
    /// For an encrypted object that Nix left as it was: its file, and its index among that file's
    /// objects. Only those bytes carry a valid MAC.
    pub original: Option<(Arc<SourceFile>, usize)>,
    /// For an encrypted object, patched or not: the imported file that has its MAC.
    pub(crate) imported_from: Option<Arc<SourceFile>>,
    /// The fields that hold what a chart generated, such as a password.
    pub generated: Vec<GeneratedField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `kubernetes.generated`.
    Generated,
    /// `kubernetes.rawFiles`.
    Raw,
    /// The objects and raw files of a unit's own `modules`.
    Nested,
}

/// A unit's labels and annotations for one object. They win over the object's own.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Stamp {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

/// A user's file, byte for byte.
#[derive(Debug, PartialEq, Deserialize)]
pub struct SourceFile {
    /// Its path as messages show it.
    pub name: String,
    pub text: String,
}

impl Item {
    /// An object of no unit.
    pub fn new(object: Object, files: Vec<String>) -> Self {
        Self {
            object,
            files,
            origin: Origin::Generated,
            unit: None,
            release: None,
            stamp: Stamp::default(),
            novalidate: false,
            substitute: true,
            wait: true,
            decrypt: None,
            original: None,
            imported_from: None,
            generated: Vec::new(),
        }
    }

    /// Whether its ciphertext is meant for an operator on the cluster, and so must arrive as it is.
    pub(crate) fn stays_encrypted(&self) -> bool {
        let group = || OPERATOR_DECRYPTS.get(self.object.kind());
        let by_kind = || group().is_some_and(|group| group == self.object.group());
        self.decrypt.map_or_else(by_kind, |decrypt| !decrypt)
    }

    /// Whether it is encrypted, for ekn or an engine to decrypt.
    pub(crate) fn needs_decrypting(&self) -> bool {
        (self.original.is_some() || self.object.is_encrypted()) && !self.stays_encrypted()
    }

    /// Puts the unit's labels and annotations on the object.
    pub fn apply_stamp(&mut self) {
        for (key, value) in &self.stamp.labels {
            self.object.set_label(key, value);
        }
        for (key, value) in &self.stamp.annotations {
            self.object.set_annotation(key, value);
        }
    }

    pub(crate) fn subject(&self) -> Subject {
        let files = self.files.clone();
        Subject {
            files,
            ..Subject::of(&self.object)
        }
    }

    /// As [`Subject::describe`].
    pub fn describe(&self) -> String {
        self.subject().describe()
    }
}
