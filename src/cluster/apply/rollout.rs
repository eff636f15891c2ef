//! The real run: sends each barrier as soon as its gates allow, and waits at the others meanwhile.

use std::collections::HashSet;
use std::rc::Rc;

use futures::stream::{FuturesUnordered, StreamExt};

use super::applied::{self, Applied};
use super::hooks::Rollout;
use super::run::{Options, Run};
use crate::bundle::Settings;
use crate::cluster::api::handle::Cluster;
use crate::cluster::live::wait::{Awaited, Waiter};
use crate::cluster::plan::Plan;
use crate::cluster::report::Event;
use crate::manifest::Object;
use crate::order::{self, Cause, Gate};
use crate::problem::ObjectError;

#[derive(Default)]
pub(crate) struct RolledOut {
    pub(crate) applied: Applied,
    /// What kept gates closed.
    pub(crate) unready: Vec<ObjectError>,
    /// The members that a gate has seen run to their end. Such a Job may be gone by now.
    pub(crate) finished: HashSet<usize>,
}

/// A failed hook, and whatever else keeps a gate closed, stops only what it holds. Any other object
/// that cannot be applied ends the run with its barrier.
pub(crate) async fn roll_out(
    cluster: &Cluster,
    settings: &Settings,
    plan: &Plan,
    options: &Options<'_>,
    waiter: &Waiter<'_>,
    rollouts: &[Rollout],
) -> RolledOut {
    cluster.tell(Event::Stage("applying", plan.objects().count()));
    let mut notes = Notes {
        cluster,
        unwritten: rollouts.iter().collect(),
        written: Vec::new(),
    };
    notes.write(plan).await;
    let mut run = Run::new(cluster, settings, plan, options);
    run.read_ahead(plan).await;
    // Barriers overlap: an Ingress that a webhook turns away must not hold up the hook that mends it.
    let mut run = Rc::new(run);
    let mut schedule = plan.order.schedule();
    let (mut sending, mut waiting) = (FuturesUnordered::new(), FuturesUnordered::new());
    let mut result = RolledOut::default();
    let mut unfinished: HashSet<usize> =
        (rollouts.iter().flat_map(|r| &r.members).copied()).collect();
    let mut closed = HashSet::new();
    let mut is_ending = false;
    loop {
        while !is_ending && let Some((turn, members)) = schedule.take() {
            let run = Rc::clone(&run);
            sending.push(async move { (turn, applied::send(&run, plan, &members).await) });
        }
        for gate in schedule.reached() {
            closed.insert(gate);
            waiting.push(async move { (gate, pass(waiter, plan, &plan.order.gates[gate]).await) });
        }
        tokio::select! {
            Some((turn, results)) = sending.next() => {
                let mut sent = Vec::new();
                for (member, attempted) in &results {
                    match attempted {
                        Ok(change) => {
                            if !plan.skipped.contains_key(member) {
                                waiter.note(change);
                            }
                            unfinished.remove(member);
                            sent.push(*member);
                        }
                        Err(_) => is_ending |= !plan.is_gating_hook(*member),
                    }
                }
                result.applied.record(Rc::make_mut(&mut run), plan, results);
                if sent.iter().any(|&member| order::is_home(plan.member(member).object())) {
                    notes.write(plan).await;
                }
                schedule.finish(turn, sent.into_iter());
            }
            Some((gate, unready)) = waiting.next(), if !is_ending => {
                run.ahead.forget_the_living();
                if unready.is_empty() {
                    closed.remove(&gate);
                    schedule.open(gate);
                    let ready = plan.order.gates[gate].ready.iter();
                    let is_run = |member: &&usize| order::is_run(plan.member(**member).object());
                    result.finished.extend(ready.filter(is_run));
                }
                for error in unready {
                    if result.unready.iter().all(|known| known.subject != error.subject) {
                        result.unready.push(error);
                    }
                }
            }
            else => break,
        }
    }
    let closed = closed.iter().map(|&gate| &plan.order.gates[gate]);
    let of_hooks = closed.filter(|gate| matches!(gate.cause, Cause::Hook(_)));
    unfinished.extend(of_hooks.flat_map(|gate| &gate.ready));
    notes.remove(&unfinished).await;
    result
}

async fn pass(waiter: &Waiter<'_>, plan: &Plan, gate: &Gate) -> Vec<ObjectError> {
    let unit = (gate.holds.first()).and_then(|&held| plan.member(held).item.unit.as_deref());
    let declared = gate
        .ready
        .iter()
        .map(|&m| Awaited::declared(plan.member(m)));
    let foreign = (gate.foreign.iter()).map(|each| Awaited::named(&each.identity(), unit));
    waiter
        .until_ready(&Vec::from_iter(declared.chain(foreign)))
        .await
}

/// The notes of what this run owes, from before its first write until each release is done.
struct Notes<'a> {
    cluster: &'a Cluster,
    unwritten: Vec<&'a Rollout>,
    /// Each with its note as it was stored.
    written: Vec<(&'a Rollout, Object)>,
}

impl Notes<'_> {
    /// One whose Namespace the plan has yet to create is left for a later call.
    async fn write(&mut self, plan: &Plan) {
        let is_coming = |name: &str| {
            (plan.objects()).any(|d| (d.object().kind(), d.object().name()) == ("Namespace", name))
        };
        for rollout in std::mem::take(&mut self.unwritten) {
            match rollout.note.write(self.cluster, rollout.events).await {
                Ok(stored) => self.written.push((rollout, stored)),
                Err(refusal) if refusal.missing_namespace().is_some_and(is_coming) => {
                    self.unwritten.push(rollout);
                }
                Err(refusal) => self.cluster.tell(Event::Warning(&format!(
                    "if this run is cut short, the next may skip hooks of {}\n  \
                     ekn cannot save which hooks have yet to run: {refusal}\n  \
                     Set ekn.stateNamespace to a namespace in which you may write ConfigMaps.",
                    rollout.note.release
                ))),
            }
        }
    }

    async fn remove(self, unfinished: &HashSet<usize>) {
        for (rollout, stored) in self.written {
            if !rollout.members.iter().any(|m| unfinished.contains(m))
                && let Err(refusal) = rollout.note.settle(self.cluster, &stored).await
            {
                self.cluster.tell(Event::Warning(&format!(
                    "the hooks of {} have run, but ekn cannot save that, so the next apply may treat them as not yet run: {refusal}",
                    rollout.note.release
                )));
            }
        }
    }
}
