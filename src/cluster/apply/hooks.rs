//! Looks at each release that has hooks, to learn which of them this run is to run. It writes nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use futures::stream::{self, StreamExt, TryStreamExt};

use super::run::{Attempted, Mode, Options, Run};
use crate::bundle::{Bundle, Item, Origin};
use crate::cluster::api::handle::{Cluster, Detail};
use crate::cluster::api::quirks;
use crate::cluster::live::health::{self, Health};
use crate::cluster::live::lookup;
use crate::cluster::live::owed::Note;
use crate::cluster::ownership::labels;
use crate::cluster::plan::events::{self, HookState, ReleaseState};
use crate::cluster::plan::{Desired, Plan};
use crate::cluster::report::{Change, Outcome};
use crate::manifest::Object;
use crate::order::{self, Events, Hook, Release, Role};
use crate::protection;

const PREDICT: Options = Options {
    mode: Mode::Predict,
    force: true,
    recreate: None,
    early_prune: None,
    note: None,
    excuse_unserved: true,
};

/// An install or an upgrade of a release that has hooks.
pub(crate) struct Rollout {
    pub(super) note: Note,
    pub(super) events: Events,
    /// The release's members of the plan.
    pub(super) members: Vec<usize>,
}

#[derive(Default)]
struct Contents<'a> {
    hooks: Vec<(usize, Hook)>,
    plain: Vec<usize>,
    /// Its ordinary objects in units that the run leaves out.
    elsewhere: Vec<&'a Object>,
}

/// A hook, as it was found.
struct Found {
    member: usize,
    hook: Hook,
    state: HookState,
    uid: Option<String>,
}

/// Gives each hook of `plan` its role. `unselected` are the items that the run leaves out.
pub(crate) async fn settle_hooks<'a>(
    cluster: &Cluster,
    bundle: &Bundle,
    plan: &mut Plan,
    unselected: impl Iterator<Item = &'a Item>,
) -> Result<Vec<Rollout>> {
    let settings = &bundle.settings;
    let mut releases = releases(plan);
    for item in unselected.filter(|item| Hook::of(settings, item).is_none()) {
        if let Some(contents) = Release::of(item).and_then(|r| releases.get_mut(&r)) {
            contents.elsewhere.push(&item.object);
        }
    }
    let look = Look {
        run: Run::new(cluster, settings, plan, &PREDICT),
        bundle,
        plan,
    };
    let looks = stream::iter(&releases).map(|(release, contents)| look.at(*release, contents));
    let found: Vec<_> = looks.buffered(cluster.concurrency).try_collect().await?;
    let mut rollouts = Vec::new();
    for (rollout, hooks) in found {
        for Found {
            member,
            hook,
            state,
            uid,
        } in hooks
        {
            match events::role(hook, state, rollout.events) {
                Role::Hook(phase) => {
                    let again = matches!(state, HookState::Failed | HookState::Differs);
                    plan.run_hook(member, phase, uid.filter(|_| again));
                }
                _ => plan.skip_hook(member, skipped(plan.member(member), state, rollout.events)),
            }
        }
        rollouts.extend((rollout.events != Events::default()).then_some(rollout));
    }
    Ok(rollouts)
}

fn releases(plan: &Plan) -> BTreeMap<Release<'_>, Contents<'_>> {
    let mut releases: BTreeMap<Release<'_>, Contents<'_>> = BTreeMap::new();
    for (member, desired) in plan.members() {
        if let Some((hook, release)) = desired.hook.zip(Release::of(&desired.item)) {
            releases
                .entry(release)
                .or_default()
                .hooks
                .push((member, hook));
        }
    }
    for (member, desired) in plan.members().filter(|(_, d)| d.hook.is_none()) {
        if let Some(contents) = Release::of(&desired.item).and_then(|r| releases.get_mut(&r)) {
            contents.plain.push(member);
        }
    }
    releases
}

/// A run that leaves the release alone gives no reason, and so prints no line.
fn skipped(desired: &Desired, state: HookState, events: Events) -> Change {
    let outcome = match state {
        HookState::Done => Outcome::Unchanged,
        _ => Outcome::Skipped,
    };
    let reason = match events {
        _ if outcome == Outcome::Unchanged => None,
        Events { install: true, .. } => Some("it is a hook for upgrades, and this is an install"),
        Events { upgrade: true, .. } => Some("it is a hook for installs, and this is an upgrade"),
        _ => None,
    };
    Change {
        reason: reason.map(str::to_owned),
        ..Change::new(desired.subject(), outcome)
    }
}

struct Look<'a> {
    run: Run<'a>,
    bundle: &'a Bundle,
    plan: &'a Plan,
}

impl Look<'_> {
    async fn at(
        &self,
        release: Release<'_>,
        contents: &Contents<'_>,
    ) -> Result<(Rollout, Vec<Found>)> {
        let cluster = self.run.cluster;
        let members = contents.hooks.iter().map(|&(member, _)| member);
        let unit = (members.clone().next()).and_then(|m| self.plan.member(m).item.unit.as_deref());
        let note = Note::new(&self.bundle.settings, unit, release.to_string());
        let (owed, state, hooks) = futures::try_join!(
            note.read(cluster),
            self.release_state(contents),
            self.hooks(&contents.hooks)
        )?;
        let facts = Vec::from_iter(hooks.iter().map(|found| (found.hook, found.state)));
        let rollout = Rollout {
            note,
            events: events::events(ReleaseState { owed, ..state }, &facts),
            members: members.chain(contents.plain.iter().copied()).collect(),
        };
        Ok((rollout, hooks))
    }

    async fn release_state(&self, contents: &Contents<'_>) -> Result<ReleaseState> {
        let plain: Vec<&Desired> = contents
            .plain
            .iter()
            .map(|&m| self.plan.member(m))
            .collect();
        let mut witnesses: Vec<&Object> = plain.iter().map(|desired| desired.object()).collect();
        witnesses.extend(&contents.elsewhere);
        // Without workloads the rest must tell, but for what outlasts a release.
        let outlasts = |object: &Object| {
            protection::is_protected_kind(object.group(), object.kind())
                || protection::against_pruning(object).is_some()
        };
        match witnesses.iter().any(|object| order::is_workload(object)) {
            true => witnesses.retain(|object| order::is_workload(object)),
            false => witnesses.retain(|object| !outlasts(object)),
        }
        let live = self.read(&witnesses, Detail::Metadata).await?;
        let there: HashSet<_> = live.iter().flatten().map(Object::identity).collect();
        let predicted = match there.is_empty() {
            true => Vec::new(),
            false => self.run.barrier(&plain).await,
        };
        let mut changed = plain.iter().zip(&predicted).filter(|(_, p)| is_a_change(p));
        Ok(ReleaseState {
            installed: !there.is_empty(),
            owed: Events::default(),
            changes: changed.clone().next().is_some(),
            changes_a_workload: changed.any(|(d, _)| there.contains(&d.object().identity())),
        })
    }

    async fn hooks(&self, hooks: &[(usize, Hook)]) -> Result<Vec<Found>> {
        let desired = |member: usize| self.plan.member(member);
        let objects = Vec::from_iter(hooks.iter().map(|&(member, _)| desired(member).object()));
        let live = self.read(&objects, Detail::Whole).await?;
        let compared = (hooks.iter().zip(&live))
            .filter(|&(&(m, _), live)| live.is_some() && !self.is_named_after_spec(desired(m)));
        let (members, compared): (Vec<usize>, Vec<&Desired>) =
            compared.map(|(&(m, _), _)| (m, desired(m))).unzip();
        let predicted = self.run.barrier(&compared).await;
        let predicted: HashMap<usize, Attempted> = members.into_iter().zip(predicted).collect();

        let mut jobs = HashMap::new();
        let mut found = Vec::new();
        for (&(member, hook), live) in hooks.iter().zip(live) {
            let object = desired(member).object();
            let differs = match order::is_run(object) {
                true => is_another_run,
                false => is_a_change,
            };
            let health = live.as_ref().filter(|_| order::is_run(object));
            let state = match health.and_then(health::of_workload) {
                None if live.is_none() => {
                    match self.has_forerunner(object, &objects, &mut jobs).await {
                        true => HookState::Succeeds,
                        false => HookState::Absent,
                    }
                }
                Some(Health::Failed(_)) => HookState::Failed,
                _ if predicted.get(&member).is_some_and(differs) => HookState::Differs,
                Some(Health::Pending(_)) => HookState::Running,
                _ => HookState::Done,
            };
            let uid = live.map(|live| live.uid().to_owned());
            found.push(Found {
                member,
                hook,
                state,
                uid,
            });
        }
        Ok(found)
    }

    /// Whether the name of this Job says all that counts about it: the modules have hashed the very
    /// spec that is sent.
    fn is_named_after_spec(&self, hook: &Desired) -> bool {
        let job = hook.object();
        let is_as_hashed = |item: &Item| {
            item.object.name() == job.name() && item.object.0.get("spec") == job.0.get("spec")
        };
        order::stem(job) != job.name()
            && hook.item.origin != Origin::Raw
            && self.bundle.items.iter().any(is_as_hashed)
    }

    /// Whether the Job of this hook for another spec is there. `jobs` keeps each namespace's list.
    async fn has_forerunner<'o>(
        &self,
        job: &'o Object,
        declared: &[&Object],
        jobs: &mut HashMap<Option<&'o str>, Vec<Object>>,
    ) -> bool {
        if order::stem(job) == job.name() {
            return false;
        }
        let (cluster, namespace) = (self.run.cluster, job.namespace());
        let discovery = cluster.discovery();
        if !jobs.contains_key(&namespace)
            && let Some(kind) = discovery.find(job.api_version(), job.kind())
        {
            let environment = job.label(labels::ENVIRONMENT).unwrap_or_default();
            let ours = format!("{}={environment}", labels::ENVIRONMENT);
            // Whoever may not list Jobs runs the hook with the next change of its release.
            let listed = cluster.list(kind, namespace, &ours, Detail::Metadata).await;
            jobs.insert(namespace, listed.unwrap_or_default());
        }
        let is_forerunner = |live: &Object| {
            order::is_same_hook(live, job) && declared.iter().all(|d| d.name() != live.name())
        };
        jobs.get(&namespace)
            .into_iter()
            .flatten()
            .any(is_forerunner)
    }

    /// Whoever applied them: a release that is taken over from Helm is installed.
    async fn read(&self, objects: &[&Object], detail: Detail) -> Result<Vec<Option<Object>>> {
        let discovery = self.run.cluster.discovery();
        let place = |object: &&Object| {
            let kind = discovery.versions(object.group(), object.kind()).first()?;
            Some(kind.address_of(object))
        };
        let places: Vec<_> = objects.iter().map(place).collect();
        let wanted: Vec<_> = places.iter().flatten().collect();
        let mut found = lookup::anyones(self.run.cluster, &wanted, objects, detail)
            .await
            .into_iter();
        let one = |(object, place): (&&Object, &Option<_>)| {
            let live = place
                .as_ref()
                .and_then(|_| found.next())
                .unwrap_or(Ok(None));
            let live = live.with_context(|| {
                format!(
                    "cannot read {}, to tell which hooks are to run",
                    object.identity()
                )
            })?;
            Ok(live.filter(|live| !live.is_terminating()))
        };
        objects.iter().zip(&places).map(one).collect()
    }
}

/// Whether an apply would do anything but leave the object as it is. Whoever may not ask for its
/// dry run may not change it either.
fn is_a_change(predicted: &Attempted) -> bool {
    match predicted {
        Ok(change) => change.outcome != Outcome::Unchanged,
        Err(error) => !error.faults.iter().any(quirks::is_about_permission),
    }
}

/// Whether a Job or Pod would run something else. A new label is no reason to run it twice, and nor
/// is a dry run that failed for a cause of its own.
fn is_another_run(predicted: &Attempted) -> bool {
    match predicted {
        Ok(Change {
            sides: (Some(live), Some(new)),
            ..
        }) => live.kind() == "Pod" && live.0.get("spec") != new.0.get("spec"),
        Ok(_) => false,
        Err(error) => error.faults.iter().any(quirks::is_about_immutability),
    }
}
