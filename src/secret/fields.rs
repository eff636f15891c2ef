//! Which fields of an object are secret.
//!
//! A Secret's `data` and `stringData` always are. Any other field is named in an annotation when
//! it is filled, so the live object still tells a later run which of its old values to hide.

use std::collections::BTreeSet;

use serde_json::Value;

use super::kind::is_secret;
use super::source::Source;
use crate::manifest::{FieldPath, Object, Segment};

/// What stands in place of a secret value.
pub(crate) const HIDDEN: &str = "<hidden>";

/// A JSON array of JSON pointers. In a list, `name=x` is the element of that name, and `*` is all.
pub(super) const ANNOTATION: &str = "ekn.dev/secret-fields";

/// As a last step, it says that a map's keys are secret too. Such a map is hidden whole.
pub(crate) const KEYS: &str = "<keys>";

const SECRET_DATA: [&str; 2] = ["data", "stringData"];

/// Whether this is a Secret with a value that anyone who sees the manifest can read.
pub(crate) fn is_clear_secret(object: &Object) -> bool {
    let data = SECRET_DATA.iter().filter_map(|key| object.0.get(*key));
    let mut values = data.filter_map(Value::as_object).flat_map(|m| m.values());
    is_secret(object) && values.any(|value| !is_harmless(value))
}

/// Whether a value in a secret field gives nothing away.
pub(super) fn is_harmless(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty() || Source::of_text(text).is_some(),
        _ => false,
    }
}

/// Records on `object` that the values at `paths` are secret.
pub(crate) fn mark(object: &mut Object, paths: &[FieldPath]) {
    let implied = |path: &&FieldPath| {
        is_secret(object) && SECRET_DATA.contains(&path.root()) && !path.0.iter().any(is_keys)
    };
    let mut pointers: BTreeSet<String> = (paths.iter().filter(|path| !implied(path)))
        .filter_map(|path| pointer(object, path, paths))
        .collect();
    // The server knows `stringData` as `data`.
    if is_secret(object) && pointers.contains(&format!("/stringData/{KEYS}")) {
        pointers.insert(format!("/data/{KEYS}"));
    }
    if !pointers.is_empty() {
        annotate(object, &pointers | &listed(object));
    }
}

/// `desired` with those marks of `live` that cover a value which it does not declare, and which
/// `lasting` still has. `None` if there are none.
#[cfg(feature = "cli")]
pub(crate) fn with_marks_of(
    desired: &Object,
    live: &Object,
    lasting: impl FnOnce() -> Object,
) -> Option<Object> {
    let own = listed(desired);
    let mut dropped = &listed(live) - &own;
    if dropped.is_empty() {
        return None;
    }
    let lasting = lasting();
    dropped.retain(|pointer| {
        let field = Fields(BTreeSet::from([pointer.clone()]));
        let keys =
            |object| BTreeSet::from_iter(field.scalars(object).into_iter().map(|(key, _)| key));
        !keys(&lasting).is_subset(&keys(desired))
    });
    (!dropped.is_empty()).then(|| {
        let mut object = desired.clone();
        annotate(&mut object, &own | &dropped);
        object
    })
}

fn listed(object: &Object) -> BTreeSet<String> {
    let text = object.annotation(ANNOTATION);
    (text.and_then(|text| serde_json::from_str(text).ok())).unwrap_or_default()
}

fn annotate(object: &mut Object, pointers: BTreeSet<String>) {
    if !pointers.is_empty() {
        object.set_annotation(ANNOTATION, &Value::from_iter(pointers).to_string());
    }
}

fn is_keys(step: &Segment) -> bool {
    matches!(step, Segment::Key(key) if key == KEYS)
}

/// `path` up to the first map on it whose keys are among the `secret` fields, and then [`KEYS`].
fn before_secret_keys<'a>(path: &'a FieldPath, secret: &'a [FieldPath]) -> &'a FieldPath {
    let leads_to_path = |field: &&FieldPath| {
        let last = field.0.split_last();
        last.is_some_and(|(last, map)| is_keys(last) && path.0.starts_with(map))
    };
    let maps = secret.iter().filter(leads_to_path);
    maps.min_by_key(|field| field.0.len()).unwrap_or(path)
}

/// `path` for a message, without any key that is among the `secret` fields.
#[cfg(feature = "cli")]
pub(crate) fn shown_path(path: &FieldPath, secret: &[FieldPath]) -> String {
    let shown = before_secret_keys(path, secret).to_string();
    shown.replace(&format!("{KEYS:?}"), HIDDEN)
}

/// `path` in a form that survives the reordering of lists. It stops where the object does, and
/// before a secret key.
fn pointer(object: &Object, path: &FieldPath, secret: &[FieldPath]) -> Option<String> {
    let mut pointer = String::new();
    let mut here = FieldPath::default();
    for step in &before_secret_keys(path, secret).0 {
        if is_keys(step) {
            pointer.extend(["/", KEYS]);
        }
        here.0.push(step.clone());
        let Some(value) = here.get(object) else { break };
        let name_is_secret = || {
            let name = here.join(Segment::Key("name".into()));
            secret.iter().any(|path| name.0.starts_with(&path.0))
        };
        let token = match (step, value.get("name").and_then(Value::as_str)) {
            (Segment::Key(key), _) => key.clone(),
            (Segment::Index(_), Some(name)) if !name_is_secret() => format!("name={name}"),
            (Segment::Index(_), _) => "*".into(),
        };
        pointer.push('/');
        pointer.push_str(jsonptr::Token::new(token).encoded());
    }
    (!pointer.is_empty()).then_some(pointer)
}

/// The secret fields that an object declares, by its kind and by its annotation.
#[derive(Clone, Default)]
pub(super) struct Fields(BTreeSet<String>);

impl Fields {
    pub(super) fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let mut pointers = BTreeSet::new();
        for object in objects {
            if is_secret(object) {
                pointers.extend(SECRET_DATA.map(|key| format!("/{key}")));
            }
            pointers.extend(listed(object));
        }
        Self(pointers)
    }

    /// The fields in which `object` has something in place of a value that only an apply knows.
    pub(super) fn withheld_in(object: &Object) -> Self {
        let paths = Vec::from_iter(Source::ALL.iter().flat_map(|source| source.fields(object)));
        let pointers = paths.iter().filter_map(|p| pointer(object, p, &paths));
        Self(pointers.collect())
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a top-level key is secret. It may then be any but those that every object has.
    pub(super) fn has_secret_roots(&self) -> bool {
        self.0.contains(&format!("/{KEYS}"))
    }

    /// Every key at any depth of the maps that are hidden whole, but for ekn's own.
    pub(super) fn keys(&self, object: &Object) -> Vec<String> {
        fn below(value: &Value, keys: &mut Vec<String>) {
            match value {
                Value::Array(list) => list.iter().for_each(|child| below(child, keys)),
                Value::Object(map) => {
                    keys.extend(map.keys().cloned());
                    map.values().for_each(|child| below(child, keys));
                }
                _ => {}
            }
        }
        let mut keys = Vec::new();
        if self.has_secret_roots() {
            keys.extend(object.0.keys().filter(|key| is_content(key)).cloned());
        }
        if self.0.iter().any(|pointer| pointer.ends_with(KEYS)) {
            let paths = self.scalars(object).into_iter().map(|(_, path)| path);
            (paths.filter_map(|path| path.get(object))).for_each(|value| below(value, &mut keys));
        }
        keys.retain(|key| !key.starts_with("ekn.dev/"));
        keys
    }

    /// Each scalar of `object` that lies in one of the fields, after a key by which the same
    /// scalar is found in another version of the object.
    pub(super) fn scalars(&self, object: &Object) -> Vec<(String, FieldPath)> {
        let mut found = Vec::new();
        if self.has_secret_roots() {
            let roots = object.0.keys().filter(|key| is_content(key));
            found.extend(roots.map(|key| (KEYS.to_owned(), FieldPath::of_keys(&[key]))));
        }
        for pointer in self
            .0
            .iter()
            .filter_map(|p| jsonptr::Pointer::parse(p).ok())
        {
            let tokens: Vec<String> = pointer.tokens().map(|t| t.decoded().into()).collect();
            if let Some((root, rest)) = tokens.split_first()
                && let Some(value) = object.0.get(root)
            {
                descend(
                    value,
                    rest,
                    root.clone(),
                    FieldPath::of_keys(&[root]),
                    &mut found,
                );
            }
        }
        found
    }
}

pub(super) fn is_content(root: &str) -> bool {
    !["apiVersion", "kind", "metadata"].contains(&root)
}

fn descend(
    value: &Value,
    tokens: &[String],
    key: String,
    path: FieldPath,
    found: &mut Vec<(String, FieldPath)>,
) {
    let (token, rest) = (tokens.first(), tokens.get(1..).unwrap_or_default());
    match value {
        Value::Object(_) if token.is_some_and(|token| token == KEYS) => found.push((key, path)),
        Value::Object(map) => {
            for (name, child) in map {
                if token.is_none_or(|token| token == name) && name != ANNOTATION {
                    let path = path.join(Segment::Key(name.clone()));
                    descend(child, rest, format!("{key}/{name}"), path, found);
                }
            }
        }
        Value::Array(list) => {
            for (index, child) in list.iter().enumerate() {
                let name = child.get("name").and_then(Value::as_str);
                let label = name.map_or(index.to_string(), |name| format!("name={name}"));
                if token.is_none_or(|token| token == "*" || *token == label) {
                    let path = path.join(Segment::Index(index));
                    descend(child, rest, format!("{key}/{label}"), path, found);
                }
            }
        }
        _ if is_harmless(value) => {}
        _ => found.push((key, path)),
    }
}
