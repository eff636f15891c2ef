//! Finds the objects whose deletion the garbage collector would carry on to a declared one.

use std::collections::HashMap;

use serde::Deserialize;

use super::discovery::{Address, Discovery};
use super::handle::{Cluster, Detail};
use super::quirks::Refusal;
use super::report::Change;
use super::{poll, survey};
use crate::manifest::{Identity, Object, group_of};

/// One of an object's `ownerReferences`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reference {
    api_version: String,
    kind: String,
    name: String,
    uid: String,
}

#[derive(Default)]
pub(super) struct Owners {
    /// By uid, a declared object that it owns, directly or through others.
    by_uid: HashMap<String, Identity>,
    /// Declared objects whose owners the server failed to tell.
    unknown: Vec<Identity>,
}

pub(super) fn references(object: &Object) -> Vec<Reference> {
    let list = object.metadata("ownerReferences");
    (list.and_then(|list| Vec::deserialize(list).ok())).unwrap_or_default()
}

impl Reference {
    /// An owner is in its dependent's namespace, or in none.
    fn address(&self, discovery: &Discovery, dependent: &Identity) -> Option<Address> {
        let group = group_of(&self.api_version);
        let resource = discovery.versions(group, &self.kind).first()?;
        Some(resource.address(dependent.namespace.as_deref(), &self.name))
    }
}

impl Owners {
    /// Of the objects that were just `applied`, and of `others`, which are read.
    pub(super) async fn of<'a>(
        cluster: &Cluster,
        applied: &[Change],
        others: impl Iterator<Item = &'a Identity>,
    ) -> Self {
        let discovery = cluster.discovery();
        let mut owners = Self::default();
        let mut wanted: Vec<(Identity, Address)> = Vec::new();
        for id in others {
            let served = discovery.versions(&id.group, &id.kind).first();
            let at = served.map(|kind| kind.address(id.namespace.as_deref(), &id.name));
            wanted.extend(at.map(|at| (id.clone(), at)));
        }
        for change in applied.iter().filter(|change| !change.owners.is_empty()) {
            wanted.extend(owners.note(&discovery, &change.subject.identity(), &change.owners));
        }
        while !wanted.is_empty() {
            let places: Vec<&Address> = wanted.iter().map(|(_, at)| at).collect();
            let found = survey::read_all(cluster, &places, "", Detail::Metadata).await;
            let mut next = Vec::new();
            for ((declared, _), found) in wanted.into_iter().zip(found) {
                match found {
                    Ok(live) => {
                        let references = live.as_ref().map(references).unwrap_or_default();
                        next.extend(owners.note(&discovery, &declared, &references));
                    }
                    // Whoever is confined to one unit's objects must still be able to prune them.
                    Err(Refusal {
                        status: Some(403), ..
                    }) => {}
                    Err(_) => owners.unknown.push(declared),
                }
            }
            wanted = next;
        }
        owners
    }

    /// Gives the owners that are new, whose own owners are yet to be read.
    fn note(
        &mut self,
        discovery: &Discovery,
        declared: &Identity,
        references: &[Reference],
    ) -> Vec<(Identity, Address)> {
        let mut new = Vec::new();
        for owner in references {
            if !self.by_uid.contains_key(&owner.uid) {
                self.by_uid.insert(owner.uid.clone(), declared.clone());
                let at = owner.address(discovery, declared);
                new.extend(at.map(|at| (declared.clone(), at)));
            }
        }
        new
    }

    /// Why `live` must not be deleted, as what follows "it".
    pub(super) fn claim_on(&self, live: &Object) -> Option<String> {
        if let Some(declared) = self.by_uid.get(poll::uid(live)) {
            return Some(format!("owns {declared}, which is still declared"));
        }
        let in_reach = |id: &&Identity| {
            live.namespace().is_none() || live.namespace() == id.namespace.as_deref()
        };
        let unknown = self.unknown.iter().find(in_reach)?;
        Some(format!("may own {unknown}, whose owners could not be read"))
    }
}
