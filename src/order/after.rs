//! `<object>.ekn.after`, which the modules write into an annotation, as easykubenix does. So it is
//! still known when the object is no longer declared.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Member, Unordered, hook};
use crate::bundle::Item;
use crate::manifest::{Identity, Object, group_of};
use crate::problem::{ObjectError, Subject};

pub(super) const ANNOTATION: &str = "kappy.dev/after";

/// An object that another waits for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    /// The namespace of the object that waits.
    #[serde(skip)]
    near: Option<String>,
}

impl Reference {
    pub fn to(object: &Object) -> Self {
        Self {
            api_version: object.api_version().to_owned(),
            kind: object.kind().to_owned(),
            namespace: object.namespace().map(str::to_owned),
            name: object.name().to_owned(),
            near: None,
        }
    }

    /// As it was written.
    pub(crate) fn subject(&self) -> Subject {
        Subject {
            api_version: self.api_version.clone(),
            kind: self.kind.clone(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            files: Vec::new(),
        }
    }

    /// Takes the name that the modules gave the Job, if it means a hook among `objects`.
    #[cfg(feature = "cli")]
    pub(crate) fn follow_renaming<'a>(&mut self, mut objects: impl Iterator<Item = &'a Object>) {
        let is_meant = |job: &&Object| {
            (job.group(), job.kind()) == (group_of(&self.api_version), self.kind.as_str())
                && job.namespace().unwrap_or("default") == self.place().unwrap_or("default")
                && hook::stem(job) != job.name()
                && hook::stem(job) == hook::stem_for(&self.name)
        };
        if let Some(job) = objects.find(is_meant) {
            self.name = job.name().to_owned();
        }
    }

    /// Where to look, if the kind has namespaces.
    fn place(&self) -> Option<&str> {
        self.namespace.as_deref().or(self.near.as_deref())
    }

    /// It has a namespace even if its kind turns out to have none.
    pub fn identity(&self) -> Identity {
        Identity {
            namespace: self.place().map(str::to_owned),
            kind: self.kind.clone(),
            group: group_of(&self.api_version).to_owned(),
            name: self.name.clone(),
        }
    }
}

pub(super) fn references(item: &Item) -> Result<Vec<Reference>, Unordered> {
    let Some(text) = item.object.annotation(ANNOTATION) else {
        return Ok(Vec::new());
    };
    let mut references: Vec<Reference> = serde_json::from_str(text).map_err(|_| {
        let message = format!(
            "the annotation {ANNOTATION} must be a JSON list of {{apiVersion, kind, name, namespace}}; \
             `ekn.after` writes one"
        );
        Unordered(vec![ObjectError::because(item.subject(), &message)])
    })?;
    for reference in references.iter_mut().filter(|r| r.namespace.is_none()) {
        reference.near = item.object.namespace().map(str::to_owned);
    }
    Ok(references)
}

/// Finds the members that references name.
pub(super) struct Index<'a>(HashMap<(&'a str, &'a str, Option<&'a str>, &'a str), usize>);

impl<'a> Index<'a> {
    pub(super) fn new(members: &[Member<'a>]) -> Self {
        let mut index = HashMap::new();
        for (position, member) in members.iter().enumerate() {
            let object = &member.item.object;
            let key = |name| (object.group(), object.kind(), object.namespace(), name);
            index.insert(key(object.name()), position);
            index.entry(key(hook::stem(object))).or_insert(position);
        }
        Self(index)
    }

    /// A hook Job answers to the name that its chart gave it.
    pub(super) fn find(&self, reference: &Reference) -> Option<usize> {
        let (group, kind) = (group_of(&reference.api_version), reference.kind.as_str());
        let namespace = reference.place().unwrap_or("default");
        let named = |name| {
            let within = |namespace| self.0.get(&(group, kind, namespace, name)).copied();
            within(Some(namespace)).or_else(|| within(None))
        };
        named(&reference.name)
            .or_else(|| named(hook::stem_for(&reference.name)).filter(|_| kind == "Job"))
    }
}
