//! Takes CRDs out of a tree, and then what only pointed at them.

use std::collections::HashSet;

use serde_json::Value;

use crate::manifest::Object;

const KIND: &str = "CustomResourceDefinition";

/// Whether the branch's layout keeps a CRD at `path`.
pub(super) fn is_crd_path(path: &str) -> bool {
    let folder = path.rsplit('/').nth(1).unwrap_or_default();
    folder.split('.').next() == Some(KIND) && (path.ends_with(".yaml") || path.ends_with(".yml"))
}

pub(super) fn may_hold_crd(text: &str) -> bool {
    text.contains(KIND)
}

/// Drops the entries of CRD files from the kustomization at `path`, then each list that is empty.
/// `emptied` has the other files that held CRDs alone. Says whether anything is left.
pub(super) fn clean_kustomization(
    path: &str,
    kustomization: &mut Object,
    emptied: &HashSet<String>,
) -> bool {
    let prefix = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let is_gone = |entry: &str| {
        let file = format!("{prefix}{}", entry.trim_start_matches("./"));
        is_crd_path(&file) || emptied.contains(&file)
    };
    kustomization
        .0
        .retain(|key, value| match (key.as_str(), value) {
            ("resources" | "generators", Value::Array(entries)) => {
                entries.retain(|entry| !entry.as_str().is_some_and(is_gone));
                !entries.is_empty()
            }
            _ => true,
        });
    kustomization
        .0
        .keys()
        .any(|key| key != "apiVersion" && key != "kind")
}
