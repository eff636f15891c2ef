//! Reads YAML for a comparison in which the order of objects does not count.

use ekn::manifest::{self, Object};
use serde_json::Value;

/// The objects of a YAML stream, by namespace, kind and name.
#[track_caller]
pub fn objects(yaml: &str) -> Vec<Value> {
    let documents = manifest::read("output", yaml.as_bytes()).unwrap().documents;
    let mut objects: Vec<_> = documents.into_iter().map(|each| each.object).collect();
    objects.sort_by_key(Object::identity);
    objects.into_iter().map(|each| each.0.into()).collect()
}
