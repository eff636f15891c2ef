//! One order of keys, for objects that came through Nix and so have none of their own.

use serde_json::{Map, Value};

use super::Object;

impl Object {
    /// Puts `apiVersion`, `kind` and `metadata` first, `name` and `namespace` first in metadata,
    /// `name` first in the items of a list, and all else in alphabetical order.
    ///
    /// An encrypted object is left alone, since its MAC covers the order.
    pub fn sort_keys(&mut self) {
        if !self.is_encrypted() {
            sort_map(&mut self.0, &["apiVersion", "kind", "metadata"]);
        }
    }
}

fn sort_map(map: &mut Map<String, Value>, first: &[&str]) {
    map.sort_keys();
    for key in first.iter().rev() {
        if let Some((key, value)) = map.shift_remove_entry(*key) {
            map.shift_insert(0, key, value);
        }
    }
    for (key, value) in map {
        sort_value(
            value,
            if key == "metadata" {
                &["name", "namespace"]
            } else {
                &[]
            },
        );
    }
}

fn sort_value(value: &mut Value, first: &[&str]) {
    match value {
        Value::Object(map) => sort_map(map, first),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| sort_value(item, &["name"])),
        _ => {}
    }
}
