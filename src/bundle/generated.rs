//! Finds the values that charts generated among the final objects. They are found by their text,
//! so one that a module moved or copied is still found, and one that it overrode is not.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;

use super::item::Item;
use crate::helm::{Sample, Shape, decoded, is_distinctive};
use crate::manifest::FieldPath;

/// An entry of the bundle's `generated`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Samples {
    pub(crate) release: String,
    pub(crate) samples: Vec<Sample>,
}

/// A field that holds something that a chart generated.
#[derive(Clone, Debug)]
pub struct GeneratedField {
    pub release: String,
    pub(crate) path: FieldPath,
    pub(crate) shape: Shape,
    /// Whether the field holds the shape's text in base64.
    pub is_encoded: bool,
    /// `--regenerate` names its release.
    pub is_renewed: bool,
}

/// A string, or a number as it is written.
pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Sets `generated` on each of `items`.
pub(crate) fn locate(items: &mut [Item], releases: &[Samples]) {
    if releases.is_empty() {
        return;
    }
    let mut by_text: HashMap<String, Vec<(&str, &Sample, bool)>> = HashMap::new();
    let mut parts: HashMap<&str, Vec<&str>> = HashMap::new();
    for Samples { release, samples } in releases {
        for sample in samples {
            let text = sample.pieces.text();
            for (text, is_encoded) in [(STANDARD.encode(&text), true), (text, false)] {
                (by_text.entry(text).or_default()).push((release, sample, is_encoded));
            }
            let own = sample.pieces.parts().filter(|part| is_distinctive(part));
            parts.entry(release).or_default().extend(own);
        }
    }
    for item in items {
        let own = item.release.as_deref();
        let own_parts = own.and_then(|release| parts.get_key_value(release));
        let is_a_candidate = |value: &Value| match value {
            Value::String(text) => own_parts.is_some() || by_text.contains_key(text),
            other => own_parts.is_some() && other.is_number(),
        };
        let field = |path: FieldPath| {
            let text = scalar_text(path.get(&item.object)?)?;
            let is_it = |(release, sample, _): &&(&str, &Sample, bool)| {
                sample.pieces.parts().any(is_distinctive)
                    || own == Some(release) && sample.key == path.last_key()
            };
            let (release, shape, is_encoded) =
                match by_text.get(&text).into_iter().flatten().find(is_it) {
                    Some((release, sample, is_encoded)) => {
                        (*release, sample.pieces.clone(), *is_encoded)
                    }
                    None => {
                        let (release, parts) = own_parts?;
                        let (shape, is_encoded) = holding(&text, parts)?;
                        (*release, shape, is_encoded)
                    }
                };
            Some(GeneratedField {
                release: release.to_owned(),
                path,
                shape,
                is_encoded,
                is_renewed: false,
            })
        };
        let candidates = FieldPath::of_scalars(&item.object, is_a_candidate);
        item.generated = candidates.into_iter().filter_map(field).collect();
    }
}

/// The shape of a text that a module or a substitution has edited around some of `parts`, and
/// whether that is in base64.
fn holding(text: &str, parts: &[&str]) -> Option<(Shape, bool)> {
    let around = |text: &str| Some(Shape::around(text, parts)).filter(|s| s.parts().count() > 0);
    let plain = around(text).map(|shape| (shape, false));
    plain.or_else(|| Some((around(&decoded(text)?)?, true)))
}
