//! Deletes what an earlier apply left behind, and nothing that may be someone else's.
//!
//! [`scope`] says where to look, [`verdict`] judges each object found there, [`contents`] looks into
//! those whose deletion takes more along, and [`delete`] acts.

mod contents;
mod delete;
mod scan;
mod scope;
mod verdict;

pub(super) use scope::{Scope, scopes};
pub(super) use verdict::{Declared, deletes_its_claims, is_namespace, is_protected, opt_out};

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::discovery::{Address, Resource};
use super::handle::Cluster;
use super::owners::Owners;
use super::report::{Change, Outcome, Subject};
use super::{crd, poll};
use crate::bundle::Settings;
use crate::manifest::{Identity, Object};
use crate::secret;
use verdict::{Guards, Verdict};

pub(super) use delete::delete;

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Options {
    /// Also prune Namespaces, CRDs, volumes, their claims, and what a hand-applied unit left
    #[arg(long, requires = "prune")]
    pub prune_protected: bool,

    /// Prune although nothing is declared, which deletes everything in scope
    #[arg(long, requires = "prune")]
    pub allow_empty: bool,
}

/// A live object, of which only the metadata was read.
#[derive(Clone)]
struct Candidate {
    resource: Rc<Resource>,
    object: Object,
}

pub(super) struct Deletion {
    candidate: Candidate,
    pub(super) change: Change,
}

#[derive(Default)]
pub(super) struct Pruning {
    pub(super) deletions: Vec<Deletion>,
    pub(super) kept: Vec<Change>,
    /// Where it could not look.
    pub(super) incomplete: BTreeSet<String>,
}

pub(super) struct Request<'a> {
    pub(super) settings: &'a Settings,
    pub(super) scopes: &'a [Scope],
    pub(super) declared: &'a Declared,
    /// What this run applied, or would have.
    pub(super) applied: &'a [Change],
    pub(super) prune_protected: bool,
    pub(super) skip_crds: bool,
}

impl Candidate {
    fn address(&self) -> Address {
        self.resource.address_of(&self.object)
    }

    fn uid(&self) -> &str {
        poll::uid(&self.object)
    }

    fn change(&self, outcome: Outcome) -> Change {
        Change::new(Subject::of(&self.object), outcome)
    }

    fn kept(&self, reason: String) -> Change {
        let reason = Some(reason);
        Change {
            reason,
            ..self.change(Outcome::Kept)
        }
    }
}

/// Decides what to delete. It writes nothing, so a dry run and a real one decide alike.
pub(super) async fn plan(cluster: &Cluster, request: &Request<'_>) -> Pruning {
    let mut pruning = Pruning::default();
    let discovery = cluster.discovery();
    let unanswered = |version| format!("{version}: its APIService is not answering");
    (pruning.incomplete).extend(discovery.stale.iter().map(unanswered));
    let kinds: Vec<&Rc<Resource>> = (discovery.kinds())
        .filter(|kind| kind.prunable && !(request.skip_crds && kind.kind == crd::KIND))
        .collect();

    let guards = Guards::new(request);
    let mut seen = HashSet::new();
    let mut stale = Vec::new();
    for scope in request.scopes {
        let namespaces = request.declared.namespaces();
        let found = scan::everywhere(cluster, &kinds, &scope.selector, &namespaces).await;
        pruning.incomplete.extend(found.gaps);
        for aliases in found.objects {
            let candidate = &aliases[0];
            if !seen.insert(candidate.uid().to_owned()) {
                continue;
            }
            let objects: Vec<&Object> = aliases.iter().map(|alias| &alias.object).collect();
            match guards.judge(&objects, scope) {
                Verdict::Desired => {}
                Verdict::Keep(reason) => pruning.kept.push(candidate.kept(reason)),
                Verdict::Stale => stale.push(candidate.clone()),
            }
        }
    }

    let owners = match stale.is_empty() {
        true => Owners::default(),
        false => {
            let is_asked_for = |id: &&Identity| !(request.skip_crds && id.kind == crd::KIND);
            Owners::of(
                cluster,
                request.applied,
                guards.unapplied().filter(is_asked_for),
            )
            .await
        }
    };
    let mut protected = Vec::new();
    for candidate in stale {
        if let Some(claim) = owners.claim_on(&candidate.object) {
            pruning.kept.push(candidate.kept(format!("it {claim}")));
        } else if is_protected(&candidate.object) {
            protected.push(candidate);
        } else if !request.prune_protected && contents::takes_claims(cluster, &candidate).await {
            let reason =
                "its claims would go with it, so it is deleted only with --prune-protected";
            pruning.kept.push(candidate.kept(reason.to_owned()));
        } else {
            pruning.will_delete(candidate, Vec::new());
        }
    }

    let going: HashSet<String> = (pruning.deletions.iter())
        .map(|deletion| deletion.candidate.uid().to_owned())
        .collect();
    let mut taken_along = HashSet::new();
    for candidate in protected {
        let inside = contents::of(cluster, &candidate, request.declared, &owners, &going).await;
        pruning.incomplete.extend(inside.gaps);
        match inside.reason_to_keep {
            Some(reason) => pruning.kept.push(candidate.kept(reason)),
            None if request.prune_protected => {
                taken_along.extend(inside.objects);
                pruning.will_delete(candidate, inside.names);
            }
            None => {
                let reason = format!(
                    "a {} is deleted only with --prune-protected",
                    candidate.resource.kind
                );
                let takes_along = inside.names;
                pruning.kept.push(Change {
                    takes_along,
                    ..candidate.kept(reason)
                });
            }
        }
    }
    (pruning.kept).retain(|change| !taken_along.contains(&change.subject.identity()));
    pruning.kept.sort_by_key(|change| change.subject.identity());
    delete::sort(request.settings, &mut pruning.deletions);
    pruning
}

impl Pruning {
    fn will_delete(&mut self, candidate: Candidate, takes_along: Vec<String>) {
        // A diff shows no more than this: the rest may hold what was once a secret.
        let mut stub = candidate.object.clone();
        secret::mask_object(&mut stub);
        let shown = ["name", "namespace", "labels"];
        stub.0
            .retain(|key, _| ["apiVersion", "kind", "metadata"].contains(&key.as_str()));
        stub.metadata_mut()
            .retain(|key, _| shown.contains(&key.as_str()));
        let change = Change {
            takes_along,
            sides: (Some(stub), None),
            ..candidate.change(Outcome::Pruned)
        };
        self.deletions.push(Deletion { candidate, change });
    }
}
