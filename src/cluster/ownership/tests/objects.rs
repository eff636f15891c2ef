//! Live objects, from a few words each.

use serde_json::{Value, json};

use crate::manifest::Object;

/// `Kind name` or `Kind namespace/name`, whose uid is its name, with `more` laid over it.
pub(super) fn object(what: &str, more: Value) -> Object {
    let (kind, place) = what.split_once(' ').unwrap();
    let (namespace, name) = place
        .split_once('/')
        .map_or((None, place), |(a, b)| (Some(a), b));
    let mut object = more;
    object["apiVersion"] = match kind {
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "StatefulSet" | "ReplicaSet" | "Deployment" => "apps/v1",
        "Widget" => "example.org/v1",
        _ => "v1",
    }
    .into();
    object["kind"] = kind.into();
    for (key, value) in [
        ("name", Some(name)),
        ("uid", Some(name)),
        ("namespace", namespace),
    ] {
        object["metadata"][key] = value.into();
    }
    serde_json::from_value(object).unwrap()
}

/// `MANAGER OPERATION FIELD…`, where a field is a key of `data`, `@annotation` or `#label`.
pub(super) fn entry(words: &str) -> Value {
    let words = Vec::from_iter(words.split(' '));
    let mut set = json!({});
    for word in &words[2..] {
        let slot = match word.split_at(1) {
            ("@", key) => &mut set["f:metadata"]["f:annotations"][format!("f:{key}")],
            ("#", key) => &mut set["f:metadata"]["f:labels"][format!("f:{key}")],
            _ => &mut set["f:data"][format!("f:{word}")],
        };
        *slot = json!({});
    }
    json!({ "manager": words[0], "operation": words[1], "fieldsV1": set })
}

pub(super) const EKN: &str = "ekn Apply #ekn.dev/environment mine";
