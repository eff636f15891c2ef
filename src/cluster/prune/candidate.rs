//! The objects that have the labels of a prune's scopes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::scope::{self, Scope};
use crate::cluster::api::discovery::{Address, Resource};
use crate::cluster::api::handle::{Cluster, Detail};
use crate::cluster::live::scan::{Search, Unsearched};
use crate::cluster::ownership::labels;
use crate::cluster::report::{Change, Outcome};
use crate::manifest::{Identity, Object};
use crate::problem::Subject;
use crate::redact;

/// A live object, of which only the metadata may have been read.
#[derive(Clone)]
pub(super) struct Candidate {
    pub(super) resource: Rc<Resource>,
    pub(super) object: Object,
    /// What other API groups call it: an Event, for one, is served by two.
    pub(super) aliases: Vec<Identity>,
}

/// Each object once, and where the search could not look. `namespaces` are those of the configuration.
pub(super) async fn find(
    cluster: &Cluster,
    scopes: &[Scope],
    namespaces: &BTreeSet<&str>,
) -> Result<(Vec<Candidate>, BTreeSet<String>), Unsearched> {
    let search = Search {
        kinds: &cluster.prunable_kinds(),
        selector: &scope::selector(scopes),
        namespaces,
        only_there: false,
        detail: |_| Detail::Metadata,
        keep: |kind, object| Candidate {
            resource: Rc::clone(kind),
            object,
            aliases: Vec::new(),
        },
    };
    let mut found = search.run(cluster).await?;
    (found.objects).sort_by(|a, b| a.resource.group().cmp(b.resource.group()));
    let mut by_uid: BTreeMap<String, Candidate> = BTreeMap::new();
    // Without a uid, no deletion could say which object it means.
    for candidate in found.objects.into_iter().filter(|c| !c.uid().is_empty()) {
        match by_uid.get_mut(candidate.uid()) {
            Some(first) => first.aliases.push(candidate.object.identity()),
            None => drop(by_uid.insert(candidate.uid().to_owned(), candidate)),
        }
    }
    let mut candidates = Vec::from_iter(by_uid.into_values());
    candidates.retain(|c| scopes.iter().any(|scope| scope.has(&c.object)));
    candidates.sort_by_cached_key(|candidate| candidate.object.identity());
    Ok((candidates, found.gaps))
}

impl Candidate {
    pub(super) fn address(&self) -> Address {
        self.resource.address_of(&self.object)
    }

    pub(super) fn uid(&self) -> &str {
        self.object.uid()
    }

    pub(super) fn subject(&self) -> Subject {
        Subject::of(&self.object)
    }

    pub(super) fn change(&self, outcome: Outcome, reason: Option<String>) -> Change {
        let mut change = Change::new(self.subject(), outcome);
        change.reason = reason;
        change.uid = Some(self.uid().to_owned());
        change.unit = self.object.label(labels::UNIT).map(str::to_owned);
        change
    }

    pub(super) fn kept(&self, reason: String) -> Change {
        self.change(Outcome::Kept, Some(reason))
    }

    /// A diff shows no more than this: the rest may hold what was once a secret.
    pub(super) fn stub(&self) -> Object {
        let mut stub = self.object.clone();
        redact::mask_object(&mut stub);
        (stub.0).retain(|key, _| ["apiVersion", "kind", "metadata"].contains(&key.as_str()));
        let metadata = stub.metadata_mut();
        metadata.retain(|key, _| ["name", "namespace", "labels"].contains(&key.as_str()));
        stub
    }
}
