//! Reads the family of the objects that are to be deleted: all that they could take along.
//!
//! A mark is an annotation, which no selector finds, and the server cannot say what an object owns.
//! So this lists the metadata of every kind, once for all the objects, and as narrowly as it can.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::scan::{Search, Unsearched};
use crate::cluster::api::discovery::{Address, Resource};
use crate::cluster::api::handle::{Cluster, Detail};
use crate::cluster::api::survey;
use crate::cluster::ownership::declared::Declared;
use crate::cluster::ownership::family::{Family, Member};
use crate::manifest::{Identity, group_of};

/// Up to this many requests are spent on listing namespace by namespace, which spares a large
/// cluster the listing of all its Pods.
const NARROW_REQUESTS: usize = 300;

#[derive(Default)]
pub(crate) struct Census {
    pub(crate) family: Family,
    /// Where it could not look.
    pub(crate) gaps: BTreeSet<String>,
}

pub(crate) async fn take(
    cluster: &Cluster,
    doomed: &[Identity],
    declared: &Declared,
) -> Result<Census, Unsearched> {
    if doomed.is_empty() {
        return Ok(Census::default());
    }
    // Kinds may have come while the run waited: for the lock, for an operator, or at the prompt.
    let unknown = |refusal| Unsearched(format!("the kinds that it serves: {refusal}"));
    cluster.rediscover().await.map_err(unknown)?;
    let discovery = cluster.discovery();
    // A namespaced object owns only within its namespace, but a claim's volume is outside.
    let is_confined = doomed.iter().all(|id| id.namespace.is_some());
    let matters = |kind: &Rc<Resource>| match (kind.group(), kind.kind.as_str()) {
        ("" | "events.k8s.io", "Event") => false,
        ("", "PersistentVolume") => true,
        _ => kind.namespaced || !is_confined,
    };
    let mut kinds = cluster.prunable_kinds();
    kinds.retain(matters);
    let namespaces: BTreeSet<&str> = doomed.iter().filter_map(home).collect();
    let search = Search {
        kinds: &kinds,
        selector: "",
        namespaces: &namespaces,
        only_there: is_confined
            && (namespaces.len() == 1 || namespaces.len() * kinds.len() <= NARROW_REQUESTS),
        detail,
        keep: |_, object| Member::of(&object),
    };
    let mut found = search.run(cluster).await?;
    // The same reason is given from run to run.
    found.objects.sort_by(|a, b| a.identity.cmp(&b.identity));
    let mut family = Family::default();
    found
        .objects
        .into_iter()
        .for_each(|member| family.insert(member));
    let defined =
        |kind: &Rc<Resource>| (kind.full_name(), (kind.group().into(), kind.kind.clone()));
    family.definitions = discovery.kinds().map(defined).collect();
    family.unlisted = found.unlisted;
    add_unlisted(cluster, &mut family, declared).await?;
    let gaps = found.gaps;
    Ok(Census { family, gaps })
}

/// The namespace that an object is in, or is.
fn home(identity: &Identity) -> Option<&str> {
    let is_namespace = identity.group.is_empty() && identity.kind == "Namespace";
    (identity.namespace.as_deref()).or(is_namespace.then_some(&identity.name))
}

/// How much of an object the guard needs.
pub(crate) fn detail(kind: &Resource) -> Detail {
    match Member::needs_spec(kind.group(), &kind.kind) {
        true => Detail::Whole,
        false => Detail::Metadata,
    }
}

/// Whoever may not list a kind may still read the declared objects of it, and their owners.
async fn add_unlisted(
    cluster: &Cluster,
    family: &mut Family,
    declared: &Declared,
) -> Result<(), Unsearched> {
    let discovery = cluster.discovery();
    let unlisted = family.unlisted.clone();
    let mut seen = HashSet::new();
    let mut place = |group: &str, kind: &str, namespace: Option<&str>, name: &str| {
        let at = discovery
            .versions(group, kind)
            .first()?
            .address(namespace, name);
        let kind = unlisted
            .iter()
            .find(|kind| kind.name == at.resource.full_name())?;
        let is_listed = at
            .namespace
            .as_ref()
            .is_some_and(|n| kind.but_in.contains(n));
        (!is_listed && seen.insert(at.path())).then_some(at)
    };
    let mut wanted: Vec<Address> = (declared.identities().filter(|_| !unlisted.is_empty()))
        .filter_map(|id| place(&id.group, &id.kind, id.namespace.as_deref(), &id.name))
        .collect();
    while !wanted.is_empty() {
        let found = survey::read(cluster, &Vec::from_iter(&wanted), "", Detail::Metadata).await;
        for (at, found) in std::mem::take(&mut wanted).into_iter().zip(found) {
            let live = match found {
                Ok(Some(live)) => live,
                Err(refusal) if refusal.status != Some(403) => {
                    return Err(Unsearched(format!(
                        "{}: {refusal}",
                        at.resource.full_name()
                    )));
                }
                _ => continue,
            };
            for owner in live.owners() {
                let group = group_of(&owner.api_version);
                wanted.extend(place(group, &owner.kind, live.namespace(), &owner.name));
            }
            family.insert(Member::of(&live));
        }
    }
    Ok(())
}
