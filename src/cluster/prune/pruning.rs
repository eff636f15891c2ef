//! Decides what a prune does. It writes nothing, so a dry run and a real one decide alike.

use std::collections::{BTreeSet, HashSet};

use super::candidate::{self, Candidate};
use super::verdict::{Judge, Verdict};
use crate::cluster::api::handle::Cluster;
use crate::cluster::live::census::{self, Census};
use crate::cluster::live::scan::Unsearched;
use crate::cluster::ownership::family::Family;
use crate::cluster::report::Change;
use crate::manifest::{Identity, Object};

pub(super) struct Step {
    pub(super) candidate: Candidate,
    pub(super) change: Change,
}

#[derive(Default)]
pub(super) struct Pruning {
    pub(super) deletions: Vec<Step>,
    pub(super) releases: Vec<Step>,
    pub(super) kept: Vec<Change>,
    /// The uids of all that the deletions take along.
    pub(super) along: HashSet<String>,
    /// The uids of the deletions that no report names again as taken along.
    pub(super) going: HashSet<String>,
    pub(super) family: Family,
    /// Where it could not look.
    pub(super) gaps: BTreeSet<String>,
}

pub(super) async fn decide(cluster: &Cluster, judge: &Judge<'_>) -> Result<Pruning, Unsearched> {
    let request = judge.request;
    let namespaces = request
        .declared
        .namespaces
        .iter()
        .map(String::as_str)
        .collect();
    let (found, gaps) = candidate::find(cluster, request.scopes, &namespaces).await?;
    let mut pruning = Pruning {
        gaps,
        ..Pruning::default()
    };
    let mut stale = Vec::new();
    for candidate in found {
        match judge.by_itself(&candidate) {
            Some(verdict) => pruning.add(candidate, verdict),
            None => stale.push(candidate),
        }
    }
    let Census { family, gaps } = census_for(cluster, judge, stale.iter()).await?;
    if pruning.gaps.is_empty() {
        pruning.gaps = gaps;
    }
    let goes = |candidate: &&Candidate| {
        matches!(
            judge.by_guard(candidate, &family, &HashSet::new()),
            Verdict::Delete(..)
        )
    };
    pruning.going = stale
        .iter()
        .filter(goes)
        .map(|c| c.uid().to_owned())
        .collect();
    for candidate in stale {
        let verdict = judge.by_guard(&candidate, &family, &pruning.going);
        pruning.add(candidate, verdict);
    }
    Ok(Pruning { family, ..pruning })
}

pub(super) async fn census_for(
    cluster: &Cluster,
    judge: &Judge<'_>,
    doomed: impl Iterator<Item = &Candidate>,
) -> Result<Census, Unsearched> {
    let doomed: Vec<Identity> = doomed
        .map(|candidate| candidate.object.identity())
        .collect();
    census::take(cluster, &doomed, judge.request.declared).await
}

impl Pruning {
    pub(super) fn add(&mut self, candidate: Candidate, verdict: Verdict) {
        match verdict {
            Verdict::Silent => {}
            // To call it kept would not be true.
            Verdict::Keep(_) | Verdict::Release(_) if candidate.object.is_terminating() => {}
            Verdict::Keep(change) => self.kept.push(change),
            Verdict::Release(change) => self.releases.push(Step { candidate, change }),
            Verdict::Delete(change, along) => {
                self.along.extend(along);
                self.deletions.push(Step { candidate, change });
            }
        }
    }

    /// Leaves only the deletions of `objects`. The error is why one of them would not be deleted.
    pub(super) fn narrow_to(&mut self, objects: &[Object]) -> Result<(), String> {
        let is_chosen = |step: &Step| objects.iter().any(|o| o.uid() == step.candidate.uid());
        self.deletions.retain(is_chosen);
        let is_deleted = |o: &&Object| self.deletions.iter().any(|s| s.candidate.uid() == o.uid());
        if let Some(left) = objects.iter().find(|object| !is_deleted(object)) {
            let released = self.releases.iter().map(|step| &step.change);
            let mut changes = self.kept.iter().chain(released);
            let change = changes.find(|change| change.subject.identity() == left.identity());
            let reason = change.and_then(|change| change.reason.clone());
            return Err(reason.unwrap_or_else(|| "this run does not prune it".to_owned()));
        }
        self.kept.clear();
        self.releases.clear();
        Ok(())
    }

    /// Forgets what was to stay, but goes with something that is deleted.
    pub(super) fn forget_what_goes_along(&mut self) {
        let stays = |change: &Change| {
            change
                .uid
                .as_ref()
                .is_none_or(|uid| !self.along.contains(uid))
        };
        self.kept.retain(stays);
        self.releases.retain(|step| stays(&step.change));
    }
}
