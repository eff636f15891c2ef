//! Carries a prune out. Each write is bound to the version that was judged.

use std::cell::RefCell;

use futures::stream::{self, StreamExt};
use tokio::time::Instant;

use super::candidate::Candidate;
use super::pruning::{self, Pruning, Step};
use super::release::release;
use super::verdict::{Judge, Verdict};
use crate::cluster::api::handle::Cluster;
use crate::cluster::api::quirks::Refusal;
use crate::cluster::live::{census, poll};
use crate::cluster::ownership::family::Member;
use crate::cluster::report::{Change, Event, Report};
use crate::problem::{self, ObjectError};

/// The control plane sees to these itself, so they need nothing that a prune could take away.
const BUILT_IN_FINALIZERS: &[&str] = &[
    "customresourcecleanup.apiextensions.k8s.io",
    "foregroundDeletion",
    "kubernetes.io/pv-protection",
    "kubernetes.io/pvc-protection",
    "orphan",
];

/// A controller may keep writing to an object between our reading and our deleting.
const ATTEMPTS: usize = 20;

pub(super) struct Remover<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) judge: &'a Judge<'a>,
    /// It learns of each object that has changed, and of what has really gone.
    pub(super) pruning: RefCell<Pruning>,
}

impl Remover<'_> {
    /// After a barrier with a failure, the rest are kept.
    pub(super) async fn delete(&self, barriers: &[Vec<Step>], report: &mut Report) {
        let cluster = self.cluster;
        cluster.tell(Event::Stage("pruning", barriers.iter().map(Vec::len).sum()));
        for (index, barrier) in barriers.iter().enumerate() {
            if !report.failures.is_empty() || report.headline.is_some() {
                let reason = "an earlier deletion did not finish";
                let kept = barrier
                    .iter()
                    .map(|step| step.candidate.kept(reason.to_owned()));
                self.pruning.borrow_mut().kept.extend(kept);
                continue;
            }
            let mut deleted = self.carry_out(barrier, report).await;
            deleted.retain(|candidate| has_an_operators_finalizer(candidate));
            if report.failures.is_empty() && !deleted.is_empty() {
                report.failures = finalized(cluster, deleted).await;
                if report.failures.is_empty() {
                    report.headline = self.look_again(&barriers[index + 1..]).await.err();
                }
            }
        }
    }

    /// A finalizer may run for minutes, and leave a last backup in a Namespace that is yet to go.
    async fn look_again(&self, rest: &[Vec<Step>]) -> Result<(), String> {
        let doomed = rest.iter().flatten().map(|step| &step.candidate);
        let census = pruning::census_for(self.cluster, self.judge, doomed).await;
        let census = census.map_err(|unsearched| {
            format!("the cluster could not be searched, so no more was deleted\n  {unsearched}")
        })?;
        self.pruning.borrow_mut().family = census.family;
        Ok(())
    }

    /// Gives the objects that it wrote to.
    pub(super) async fn carry_out<'s>(
        &self,
        steps: &'s [Step],
        report: &mut Report,
    ) -> Vec<&'s Candidate> {
        let results = stream::iter(steps.iter().map(|step| self.one(step)));
        let results: Vec<_> = results.buffered(self.cluster.concurrency).collect().await;
        let start = report.changes.len();
        let mut written = Vec::new();
        for (Step { candidate, .. }, result) in steps.iter().zip(results) {
            match result {
                Ok(None) => {}
                Ok(Some(change)) => {
                    written.extend(change.outcome.is_a_deletion().then_some(candidate));
                    report.changes.push(change);
                }
                Err(refusal) => {
                    (report.failures).push(ObjectError::new(candidate.subject(), refusal.faults()))
                }
            }
        }
        self.cluster.tell(Event::Done(&report.changes[start..]));
        written
    }

    /// `None` if the object stays as it is after all.
    async fn one(&self, step: &Step) -> Result<Option<Change>, Refusal> {
        let (cluster, at) = (self.cluster, step.candidate.address());
        let mut candidate = step.candidate.clone();
        let mut attempts = 0;
        let result = loop {
            let verdict = {
                let pruning = self.pruning.borrow();
                self.judge
                    .verdict(&candidate, &pruning.family, &pruning.going)
            };
            let (written, change, along) = match verdict {
                Verdict::Delete(change, along) if is_within(&change, &step.change) => {
                    (cluster.delete(&at, &candidate.object).await, change, along)
                }
                Verdict::Release(change) => (
                    release(cluster, &candidate, &self.judge.managers).await,
                    change,
                    Vec::new(),
                ),
                Verdict::Delete(..) => {
                    let reason =
                        "it, or what would be deleted with it, has changed since ekn checked it";
                    break self.keep(&candidate, reason);
                }
                verdict => {
                    self.pruning.borrow_mut().add(candidate, verdict);
                    break Ok(None);
                }
            };
            attempts += 1;
            let done = |change| {
                self.pruning.borrow_mut().along.extend(along);
                Ok(Some(change))
            };
            match written {
                Ok(()) => break done(change),
                Err(refusal) if refusal.status == Some(404) => break Ok(None),
                Err(refusal) if refusal.status != Some(409) || attempts == ATTEMPTS => {
                    break Err(refusal);
                }
                Err(_) => {}
            }
            let is_deletion = change.outcome.is_a_deletion();
            match cluster.read(&at, census::detail(&at.resource)).await {
                Ok(Some(live)) if live.uid() != candidate.uid() => {
                    self.pruning.borrow_mut().family.insert(Member::of(&live));
                    break self.keep(&candidate, "another object has taken its name meanwhile");
                }
                // A Namespace that is already being emptied refuses a second deletion.
                Ok(Some(live)) if !live.is_terminating() => {
                    self.pruning.borrow_mut().family.insert(Member::of(&live));
                    candidate.object = live;
                }
                Ok(_) if is_deletion => break done(change),
                other => break other.map(|_| None),
            }
        };
        cluster.tell(Event::Step);
        result
    }

    fn keep(&self, candidate: &Candidate, reason: &str) -> Result<Option<Change>, Refusal> {
        self.pruning
            .borrow_mut()
            .kept
            .push(candidate.kept(reason.to_owned()));
        Ok(None)
    }
}

/// Whether a deletion does no more than the one that was planned, and perhaps confirmed.
fn is_within(change: &Change, planned: &Change) -> bool {
    planned.outcome.is_a_deletion()
        && (change.reason.is_none() || planned.reason.is_some())
        && (change.takes_along.iter()).all(|name| planned.takes_along.contains(name))
}

fn has_an_operators_finalizer(candidate: &Candidate) -> bool {
    (candidate.object.finalizers()).any(|name| !BUILT_IN_FINALIZERS.contains(&name))
}

/// Waits for the finalizers of operators, which a later barrier may delete.
async fn finalized(cluster: &Cluster, deleted: Vec<&Candidate>) -> Vec<ObjectError> {
    let count = problem::objects(deleted.len());
    let note = format!("waiting for the finalizers of {count}");
    cluster.tell(Event::Note(&note));
    let start = Instant::now();
    let waits = deleted.iter().map(async |candidate| {
        let left = cluster.timeout.saturating_sub(start.elapsed());
        let gone = poll::until_gone(cluster, &candidate.address(), &candidate.object, left).await;
        Some(ObjectError::because(candidate.subject(), &gone.err()?))
    });
    let waits = stream::iter(waits).buffered(cluster.concurrency);
    waits.filter_map(std::future::ready).collect().await
}
