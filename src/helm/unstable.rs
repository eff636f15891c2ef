//! Where two renders of one release differ. What differs is often a key or a password, so the
//! report holds only paths and names that are the same in both.

use serde_json::{Map, Value};

use crate::manifest::{Document, FieldPath, Object, Segment};

const MAX_LINES: usize = 20;

pub(super) fn report(first: &[Document], second: &[Document]) -> Option<String> {
    let is_applied = |document: &&Document| !is_test(&document.object);
    let first: Vec<_> = first.iter().filter(is_applied).collect();
    let second: Vec<_> = second.iter().filter(is_applied).collect();
    let mut lines: Vec<_> = if first.len() == second.len() {
        first
            .iter()
            .zip(second)
            .flat_map(|(first, second)| describe(first, second))
            .collect()
    } else {
        vec!["the number of objects".to_owned()]
    };
    if lines.is_empty() {
        return None;
    }
    if lines.len() > MAX_LINES {
        let more = lines.split_off(MAX_LINES).len();
        lines.push(format!("and {more} more"));
    }
    Some(format!(
        "two renders differ, so each machine would get other manifests\n  {}\n  \
         Set these through the chart's values, or accept them with onUnstable = \"ignore\".",
        lines.join("\n  ")
    ))
}

/// Only `helm test` runs these, and they often have random names.
fn is_test(object: &Object) -> bool {
    let events = object.annotation("helm.sh/hook");
    events.is_some_and(|events| {
        events
            .split(',')
            .all(|event| event.trim().starts_with("test"))
    })
}

fn describe(first: &Document, second: &Document) -> Vec<String> {
    let mut paths = Vec::new();
    compare_maps(
        &first.object.0,
        &second.object.0,
        &mut FieldPath::default(),
        &mut paths,
    );
    if paths.is_empty() {
        return Vec::new();
    }
    let identity = first.object.identity();
    let object = if identity == second.object.identity() {
        identity.to_string()
    } else {
        format!("{} from {}", identity.kind, first.file)
    };
    let line = |path: &FieldPath| match path.0.is_empty() {
        true => object.clone(),
        false => format!("{object}: {path}"),
    };
    paths.iter().map(line).collect()
}

fn compare_maps(
    first: &Map<String, Value>,
    second: &Map<String, Value>,
    path: &mut FieldPath,
    found: &mut Vec<FieldPath>,
) {
    if first.len() != second.len() || !first.keys().all(|key| second.contains_key(key)) {
        found.push(path.clone());
    }
    for (key, value) in first {
        if let Some(other) = second.get(key) {
            path.0.push(Segment::Key(key.clone()));
            compare(value, other, path, found);
            path.0.pop();
        }
    }
}

fn compare(first: &Value, second: &Value, path: &mut FieldPath, found: &mut Vec<FieldPath>) {
    match (first, second) {
        (Value::Object(first), Value::Object(second)) => compare_maps(first, second, path, found),
        (Value::Array(first), Value::Array(second)) if first.len() == second.len() => {
            for (index, (first, second)) in first.iter().zip(second).enumerate() {
                path.0.push(Segment::Index(index));
                compare(first, second, path, found);
                path.0.pop();
            }
        }
        _ if first != second => found.push(path.clone()),
        _ => {}
    }
}
