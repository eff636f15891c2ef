//! Reading and writing manifests: `ekn-build import` and `yaml`, and the library below them.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod errors;
mod files;
mod for_modules;
mod generated;
mod limits;
mod objects;
mod other_readers;
mod reader;
mod writer;

use serde_json::Value;

/// The one document in `yaml`.
#[track_caller]
fn value(yaml: &str) -> Value {
    let mut values = ekn::manifest::read_values("test.yaml", yaml.as_bytes()).unwrap();
    assert_eq!(values.len(), 1, "in {yaml:?}");
    values.remove(0)
}

/// A whole object as YAML.
fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

/// The names of the objects in `bytes`.
#[track_caller]
fn names(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let parsed = ekn::manifest::read("test.yaml", bytes.as_ref()).unwrap();
    parsed
        .documents
        .iter()
        .map(|document| document.object.name().to_owned())
        .collect()
}

/// Why `bytes` are refused.
#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    format!(
        "{:#}",
        ekn::manifest::read("test.yaml", bytes.as_ref()).unwrap_err()
    )
}
