//! Small valid objects in a site's namespace.

use serde_json::{Value, json};

use crate::site::Site;

/// `object` with the value at a JSON pointer set.
pub(crate) fn with(object: &Value, pointer: &str, value: impl Into<Value>) -> Value {
    let mut object = object.clone();
    let keys = pointer.split('/').skip(1);
    let slot = keys.fold(&mut object, |node, key| match key.parse::<usize>() {
        Ok(index) => &mut node[index],
        Err(_) => &mut node[key.replace("~1", "/")],
    });
    *slot = value.into();
    object
}

pub(crate) fn unscoped(kind: &str, name: &str, mut fields: Value) -> Value {
    let (version, kind) = kind.split_once(' ').unwrap();
    fields["apiVersion"] = version.into();
    fields["kind"] = kind.into();
    fields["metadata"]["name"] = name.into();
    fields
}

pub(crate) fn namespace(name: &str) -> Value {
    unscoped("v1 Namespace", name, json!({}))
}

impl Site<'_> {
    /// `kind` is `apps/v1 Deployment`.
    pub(crate) fn object(&self, kind: &str, name: &str, fields: Value) -> Value {
        with(
            &unscoped(kind, name, fields),
            "/metadata/namespace",
            &*self.name,
        )
    }

    pub(crate) fn config_map(&self, name: &str) -> Value {
        self.object("v1 ConfigMap", name, json!({ "data": { "a": "1" } }))
    }

    pub(crate) fn config_maps(&self, count: usize) -> Vec<Value> {
        (0..count)
            .map(|n| self.config_map(&format!("c{n}")))
            .collect()
    }

    pub(crate) fn deployment(&self, name: &str) -> Value {
        let labels = json!({ "app": name });
        let pod = json!({ "containers": [{ "name": "app", "image": "app:1" }] });
        let template = json!({ "metadata": { "labels": labels }, "spec": pod });
        let spec = json!({ "selector": { "matchLabels": labels }, "template": template });
        self.object("apps/v1 Deployment", name, json!({ "spec": spec }))
    }

    pub(crate) fn job(&self, name: &str) -> Value {
        let containers = json!([{ "name": "app", "image": "app:1" }]);
        let pod = json!({ "restartPolicy": "Never", "containers": containers });
        let spec = json!({ "template": { "spec": pod } });
        self.object("batch/v1 Job", name, json!({ "spec": spec }))
    }

    pub(crate) fn service(&self, name: &str) -> Value {
        let spec = json!({ "selector": { "app": name }, "ports": [{ "port": 80 }] });
        self.object("v1 Service", name, json!({ "spec": spec }))
    }

    pub(crate) fn claim(&self, name: &str) -> Value {
        let resources = json!({ "requests": { "storage": "1Gi" } });
        let spec = json!({ "accessModes": ["ReadWriteOnce"], "resources": resources });
        self.object("v1 PersistentVolumeClaim", name, json!({ "spec": spec }))
    }

    pub(crate) fn group(&self) -> String {
        format!("{}.example.org", self.name)
    }

    /// A namespaced kind in the site's own group, with an integer `spec.size`.
    pub(crate) fn crd(&self, kind: &str) -> Value {
        let plural = format!("{}s", kind.to_lowercase());
        let spec = json!({ "type": "object", "properties": { "size": { "type": "integer" } } });
        let status = json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true });
        let schema = json!({ "type": "object", "properties": { "spec": spec, "status": status } });
        let spec = json!({
            "group": self.group(),
            "scope": "Namespaced",
            "names": { "kind": kind, "plural": plural },
            "versions": [{
                "name": "v1", "served": true, "storage": true,
                "schema": { "openAPIV3Schema": schema }, "subresources": { "status": {} },
            }],
        });
        let name = format!("{plural}.{}", self.group());
        let kind = "apiextensions.k8s.io/v1 CustomResourceDefinition";
        unscoped(kind, &name, json!({ "spec": spec }))
    }

    pub(crate) fn custom(&self, kind: &str, name: &str) -> Value {
        let kind = format!("{}/v1 {kind}", self.group());
        self.object(&kind, name, json!({ "spec": { "size": 1 } }))
    }
}
