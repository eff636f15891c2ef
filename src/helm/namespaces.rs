//! Giving the release's namespace to the objects that `helm install` would put in it.

use std::collections::HashSet;

use serde::Deserialize;

use crate::manifest::{Document, Object};

#[derive(Deserialize)]
struct Table {
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default)]
    group: String,
    kind: String,
    namespaced: bool,
}

/// A kind that is neither built in nor defined among `documents` counts as namespaced.
pub(super) fn fill(documents: &mut [Document], namespace: &str) {
    let defined = documents
        .iter()
        .filter_map(|document| defined_by(&document.object));
    let cluster_scoped: HashSet<_> = built_in()
        .into_iter()
        .chain(defined)
        .filter(|resource| !resource.namespaced)
        .map(|resource| (resource.group, resource.kind))
        .collect();
    for Document { object, .. } in documents {
        let kind = (object.group().to_owned(), object.kind().to_owned());
        // A namespace that is not text, such as a bare 123, is left for validation to report.
        let is_unset = object.metadata("namespace").is_none();
        if is_unset && !cluster_scoped.contains(&kind) && !object.is_encrypted() {
            let metadata = object.metadata_mut();
            let place = metadata
                .keys()
                .position(|key| key == "name")
                .map_or(0, |name| name + 1);
            metadata.shift_insert(place, "namespace".to_owned(), namespace.into());
        }
    }
}

fn built_in() -> Vec<Resource> {
    serde_json::from_str::<Table>(include_str!("../manifest/api-resources.json"))
        .expect("the built-in table is well formed")
        .resources
}

fn defined_by(object: &Object) -> Option<Resource> {
    let spec = object.0.get("spec").filter(|_| object.is_crd())?;
    Some(Resource {
        group: spec["group"].as_str()?.to_owned(),
        kind: spec["names"]["kind"].as_str()?.to_owned(),
        namespaced: spec["scope"] != "Cluster",
    })
}
