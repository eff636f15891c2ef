//! Which fields of an object are secret.
//!
//! A Secret's `data` and `stringData` always are. Any other field is named in an annotation when
//! it is filled, so the live object still tells a later run which of its old values to hide.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

use super::{is_ciphertext, seed};
use crate::manifest::Object;

/// A JSON array of JSON pointers. In a list, `name=x` is the element of that name, and `*` is all.
pub(super) const ANNOTATION: &str = "ekn.dev/secret-fields";

const SECRET_DATA: [&str; 2] = ["data", "stringData"];

/// The place of one value in an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl Step {
    pub fn get<'a>(&self, parent: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Key(key) => parent.get(key),
            Self::Index(index) => parent.get(index),
        }
    }
}

impl Path {
    pub fn of_keys(keys: &[&str]) -> Self {
        Self(keys.iter().map(|&key| Step::Key(key.into())).collect())
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn get<'a>(&self, object: &'a Object) -> Option<&'a Value> {
        let (Step::Key(first), rest) = self.0.split_first()? else {
            return None;
        };
        rest.iter().try_fold(object.0.get(first)?, |v, s| s.get(v))
    }

    pub fn get_mut<'a>(&self, object: &'a mut Object) -> Option<&'a mut Value> {
        let (Step::Key(first), rest) = self.0.split_first()? else {
            return None;
        };
        rest.iter()
            .try_fold(object.0.get_mut(first)?, |value, step| match step {
                Step::Key(key) => value.get_mut(key),
                Step::Index(index) => value.get_mut(index),
            })
    }

    /// The places of the strings for which `wanted` holds, in document order.
    pub fn of_strings(object: &Object, wanted: impl Fn(&str) -> bool) -> Vec<Self> {
        // Paths are built on the way out, so an object with no match allocates nothing.
        fn below(value: &Value, wanted: &impl Fn(&str) -> bool) -> Vec<Path> {
            let mut found = Vec::new();
            match value {
                Value::String(text) if wanted(text) => found.push(Path::default()),
                Value::Array(list) => {
                    for (index, child) in list.iter().enumerate() {
                        adopt(&mut found, below(child, wanted), || Step::Index(index));
                    }
                }
                Value::Object(map) => {
                    for (key, child) in map {
                        adopt(&mut found, below(child, wanted), || Step::Key(key.clone()));
                    }
                }
                _ => {}
            }
            found
        }
        fn adopt(found: &mut Vec<Path>, paths: Vec<Path>, step: impl Fn() -> Step) {
            for mut path in paths {
                path.0.insert(0, step());
                found.push(path);
            }
        }
        let mut found = Vec::new();
        for (key, value) in &object.0 {
            adopt(&mut found, below(value, &wanted), || Step::Key(key.clone()));
        }
        found
    }

    /// The top-level key that it lies under.
    pub fn root(&self) -> &str {
        match self.0.first() {
            Some(Step::Key(key)) => key,
            _ => "",
        }
    }
}

/// `spec.containers[0].image`.
impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => write!(f, "{key}")?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

/// Whether this is a core Secret, and not a custom kind of the same name.
pub fn is_secret(object: &Object) -> bool {
    object.kind() == "Secret" && object.group().is_empty()
}

/// Whether this is a Secret with a value that anyone who sees the manifest can read.
pub fn is_clear_secret(object: &Object) -> bool {
    let data = SECRET_DATA.iter().filter_map(|key| object.0.get(*key));
    let mut values = data.filter_map(Value::as_object).flat_map(|m| m.values());
    is_secret(object) && values.any(|value| !is_harmless(value))
}

/// Whether a value in a secret field gives nothing away.
pub(super) fn is_harmless(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => {
            text.is_empty() || is_ciphertext(text) || seed::variable_of(text).is_some()
        }
        _ => false,
    }
}

/// Records on `object` that the values at `paths` are secret, and remembers them.
pub fn mark(object: &mut Object, paths: &[Path]) {
    let implied = |path: &&Path| is_secret(object) && SECRET_DATA.contains(&path.root());
    let pointers: BTreeSet<String> = (paths.iter().filter(|path| !implied(path)))
        .filter_map(|path| pointer(object, path, paths))
        .collect();
    if !pointers.is_empty() {
        let pointers = Value::from_iter(pointers);
        object.set_annotation(ANNOTATION, &pointers.to_string());
    }
    super::remember_object(object);
}

/// `path` in a form that survives the reordering of lists. It stops where the object does.
fn pointer(object: &Object, path: &Path, secret: &[Path]) -> Option<String> {
    let mut pointer = String::new();
    let mut here = Path::default();
    for step in &path.0 {
        here.0.push(step.clone());
        let Some(value) = here.get(object) else { break };
        let name_is_secret = || {
            let name = here.join(Step::Key("name".into()));
            secret.iter().any(|path| name.0.starts_with(&path.0))
        };
        let token = match (step, value.get("name").and_then(Value::as_str)) {
            (Step::Key(key), _) => key.clone(),
            (Step::Index(_), Some(name)) if !name_is_secret() => format!("name={name}"),
            (Step::Index(_), _) => "*".into(),
        };
        pointer.push('/');
        pointer.push_str(jsonptr::Token::new(token).encoded());
    }
    (!pointer.is_empty()).then_some(pointer)
}

/// The secret fields that an object declares, by its kind and by its annotation.
#[derive(Default)]
pub(super) struct Fields(BTreeSet<String>);

impl Fields {
    pub(super) fn of<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let mut pointers = BTreeSet::new();
        for object in objects {
            if is_secret(object) {
                pointers.extend(SECRET_DATA.map(|key| format!("/{key}")));
            }
            let listed = object.annotation(ANNOTATION);
            let listed = listed.and_then(|text| serde_json::from_str::<Vec<String>>(text).ok());
            pointers.extend(listed.unwrap_or_default());
        }
        Self(pointers)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each scalar of `object` that lies in one of the fields, after a key by which the same
    /// scalar is found in another version of the object.
    pub(super) fn scalars(&self, object: &Object) -> BTreeSet<(String, Path)> {
        let mut found = BTreeSet::new();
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
                    Path::of_keys(&[root]),
                    &mut found,
                );
            }
        }
        found
    }
}

fn descend(
    value: &Value,
    tokens: &[String],
    key: String,
    path: Path,
    found: &mut BTreeSet<(String, Path)>,
) {
    let (token, rest) = (tokens.first(), tokens.get(1..).unwrap_or_default());
    match value {
        Value::Object(map) => {
            for (name, child) in map {
                if token.is_none_or(|token| token == name) && name != ANNOTATION {
                    let path = path.join(Step::Key(name.clone()));
                    descend(child, rest, format!("{key}/{name}"), path, found);
                }
            }
        }
        Value::Array(list) => {
            for (index, child) in list.iter().enumerate() {
                let name = child.get("name").and_then(Value::as_str);
                let label = name.map_or(index.to_string(), |name| format!("name={name}"));
                if token.is_none_or(|token| token == "*" || *token == label) {
                    let path = path.join(Step::Index(index));
                    descend(child, rest, format!("{key}/{label}"), path, found);
                }
            }
        }
        _ if is_harmless(value) => {}
        _ => {
            found.insert((key, path));
        }
    }
}
