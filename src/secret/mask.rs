//! Hides the secret fields of an object, whatever their values are.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use super::HIDDEN;
use super::fields::Fields;
use super::forms::{is_distinctive, spellings};
use super::memory::{hide, remember_value, scrub, secret_values};
use crate::manifest::{FieldPath, Object};

/// Replaces each secret value of `object`, and keeps its keys.
pub fn mask_object(object: &mut Object) {
    mask_pair(None, Some(object));
}

/// Masks two versions of an object so that they still differ where they did. A field that is
/// secret in either is masked in both.
pub fn mask_pair(old: Option<&mut Object>, new: Option<&mut Object>) {
    let fields = Fields::of([old.as_deref(), new.as_deref()].into_iter().flatten());
    if fields.is_empty() {
        return;
    }
    let before = old.as_deref().map(|o| read(o, &fields)).unwrap_or_default();
    let after = new.as_deref().map(|o| read(o, &fields)).unwrap_or_default();
    let sides = [
        (old, &before, &after, "<hidden: old value>"),
        (new, &after, &before, "<hidden: new value>"),
    ];
    for (object, own, other, changed) in sides {
        let Some(object) = object else { continue };
        for (key, found) in own {
            let differs = other.get(key).is_some_and(|o| o.values != found.values);
            for path in &found.paths {
                if let Some(slot) = path.get_mut(object) {
                    remember_value(slot);
                    *slot = if differs { changed } else { HIDDEN }.into();
                }
            }
        }
    }
}

/// The scalars under one key: more than one only where a list has a name twice.
#[derive(Default)]
struct Found {
    paths: Vec<FieldPath>,
    values: Vec<Value>,
}

fn read(object: &Object, fields: &Fields) -> BTreeMap<String, Found> {
    let mut scalars = fields.scalars(object);
    let annotations = object.metadata("annotations").and_then(Value::as_object);
    for (key, value) in annotations.into_iter().flatten() {
        if is_a_copy(key, value) {
            let path = FieldPath::of_keys(&["metadata", "annotations", key]);
            scalars.push((format!("metadata/annotations/{key}"), path));
        }
    }
    let mut found: BTreeMap<String, Found> = BTreeMap::new();
    for (key, path) in scalars {
        let entry = found.entry(key).or_default();
        if !entry.paths.contains(&path) {
            entry.values.extend(path.get(object).cloned());
            entry.paths.push(path);
        }
    }
    found
}

/// Whether an annotation holds the object over again, as kubectl's, kapp's and others' do.
fn is_a_copy(key: &str, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default().trim_start();
    key.contains("last-applied") || (text.starts_with('{') && text.contains("\"metadata\""))
}

/// What a server said about `object`, without any of the object's secret values, however short.
pub fn mask_message(object: &Object, message: &str) -> String {
    let values = secret_values(object);
    // A Pod whose secret field was just removed has none left to tell by.
    if values.is_empty() && object.kind() != "Pod" {
        return scrub(message);
    }
    // A refused change can come with a diff, which has the live values too.
    let diff = ["\n@@ ", "\n  core.", "\n\u{a0}\u{a0}core."];
    let end = diff.iter().filter_map(|start| message.find(start)).min();
    let message = &message[..end.unwrap_or(message.len())];

    let forms: BTreeSet<String> = values.iter().flat_map(|value| spellings(value)).collect();
    let mut found = Vec::new();
    for form in &forms {
        let ranges = (message.match_indices(form.as_str())).map(|(at, _)| at..at + form.len());
        found.extend(ranges.filter(|range| is_distinctive(form) || stands_alone(message, range)));
    }
    // Go's JSON parser quotes the character at which it gave up.
    for (at, lead) in message.match_indices("invalid character '") {
        let start = at + lead.len();
        found.extend(message[start..].find("' ").map(|end| start..start + end));
    }
    scrub(&hide(message, found))
}

/// Whether `range` is neither part of a longer word, nor a key or index in a field's path.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let in_a_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_an_index = before
        .strip_suffix('[')
        .is_some_and(|b| b.ends_with(in_a_word));
    let in_a_path = before.ends_with('.') || (is_an_index && after.starts_with(']'));
    !(before.ends_with(in_a_word) || after.starts_with(in_a_word) || in_a_path)
}
