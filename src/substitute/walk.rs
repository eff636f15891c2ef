//! Visits the strings and keys of an object, but for the parts that SOPS wrote.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::manifest::{FieldPath, Object, Segment};
use crate::secret::is_ciphertext;

/// One string or key.
pub(super) struct Field<'a> {
    /// As the source has it. A key's path ends with the key itself.
    pub(super) path: &'a FieldPath,
    pub(super) text: &'a str,
    pub(super) is_key: bool,
}

/// Whether `test` holds for any string or key that has a `$`.
pub(super) fn any(object: &Object, test: &impl Fn(&str) -> bool) -> bool {
    fn in_entry(key: &str, value: &Value, test: &impl Fn(&str) -> bool) -> bool {
        (key.contains('$') && test(key)) || in_value(value, test)
    }
    fn in_value(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
        match value {
            Value::String(text) => text.contains('$') && test(text),
            Value::Array(list) => list.iter().any(|element| in_value(element, test)),
            Value::Object(map) => map.iter().any(|(key, value)| in_entry(key, value, test)),
            _ => false,
        }
    }
    let mut entries = object.0.iter().filter(|(key, _)| !is_sops(object, key));
    entries.any(|(key, value)| in_entry(key, value, test))
}

fn is_sops(object: &Object, key: &str) -> bool {
    key == "sops" && object.is_encrypted()
}

/// Offers `edit` each string and key that has a `$`, and puts in what it gives; a key takes only a
/// string. Returns the keys that could not be renamed, and why.
pub(super) fn edit(
    object: &mut Object,
    edit: &mut dyn FnMut(&Field<'_>) -> Option<Value>,
) -> Vec<(FieldPath, &'static str)> {
    let mut walk = Walk {
        edit,
        path: FieldPath::default(),
        is_encrypted: object.is_encrypted(),
        refused: Vec::new(),
    };
    walk.map(&mut object.0);
    walk.refused
}

struct Walk<'a> {
    edit: &'a mut dyn FnMut(&Field<'_>) -> Option<Value>,
    path: FieldPath,
    is_encrypted: bool,
    refused: Vec<(FieldPath, &'static str)>,
}

impl Walk<'_> {
    fn offer(&mut self, text: &str, is_key: bool) -> Option<Value> {
        let path = &self.path;
        text.contains('$')
            .then(|| (self.edit)(&Field { path, text, is_key }))?
    }

    /// Returns whether `value` holds ciphertext.
    fn value(&mut self, value: &mut Value) -> bool {
        match value {
            Value::String(text) if self.is_encrypted && is_ciphertext(text) => true,
            Value::String(text) => {
                if let Some(edited) = self.offer(text, false) {
                    *value = edited;
                }
                false
            }
            Value::Array(list) => {
                let mut holds_ciphertext = false;
                for (index, element) in list.iter_mut().enumerate() {
                    self.path.0.push(Segment::Index(index));
                    holds_ciphertext |= self.value(element);
                    self.path.0.pop();
                }
                holds_ciphertext
            }
            Value::Object(map) => self.map(map),
            _ => false,
        }
    }

    fn map(&mut self, map: &mut Map<String, Value>) -> bool {
        let mut holds_ciphertext = false;
        let mut renamed = Vec::new();
        for (position, (key, value)) in map.iter_mut().enumerate() {
            if self.is_encrypted && self.path.0.is_empty() && key == "sops" {
                continue;
            }
            self.path.0.push(Segment::Key(key.clone()));
            let new_key = self.offer(key, true);
            let is_bound = self.value(value);
            match new_key {
                Some(Value::String(new)) if new != *key && is_bound => {
                    let why = "SOPS binds an encrypted value to its keys, so they cannot change";
                    self.refused.push((self.path.clone(), why));
                }
                Some(Value::String(new)) if new != *key => renamed.push((position, new)),
                _ => {}
            }
            holds_ciphertext |= is_bound;
            self.path.0.pop();
        }
        if !renamed.is_empty() {
            self.rename(map, renamed);
        }
        holds_ciphertext
    }

    /// Keeps the order. If two keys would become one, none is renamed.
    fn rename(&mut self, map: &mut Map<String, Value>, renamed: Vec<(usize, String)>) {
        let old: Vec<&String> = map.keys().collect();
        let mut new: Vec<Option<&String>> = old.iter().copied().map(Some).collect();
        renamed
            .iter()
            .for_each(|(position, _)| new[*position] = None);
        let mut taken: HashSet<&String> = new.iter().flatten().copied().collect();
        let known = self.refused.len();
        for (position, key) in &renamed {
            new[*position] = Some(key);
            if !taken.insert(key) {
                let mut path = self.path.clone();
                path.0.push(Segment::Key(old[*position].clone()));
                let why = "this key becomes the same as another in its map";
                self.refused.push((path, why));
            }
        }
        if self.refused.len() == known {
            let keys: Vec<String> = new.into_iter().flatten().cloned().collect();
            let values = std::mem::take(map).into_values();
            *map = keys.into_iter().zip(values).collect();
        }
    }
}
