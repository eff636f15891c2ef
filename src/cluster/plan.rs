//! Decides what is sent, as whom and in what order. Every verb that applies or predicts uses this
//! one plan, and nothing here touches a server.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, bail};
use serde_json::Value;

use super::discovery::{DEFAULT_NAMESPACE, Discovery};
use super::report::{self, Failure, Fault, Subject};
use super::{crd, labels, quirks};
use crate::bundle::{Bundle, Class, Item, Origin, Settings};
use crate::manifest::{Identity, Object};

/// An object as it is sent.
#[derive(Clone)]
pub(crate) struct Desired {
    pub(crate) item: Item,
    pub(super) manager: String,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// Each begins when the one before has ended.
    pub(crate) barriers: Vec<Vec<Desired>>,
    /// Objects that cannot be sent at all.
    pub(crate) refused: Vec<Failure>,
    pub(crate) warnings: Vec<String>,
    /// Namespaced objects that name no namespace.
    pub(super) defaulted: Vec<String>,
}

/// The items of a whole apply, or those of some units and of their dependencies.
pub(crate) struct Selection {
    /// In the order of applying. Empty for a whole apply.
    units: Vec<String>,
}

/// Knows which kinds have a namespace: the cluster's, and those of CRDs that it does not have yet.
pub(super) struct Scopes<'a> {
    discovery: &'a Discovery,
    declared: HashMap<(String, String), bool>,
}

impl Selection {
    pub(crate) fn new(settings: &Settings, targets: &[String]) -> Result<Self> {
        let units = settings.with_dependencies(targets, Class::Kubernetes)?;
        Ok(Self { units })
    }

    pub(super) fn units_or_whole(&self) -> Vec<Option<&str>> {
        match self.units.as_slice() {
            [] => vec![None],
            units => units.iter().map(|name| Some(name.as_str())).collect(),
        }
    }

    pub(crate) fn includes(&self, item: &Item) -> bool {
        self.group_of(item).is_some()
    }

    fn group_of(&self, item: &Item) -> Option<usize> {
        if self.units.is_empty() {
            return (item.origin != Origin::Nested).then_some(0);
        }
        let unit = item.unit.as_ref()?;
        self.units.iter().position(|name| name == unit)
    }

    pub(crate) fn items(&self, bundle: &Bundle) -> Vec<Item> {
        let chosen = bundle.items.iter().filter(|item| self.includes(item));
        chosen.cloned().collect()
    }

    /// One group for each unit, or one in all.
    pub(crate) fn groups(&self, items: Vec<Item>) -> Vec<Vec<Item>> {
        let mut groups = vec![Vec::new(); self.units.len().max(1)];
        for item in items {
            groups[self.group_of(&item).unwrap_or_default()].push(item);
        }
        groups
    }
}

impl<'a> Scopes<'a> {
    pub(super) fn new<'i>(discovery: &'a Discovery, items: impl Iterator<Item = &'i Item>) -> Self {
        let definitions = items.filter_map(|item| crd::Definition::of(&item.object));
        let declared = definitions.map(|d| ((d.group.into(), d.kind.into()), d.namespaced));
        let declared = declared.collect();
        Self {
            discovery,
            declared,
        }
    }

    /// `identity` as the server has it. A kind that nobody knows keeps what was written.
    pub(super) fn correct(&self, mut identity: Identity) -> Identity {
        let served = self.discovery.versions(&identity.group, &identity.kind);
        let namespaced = served.first().map(|r| r.namespaced).or_else(|| {
            let key = (identity.group.clone(), identity.kind.clone());
            self.declared.get(&key).copied()
        });
        match namespaced {
            Some(false) => identity.namespace = None,
            Some(true) if identity.namespace.is_none() => {
                identity.namespace = Some(DEFAULT_NAMESPACE.to_owned());
            }
            _ => {}
        }
        identity
    }
}

/// A priority, and whether the barrier follows the other one of that priority.
pub(super) type Rank = (i64, bool);

/// The barrier of a kind. A custom kind may share its name, and so its priority, with a built-in
/// one that comes before CRDs; it must still follow its own CRD.
pub(super) fn rank(settings: &Settings, kind: &str, with_its_crd: bool) -> Rank {
    let (own, of_crds) = (settings.priority(kind), settings.priority(crd::KIND));
    match with_its_crd && own <= of_crds {
        true => (of_crds, true),
        false => (own, false),
    }
}

impl Plan {
    /// Orders resolved items: group by group, and by priority within each.
    pub(super) fn new(settings: &Settings, groups: Vec<Vec<Item>>, discovery: &Discovery) -> Self {
        let scopes = Scopes::new(discovery, groups.iter().flatten());
        let mut plan = Self::default();
        let mut placed: Vec<((usize, Rank), Desired)> = Vec::new();
        // Each identity's place, and the last group that declared it.
        let mut seen: HashMap<Identity, (usize, usize)> = HashMap::new();
        for (group, items) in groups.into_iter().enumerate() {
            let defined: HashSet<(String, String)> = (items.iter())
                .filter_map(|item| crd::Definition::of(&item.object))
                .map(|definition| (definition.group.into(), definition.kind.into()))
                .collect();
            for item in items {
                if let Some(fault) = quirks::unaddressable(&item.object) {
                    plan.refuse(&item, fault);
                    continue;
                }
                let identity = scopes.correct(item.object.identity());
                if identity.namespace.is_some() && item.object.namespace().is_none() {
                    plan.defaulted.push(item.describe());
                }
                let desired = Desired::new(settings, item, identity.namespace.as_deref());
                let with_its_crd =
                    defined.contains(&(identity.group.clone(), identity.kind.clone()));
                let rank = rank(settings, &identity.kind, with_its_crd);
                match seen.entry(identity) {
                    Entry::Vacant(slot) => {
                        slot.insert((placed.len(), group));
                        placed.push(((group, rank), desired));
                    }
                    Entry::Occupied(mut slot) => {
                        let (index, last_group) = slot.insert((slot.get().0, group));
                        plan.declare_again(&mut placed[index].1, desired, last_group == group);
                    }
                }
            }
        }
        let mut barriers: BTreeMap<_, Vec<Desired>> = BTreeMap::new();
        for (key, desired) in placed {
            barriers.entry(key).or_default().push(desired);
        }
        plan.barriers = barriers.into_values().collect();
        plan.warnings.extend(fought_replicas(&plan));
        plan
    }

    fn refuse(&mut self, item: &Item, fault: Fault) {
        let failure = Failure::new(Subject::of_item(item), vec![fault]);
        self.refused.push(failure);
    }

    /// Two units may share an object. Sending both versions would change it twice in every run, so
    /// the later is sent, as early as the earlier needs it.
    fn declare_again(&mut self, earlier: &mut Desired, later: Desired, in_one_group: bool) {
        if !in_one_group {
            *earlier = later;
        } else if earlier.item.object != later.item.object {
            let message = format!(
                "to the server this is the same object as {}",
                earlier.item.describe()
            );
            self.refuse(&later.item, Fault::whole(&message));
        }
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = &Desired> {
        self.barriers.iter().flatten()
    }

    /// Fails, before anything is written, if an object cannot be sent.
    pub(super) fn check(&self) -> Result<()> {
        if !self.refused.is_empty() {
            let headline = format!("{} cannot be applied", report::objects(self.refused.len()));
            bail!(report::listed(&headline, &self.refused));
        }
        Ok(())
    }
}

impl Desired {
    fn new(settings: &Settings, mut item: Item, namespace: Option<&str>) -> Self {
        let metadata = item.object.metadata_mut();
        match namespace {
            Some(namespace) => metadata.insert("namespace".to_owned(), namespace.into()),
            None => metadata.shift_remove("namespace"),
        };
        quirks::prepare(&mut item.object);
        labels::stamp(settings, &mut item);
        let manager = settings.field_manager(item.unit.as_deref()).to_owned();
        Self { item, manager }
    }

    pub(crate) fn object(&self) -> &Object {
        &self.item.object
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject::of_item(&self.item)
    }
}

/// A warning for each workload that sets `replicas` although an autoscaler does.
fn fought_replicas(plan: &Plan) -> Vec<String> {
    let mut scaled = HashMap::new();
    for scaler in plan.objects().map(Desired::object) {
        if scaler.kind() == "HorizontalPodAutoscaler"
            && let Some(target) = scaler.0.get("spec").map(|spec| &spec["scaleTargetRef"])
            && let (Some(kind), Some(name)) = (target["kind"].as_str(), target["name"].as_str())
        {
            scaled.insert((scaler.namespace(), kind, name), scaler.name());
        }
    }
    let warning = |desired: &Desired| {
        let object = desired.object();
        let scaler = scaled.get(&(object.namespace(), object.kind(), object.name()))?;
        object
            .0
            .get("spec")?
            .get("replicas")
            .filter(|n| **n != Value::Null)?;
        Some(format!(
            "{}\n  spec.replicas: each apply undoes the HorizontalPodAutoscaler \"{scaler}\"; leave the field out",
            desired.item.describe()
        ))
    };
    plan.objects().filter_map(warning).collect()
}
