//! The files that tell kustomize what a folder holds.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::bundle::Stamp;
use crate::manifest::{Object, to_yaml};

pub(crate) const KUSTOMIZATION: &str = "kustomization.yaml";

/// Paths are relative to its folder, in render order.
#[derive(Default)]
pub(super) struct Kustomization {
    pub(super) resources: Vec<String>,
    pub(super) generators: Vec<String>,
    patches: Vec<Value>,
    generator_names: HashSet<String>,
}

impl Kustomization {
    /// Has kustomize put labels and annotations on an object whose file must stay as it is.
    pub(super) fn patch(&mut self, object: &Object, stamp: &Stamp) {
        if *stamp == Stamp::default() {
            return;
        }
        let mut metadata = Map::from_iter([("name".to_owned(), json!(object.name()))]);
        if let Some(namespace) = object.namespace() {
            metadata.insert("namespace".into(), json!(namespace));
        }
        for (field, map) in [
            ("labels", &stamp.labels),
            ("annotations", &stamp.annotations),
        ] {
            if !map.is_empty() {
                metadata.insert(field.into(), json!(map));
            }
        }
        let patch = json!({
            "apiVersion": object.api_version(),
            "kind": object.kind(),
            "metadata": metadata,
        });
        self.patches.push(json!({ "patch": to_yaml(&patch) }));
    }

    /// The text of a generator that has ksops decrypt `file`, whose first object is `object`.
    pub(super) fn ksops_generator(&mut self, object: &Object, file: &str) -> String {
        let namespace = object.namespace().unwrap_or("none");
        let kind = object.kind().to_lowercase();
        let mut name = format!("{namespace}-{kind}-{}-ksops", object.name());
        // kustomize refuses two generators of one name.
        while !self.generator_names.insert(name.clone()) {
            name.push_str("-2");
        }
        to_yaml(&json!({
            "apiVersion": "viaduct.ai/v1",
            "kind": "ksops",
            "metadata": {
                "name": name,
                "annotations": { "config.kubernetes.io/function": "exec:\n  path: ksops\n" },
            },
            "files": [file],
        }))
    }

    pub(super) fn into_yaml(self) -> String {
        let mut document = json!({
            "apiVersion": "kustomize.config.k8s.io/v1beta1",
            "kind": "Kustomization",
        });
        // kustomize refuses a file with no list at all, and the engine would then prune nothing.
        if !self.resources.is_empty() || self.generators.is_empty() {
            document["resources"] = self.resources.into();
        }
        if !self.generators.is_empty() {
            document["generators"] = self.generators.into();
        }
        if !self.patches.is_empty() {
            document["patches"] = self.patches.into();
        }
        to_yaml(&document)
    }
}
