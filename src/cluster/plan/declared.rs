//! Gathers what a configuration declares, with each kind's scope as the cluster has it.

use super::scopes::Scopes;
use super::selection::Selection;
use crate::bundle::{Bundle, Item};
use crate::cluster::api::discovery::Discovery;
use crate::cluster::ownership::declared::Declared;
use crate::substitute;

impl Declared {
    /// All of `bundle`. `resolved` are the items of `selection`, with their variables filled in.
    pub(crate) fn new<'a>(
        bundle: &'a Bundle,
        selection: &Selection,
        resolved: impl Iterator<Item = &'a Item>,
        discovery: &Discovery,
    ) -> Self {
        let others = bundle.items.iter().filter(|item| !selection.includes(item));
        let scopes = Scopes::new(discovery, bundle.items.iter());
        Self::gather(bundle, bundle.items.iter().chain(resolved), others, &scopes)
    }

    /// Only `items`, whose names may hold variables. The namespaces are those of all of `bundle`.
    pub(crate) fn unresolved<'a>(
        bundle: &'a Bundle,
        items: impl Iterator<Item = &'a Item> + Clone,
        discovery: &Discovery,
    ) -> Self {
        let scopes = Scopes::new(discovery, bundle.items.iter());
        let mut declared = Self::gather(bundle, items.clone(), items, &scopes);
        let namespace = |item: &Item| scopes.correct(item.object.identity()).namespace;
        (declared.namespaces).extend(bundle.items.iter().filter_map(namespace));
        declared
    }

    fn gather<'a>(
        bundle: &Bundle,
        items: impl Iterator<Item = &'a Item>,
        unresolved: impl Iterator<Item = &'a Item>,
        scopes: &Scopes,
    ) -> Self {
        let pattern = |item: &Item| {
            let pattern = substitute::identity_pattern(&bundle.settings, item)?;
            Some((pattern, item.unit.clone()))
        };
        let mut declared = Self {
            patterns: unresolved.filter_map(pattern).collect(),
            // It is the only one left to search when nothing is declared any more.
            namespaces: [bundle.settings.state_namespace().to_owned()].into(),
            ..Self::default()
        };
        for item in items {
            let identity = scopes.correct(item.object.identity());
            let spec = item
                .object
                .0
                .get("spec")
                .filter(|_| identity.kind == "PersistentVolumeClaim");
            if let Some(volume) = spec.and_then(|spec| spec["volumeName"].as_str()) {
                declared.claims.insert(volume.to_owned(), identity.clone());
            }
            declared.namespaces.extend(identity.namespace.clone());
            declared.exact.insert(identity, item.unit.clone());
        }
        declared
    }
}
