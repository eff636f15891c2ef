//! Seeds: fields that an apply fills from environment variables.

use std::sync::LazyLock;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::memmem::Finder;
use serde_json::Value;

use super::kind::base64_field;
use crate::bundle::Item;
use crate::manifest::{FieldPath, Object, Segment};
use crate::problem::{Fault, Listing};

/// nix/lib/envSeed.nix writes these two.
const PREFIX: &str = "$ekn:env:";
pub(super) const MARK: &str = "ekn.dev/env-";

/// One field that `ekn.envSeed` stands in.
#[derive(Clone, Debug)]
pub struct Reference {
    pub variable: String,
    pub path: FieldPath,
}

/// The variable that `text` names, if all of it is a reference.
pub(crate) fn variable_of(text: &str) -> Option<&str> {
    let name = text.strip_prefix(PREFIX)?;
    let is_valid = name.starts_with(starts_a_name)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_valid.then_some(name)
}

fn starts_a_name(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_'
}

fn mentions_a_reference(text: &str) -> bool {
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(PREFIX));
    text.len() > PREFIX.len()
        && (FINDER.find_iter(text.as_bytes()))
            .any(|at| text[at + PREFIX.len()..].starts_with(starts_a_name))
}

/// The variables that `ekn.envSeeded` named on `object`.
pub(crate) fn marked(object: &Object) -> Vec<&str> {
    if !object.is_seeded() {
        return Vec::new();
    }
    let annotations = object.metadata("annotations").and_then(Value::as_object);
    let marks = (annotations.into_iter().flatten()).filter(|(key, _)| key.starts_with(MARK));
    marks.filter_map(|(_, name)| name.as_str()).collect()
}

/// Each string that has a reference in it. A chart will have put some through base64.
fn mentions(object: &Object) -> Vec<(FieldPath, String)> {
    let plain = FieldPath::of_strings(object, mentions_a_reference).into_iter();
    let mut found: Vec<_> = plain
        .filter_map(|path| Some((path.get(object)?.as_str()?.to_owned(), path)))
        .map(|(text, path)| (path, text))
        .collect();
    if let Some(field) = base64_field(object)
        && let Some(Value::Object(data)) = object.0.get(field)
    {
        for (key, value) in data {
            let decoded = value.as_str().and_then(|text| STANDARD.decode(text).ok());
            let text = decoded.and_then(|bytes| String::from_utf8(bytes).ok());
            let text = text.filter(|text| mentions_a_reference(text));
            found.extend(text.map(|text| (FieldPath::of_keys(&[field, key]), text)));
        }
    }
    found
}

/// The fields of `object` that an apply fills.
pub fn references(object: &Object) -> Vec<Reference> {
    let marked = marked(object);
    if marked.is_empty() {
        return Vec::new();
    }
    let reference = |(path, text): (FieldPath, String)| {
        let variable = variable_of(&text).filter(|name| marked.contains(name))?;
        let variable = variable.to_owned();
        Some(Reference { variable, path })
    };
    mentions(object).into_iter().filter_map(reference).collect()
}

/// A `field: error` line for each reference in `object` that would be shipped as text.
pub fn faults(object: &Object) -> Vec<String> {
    let marked = marked(object);
    let mut faults = Vec::new();
    for (path, text) in mentions(object) {
        let fault = match variable_of(&text) {
            None => "`ekn.envSeed` must be the whole value, not a part of a longer string".into(),
            Some(_) if identifies(&path) => "what identifies an object cannot be seeded".into(),
            Some(name) if marked.contains(&name) => continue,
            Some(name) if marked.is_empty() => {
                format!("refers to {name}; wrap the object's definition in `ekn.envSeeded`")
            }
            Some(name) => format!(
                "refers to {name}, which `ekn.envSeeded` did not see; move the field into it, or set \
                 `metadata.annotations.\"{MARK}{}\" = \"{name}\";`",
                marked.len()
            ),
        };
        faults.push(format!("{path}: {fault}"));
    }
    for (field, _) in object.0.iter().filter(|(_, v)| has_a_reference_as_key(v)) {
        faults.push(format!("{field}: `ekn.envSeed` can be a value, not a key"));
    }
    faults
}

fn identifies(path: &FieldPath) -> bool {
    match path.0.as_slice() {
        [Segment::Key(key)] => key == "apiVersion" || key == "kind",
        [_, Segment::Key(key)] => {
            path.root() == "metadata" && (key == "name" || key == "namespace")
        }
        _ => false,
    }
}

fn has_a_reference_as_key(value: &Value) -> bool {
    match value {
        Value::Array(list) => list.iter().any(has_a_reference_as_key),
        Value::Object(map) => (map.iter())
            .any(|(key, child)| mentions_a_reference(key) || has_a_reference_as_key(child)),
        _ => false,
    }
}

/// Fails if any of `items` holds a reference that no apply would fill.
pub(crate) fn refuse_unmarked(items: &[Item]) -> Result<()> {
    let mut listing = Listing::default();
    for item in items {
        for fault in faults(&item.object) {
            listing.add(item.describe(), Fault::whole(&fault));
        }
    }
    let headline = "a seed reference would be shipped as text, in place of its value";
    listing.refuse(headline, None)
}
