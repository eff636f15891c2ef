//! Splits a stream of manifests into its objects, so that a summary has a row for each.

use std::collections::BTreeMap;

use super::Versions;
use super::documents::Documents;
use crate::manifest::Identity;

/// `shop/Deployment/web`, as the deploy branch stores it.
pub(crate) fn object_path(identity: &Identity) -> String {
    let namespace = identity.namespace.as_deref().unwrap_or("none");
    format!("{namespace}/{}/{}", identity.kind, identity.name)
}

/// The objects of `file`, each as a file of its own. `None` if that would not show a difference
/// that it has: when it holds something else or an object twice, or only its text differs.
pub fn by_object(file: &Versions) -> Option<Vec<Versions>> {
    let mut objects: BTreeMap<Identity, [Option<Vec<u8>>; 2]> = BTreeMap::new();
    for (side, bytes) in [&file.old, &file.new].into_iter().enumerate() {
        let text = str::from_utf8(bytes.as_deref()?).ok()?;
        let documents = Documents::parse(&file.path, text).filter(Documents::is_kubernetes)?;
        for object in documents.objects {
            let slot = &mut objects.entry(object.identity()).or_default()[side];
            if slot.replace(object.to_yaml().into_bytes()).is_some() {
                return None;
            }
        }
    }
    let differs = objects.values().any(|[old, new]| old != new);
    let versions = |(identity, [old, new]): (Identity, [_; 2])| Versions {
        path: object_path(&identity),
        old,
        new,
    };
    differs.then(|| objects.into_iter().map(versions).collect())
}
