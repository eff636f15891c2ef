//! What one run of the apply engine was asked for, and what it has done so far.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::ahead::ReadAhead;
use crate::bundle::Settings;
use crate::cluster::api::crd::Definition;
use crate::cluster::api::handle::Cluster;
use crate::cluster::api::quirks::{self, Scaled};
use crate::cluster::live::census::Census;
use crate::cluster::ownership::added::Note;
use crate::cluster::ownership::declared::Declared;
use crate::cluster::ownership::managers::Managers;
use crate::cluster::plan::{Desired, Plan};
use crate::cluster::report::{Change, Outcome};
use crate::manifest::{Identity, Object};
use crate::problem::ObjectError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Writes, and ends with the first barrier that has a failure.
    Apply,
    /// Writes nothing, and keeps both versions of whatever would change.
    Predict,
    /// Writes to a server that is known to be empty, and goes on past failures to find them all.
    Prove,
    /// Writes to a throwaway server as [`Self::Apply`] would, but goes on past failures.
    Rehearse,
}

impl Mode {
    /// Such a server gets stand-ins for secrets, and runs no workload.
    pub(super) fn is_for_a_throwaway_server(self) -> bool {
        matches!(self, Self::Prove | Self::Rehearse)
    }
}

pub(crate) trait EarlyPrune {
    /// Prunes `objects` at once, or says why a prune would not.
    fn prune<'a>(&'a self, objects: &'a [Object]) -> LocalBoxFuture<'a, Result<(), String>>;
}

/// Leave to delete an object and make it again.
pub(crate) struct Recreate {
    /// By `--allow-recreate`. Without it, only a hook that is to run again.
    pub(crate) any_object: bool,
    /// What must not go with its owner.
    pub(crate) declared: Declared,
}

pub(crate) struct Options<'a> {
    pub(crate) mode: Mode,
    /// Take fields from foreign managers.
    pub(crate) force: bool,
    pub(crate) recreate: Option<Recreate>,
    /// With `--allow-recreate` and `--prune`, for what holds a port or an address that is needed.
    pub(crate) early_prune: Option<&'a dyn EarlyPrune>,
    /// For each object that is created, or becomes ours.
    pub(crate) note: Option<Note>,
    /// Predict a creation for a kind that the server lacks, where an apply would fail.
    pub(crate) excuse_unserved: bool,
}

#[derive(Clone)]
pub(super) struct Run<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) options: &'a Options<'a>,
    pub(super) settings: &'a Settings,
    /// What the plan's autoscalers scale.
    pub(super) scaled: Rc<HashSet<Scaled>>,
    pub(super) managers: Managers<'a>,
    pub(super) ahead: Rc<ReadAhead>,
    /// What earlier barriers made, or would have.
    pub(super) created: HashSet<Identity>,
    /// By group and kind, the CRDs that they made or changed.
    pub(super) redefined: HashMap<(&'a str, &'a str), (Outcome, Definition<'a>)>,
    /// By namespace, what objects that are to be recreated could take along, and when that was read.
    pub(super) censuses: Rc<Mutex<HashMap<Option<String>, Dated>>>,
}

type Dated = (Instant, Rc<Census>);

pub(super) type Attempted = Result<Change, Box<ObjectError>>;

impl<'a> Run<'a> {
    pub(super) fn new(
        cluster: &'a Cluster,
        settings: &'a Settings,
        plan: &Plan,
        options: &'a Options<'a>,
    ) -> Self {
        Self {
            ahead: Rc::default(),
            cluster,
            options,
            settings,
            scaled: Rc::new(
                plan.objects()
                    .filter_map(|d| quirks::scaled_by(d.object()))
                    .collect(),
            ),
            managers: Managers::of(settings),
            created: HashSet::new(),
            redefined: HashMap::new(),
            censuses: Rc::default(),
        }
    }

    /// For a run that goes on to send all of `plan`.
    pub(super) async fn read_ahead(&mut self, plan: &Plan) {
        if !self.options.mode.is_for_a_throwaway_server() {
            self.ahead = Rc::new(ReadAhead::of(self.cluster, plan).await);
        }
    }

    pub(super) fn remember(&mut self, desired: &'a Desired, outcome: Outcome) {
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
    pub(super) fn is_withdrawn(&self, object: &Object) -> bool {
        let redefined = self.redefined.get(&(object.group(), object.kind()));
        redefined.is_some_and(|(_, crd)| crd.api_versions().all(|v| v != object.api_version()))
    }

    /// What this run did to the CRD of `object`'s kind.
    pub(super) fn crd_outcome(&self, object: &Object) -> Option<Outcome> {
        Some(self.redefined.get(&(object.group(), object.kind()))?.0)
    }

    /// `Namespace` or `CRD`, if this run is what creates that for `object`.
    pub(super) fn new_home(&self, object: &Object) -> Option<&'static str> {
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
