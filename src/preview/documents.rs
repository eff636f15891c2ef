//! One version of a file, parsed so that it can be filtered before it is compared.

use serde_json::Value;

use crate::manifest::{self, Object};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Documents {
    /// Those with a kind, each `List` replaced by its items.
    pub(super) objects: Vec<Object>,
    others: Vec<Value>,
}

impl Documents {
    /// `None` when `text` is not YAML or JSON.
    pub(super) fn parse(path: &str, text: &str) -> Option<Self> {
        let mut documents = Self::default();
        for value in manifest::read_values(path, text.as_bytes()).ok()? {
            documents.add(value);
        }
        Some(documents)
    }

    fn add(&mut self, value: Value) {
        match value {
            Value::Null => {}
            Value::Array(list) if list.iter().any(|value| value.get("kind").is_some()) => {
                list.into_iter().for_each(|value| self.add(value));
            }
            Value::Object(map) if map.contains_key("kind") => self.add_object(Object(map)),
            other => self.others.push(other),
        }
    }

    fn add_object(&mut self, mut object: Object) {
        let item_kind = object.kind().strip_suffix("List").map(Value::from);
        let api_version = Value::from(object.api_version());
        let (Some(kind), Some(Value::Array(items))) = (item_kind, object.0.get_mut("items")) else {
            return self.objects.push(object);
        };
        for mut item in items.drain(..) {
            // The items of a `SecretList` need not say that they are Secrets.
            if let Value::Object(map) = &mut item {
                map.entry("apiVersion")
                    .or_insert_with(|| api_version.clone());
                map.entry("kind").or_insert_with(|| kind.clone());
            }
            self.add(item);
        }
    }

    /// Whether every document has an `apiVersion` and a `kind`.
    pub(super) fn is_kubernetes(&self) -> bool {
        self.others.is_empty()
            && self
                .objects
                .iter()
                .all(|object| !object.api_version().is_empty())
    }

    pub(super) fn len(&self) -> usize {
        self.objects.len() + self.others.len()
    }

    pub(super) fn to_yaml(&self, as_stream: bool) -> String {
        let objects = self.objects.iter().map(Object::to_yaml);
        let documents = objects.chain(self.others.iter().map(manifest::to_yaml));
        let marker = if as_stream { "---\n" } else { "" };
        documents
            .map(|document| format!("{marker}{document}"))
            .collect()
    }
}
