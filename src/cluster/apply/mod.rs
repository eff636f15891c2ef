//! The apply engine: takes a plan through its barriers, for real, as a prediction or as a proof.

mod adopt;
mod marks;
mod object;
mod predict;
mod recreate;
mod rivals;

use std::collections::{BTreeSet, HashMap, HashSet};

use futures::stream::{self, StreamExt};
use tokio::sync::OnceCell;

use super::crd::{self, Definition};
use super::discovery::{Address, Discovery};
use super::handle::Cluster;
use super::owners::Owners;
use super::plan::{Desired, Plan};
use super::report::{Change, Event, Failure, Lack, Outcome};
use super::survey;
use crate::bundle::Settings;
use crate::manifest::{Identity, Object};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Writes, and ends with the first barrier that has a failure.
    Apply,
    /// Writes nothing, and keeps both versions of whatever would change.
    Predict,
    /// Writes to a server that is known to be empty, and goes on past failures to find them all.
    Prove,
}

pub(crate) struct Options {
    pub(crate) mode: Mode,
    /// Take fields from foreign managers.
    pub(crate) force: bool,
    /// With `--allow-recreate`, all that is declared, which must not go with its owner.
    pub(crate) recreate: Option<Vec<Identity>>,
    /// Predict a creation for a kind that the server lacks, where an apply would fail.
    pub(crate) excuse_unserved: bool,
}

#[derive(Default)]
pub(crate) struct Applied {
    pub(crate) changes: Vec<Change>,
    pub(crate) failures: Vec<Failure>,
}

struct Run<'a> {
    cluster: &'a Cluster,
    options: &'a Options,
    /// The configuration's own field managers.
    ours: BTreeSet<&'a str>,
    /// What earlier barriers made, or would have.
    created: HashSet<Identity>,
    /// By group and kind, the CRDs that they made or changed.
    redefined: HashMap<(&'a str, &'a str), (Outcome, Definition<'a>)>,
    /// Read when the first object is to be recreated.
    owners: OnceCell<Owners>,
}

/// `ekn`, and every field manager that the configuration names.
pub(super) fn own_managers(settings: &Settings) -> BTreeSet<&str> {
    let units = settings.units.values();
    let of_units = units.filter_map(|unit| unit.field_manager.as_deref());
    (of_units.chain(["ekn", &settings.deployment.field_manager])).collect()
}

pub(crate) async fn run(
    cluster: &Cluster,
    settings: &Settings,
    plan: &Plan,
    options: &Options,
) -> Applied {
    // A unit may borrow the engine's name, but the engine's work on other objects is not ours.
    let mut ours = own_managers(settings);
    ours.retain(|name| {
        !settings
            .deployment
            .engine_managers
            .iter()
            .any(|engine| engine == name)
    });
    let mut run = Run {
        cluster,
        options,
        ours,
        created: HashSet::new(),
        redefined: HashMap::new(),
        owners: OnceCell::new(),
    };
    let stage = match options.mode {
        Mode::Apply => "applying",
        Mode::Predict => "comparing",
        Mode::Prove => "validating",
    };
    cluster.tell(Event::Stage(stage, plan.objects().count()));
    let mut applied = Applied::default();
    for barrier in &plan.barriers {
        let mut done = Vec::new();
        for (desired, result) in barrier.iter().zip(run.barrier(barrier).await) {
            match result {
                Ok(change) => done.push((desired, change)),
                Err(failure) => applied.failures.push(*failure),
            }
        }
        if options.mode != Mode::Predict {
            let late = crd::establish(cluster, done.iter().map(|(d, _)| *d).collect()).await;
            done.retain(|(_, change)| late.iter().all(|l| l.subject != change.subject));
            applied.failures.extend(late);
        }
        let start = applied.changes.len();
        for (desired, change) in done {
            run.remember(desired, change.outcome);
            applied.changes.push(change);
        }
        cluster.tell(Event::Done(&applied.changes[start..]));
        if options.mode == Mode::Apply && !applied.failures.is_empty() {
            break;
        }
    }
    applied
}

type Attempted = Result<Change, Box<Failure>>;

impl<'a> Run<'a> {
    /// One result for each object, in order.
    async fn barrier(&self, barrier: &[Desired]) -> Vec<Attempted> {
        let places = self.locate(barrier).await;
        // A throwaway server holds nothing worth reading, and what this run has only just made
        // room for cannot be there yet.
        let may_exist = |index: &usize| {
            self.options.mode != Mode::Prove && self.new_home(barrier[*index].object()).is_none()
        };
        let (indices, wanted): (Vec<usize>, Vec<_>) = (0..barrier.len())
            .filter(may_exist)
            .filter_map(|index| Some((index, places[index].as_ref()?)))
            .unzip();
        let found = survey::read(self.cluster, &wanted).await;
        let mut found: HashMap<usize, _> = indices.into_iter().zip(found).collect();

        let attempts = barrier.iter().zip(&places).enumerate();
        let attempts = attempts.map(|(index, (desired, place))| {
            // The apply itself says what is wrong, if the object cannot be read.
            let live = found.remove(&index).and_then(Result::ok).flatten();
            async move {
                let result = match place {
                    _ if self.is_withdrawn(desired.object()) => {
                        let message = "its CRD, as declared, does not serve this version";
                        Err(Box::new(Failure::because(desired.subject(), message)))
                    }
                    Some(at) => object::apply(self, desired, at, live).await,
                    None => self.unserved(desired).await,
                };
                self.cluster.tell(Event::Step);
                (index, result)
            }
        });
        let attempts = stream::iter(attempts).buffer_unordered(self.cluster.concurrency);
        let mut results: Vec<(usize, Attempted)> = attempts.collect().await;
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    async fn locate(&self, barrier: &[Desired]) -> Vec<Option<Address>> {
        let locate = |discovery: &Discovery| -> Vec<Option<Address>> {
            let objects = barrier.iter().map(Desired::object);
            let place = |o| {
                Some(
                    discovery
                        .find(Object::api_version(o), o.kind())?
                        .address_of(o),
                )
            };
            objects.map(place).collect()
        };
        let places = locate(&self.cluster.discovery());
        // An operator from an earlier barrier may have added kinds of its own.
        if self.options.mode == Mode::Apply
            && places.iter().any(Option::is_none)
            && self.cluster.rediscover().await.is_ok()
        {
            return locate(&self.cluster.discovery());
        }
        places
    }

    async fn unserved(&self, desired: &Desired) -> Attempted {
        if let Some(change) = predict::with_coming_kind(self, desired).await {
            return Ok(change);
        }
        let (object, discovery) = (desired.object(), self.cluster.discovery());
        let (version, kind) = (object.api_version(), object.kind());
        let mut others: Vec<&str> = (discovery.kinds())
            .filter(|resource| resource.kind == kind)
            .flat_map(|resource| discovery.versions(resource.group(), kind))
            .map(|resource| resource.api_version.as_str())
            .collect();
        others.sort_unstable();
        let message = if discovery.stale.iter().any(|stale| stale == version) {
            format!("the APIService for {version} is not answering")
        } else if others.is_empty() {
            format!("the server has no kind {kind} in {version}")
        } else {
            format!(
                "the server has no kind {kind} in {version}, but has it in {}",
                others.join(", ")
            )
        };
        if self.options.excuse_unserved {
            return Ok(predict::unchecked(desired, None, &message));
        }
        let mut failure = Failure::because(desired.subject(), &message);
        failure.lacks = Some(Lack::Kind);
        Err(Box::new(failure))
    }

    fn remember(&mut self, desired: &'a Desired, outcome: Outcome) {
        if outcome == Outcome::Created {
            self.created.insert(desired.object().identity());
        }
        if let Some(definition) = Definition::of(desired.object())
            && outcome != Outcome::Unchanged
        {
            let key = (definition.group, definition.kind);
            self.redefined.insert(key, (outcome, definition));
        }
    }

    /// Discovery would go on listing the version, in a dry run for ever.
    fn is_withdrawn(&self, object: &Object) -> bool {
        let redefined = self.redefined.get(&(object.group(), object.kind()));
        redefined.is_some_and(|(_, crd)| crd.api_versions().all(|v| v != object.api_version()))
    }

    /// What this run did to the CRD of `object`'s kind.
    fn crd_outcome(&self, object: &Object) -> Option<Outcome> {
        Some(self.redefined.get(&(object.group(), object.kind()))?.0)
    }

    /// `Namespace` or `CRD`, if this run is what creates that for `object`.
    fn new_home(&self, object: &Object) -> Option<&'static str> {
        if self.crd_outcome(object) == Some(Outcome::Created) {
            return Some("CRD");
        }
        let namespace = Identity {
            namespace: None,
            kind: "Namespace".to_owned(),
            group: String::new(),
            name: object.namespace()?.to_owned(),
        };
        self.created.contains(&namespace).then_some("Namespace")
    }
}
