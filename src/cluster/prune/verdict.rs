//! Whether one object within a prune's scope may be deleted. Nothing here touches a server.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::{Request, Scope};
use crate::bundle::{Bundle, Item};
use crate::cluster::discovery::Discovery;
use crate::cluster::plan::{Plan, Scopes, Selection};
use crate::cluster::{apply, crd, fields, labels, poll};
use crate::manifest::{Identity, Object};
use crate::substitute::{self, IdentityPattern};

/// It manages the Endpoints of our Services, labels and all. Whatever the configuration says, it
/// never counts as having delivered anything.
const CONTROLLER_MANAGER: &str = "kube-controller-manager";

/// The server refuses to delete these.
const IMMORTAL_NAMESPACES: &[&str] = &["default", "kube-public", "kube-system"];

const OPT_OUTS: &[(&str, &str)] = &[
    ("ekn.dev/prune", "disabled"),
    ("helm.sh/resource-policy", "keep"),
];

/// Every object of the configuration, in whatever unit, and whether or not this run applies it.
pub(in crate::cluster) struct Declared {
    /// Each with its unit.
    exact: BTreeMap<Identity, Option<String>>,
    /// Names that hold a variable, in units that this run did not resolve.
    patterns: Vec<(IdentityPattern, Option<String>)>,
    /// By a volume's name, the claim that asks for it and may not be bound yet.
    pub(super) claims: HashMap<String, Identity>,
}

pub(super) enum Verdict {
    /// This run applied it.
    Desired,
    Keep(String),
    /// Nothing speaks against deleting it, but for what that would take along.
    Stale,
}

pub(super) struct Guards<'a> {
    declared: &'a Declared,
    applied_uids: HashSet<&'a str>,
    applied: HashSet<Identity>,
    delivery_managers: BTreeSet<&'a str>,
    prune_protected: bool,
}

impl Declared {
    pub(in crate::cluster) fn new(
        bundle: &Bundle,
        selection: &Selection,
        plan: &Plan,
        discovery: &Discovery,
    ) -> Self {
        let scopes = Scopes::new(discovery, bundle.items.iter());
        let resolved = plan.objects().map(|desired| &desired.item);
        let exact = |item: &Item| (scopes.correct(item.object.identity()), item.unit.clone());
        let pattern = |item: &Item| {
            let pattern = substitute::identity_pattern(&bundle.settings, item)?;
            Some((pattern, item.unit.clone()))
        };
        let others = bundle.items.iter().filter(|item| !selection.includes(item));
        let claim = |item: &Item| {
            let volume = item.object.0.get("spec")?["volumeName"].as_str()?;
            (item.object.kind() == "PersistentVolumeClaim")
                .then(|| (volume.to_owned(), item.object.identity()))
        };
        Self {
            claims: bundle
                .items
                .iter()
                .chain(plan.objects().map(|d| &d.item))
                .filter_map(claim)
                .collect(),
            exact: bundle.items.iter().chain(resolved).map(exact).collect(),
            patterns: others.filter_map(pattern).collect(),
        }
    }

    /// If it is declared, by which unit.
    pub(super) fn unit_of(&self, identity: &Identity) -> Option<Option<&str>> {
        let by_pattern = || {
            let found = self.patterns.iter().find(|(p, _)| p.matches(identity));
            found.map(|(_, unit)| unit)
        };
        (self.exact.get(identity).or_else(by_pattern)).map(Option::as_deref)
    }

    pub(in crate::cluster) fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.exact.keys()
    }

    pub(super) fn namespaces(&self) -> BTreeSet<&str> {
        let identities = self.identities();
        identities
            .filter_map(|id| id.namespace.as_deref())
            .collect()
    }
}

/// Whether deleting an object of this kind deletes data, or other objects.
pub(in crate::cluster) fn is_protected(object: &Object) -> bool {
    matches!(
        (object.group(), object.kind()),
        (
            "",
            "Namespace" | "PersistentVolume" | "PersistentVolumeClaim"
        ) | ("apiextensions.k8s.io", crd::KIND)
    )
}

pub(in crate::cluster) fn is_namespace(object: &Object) -> bool {
    (object.group(), object.kind()) == ("", "Namespace")
}

/// Whether a StatefulSet's claims go with it. Its metadata alone does not say.
pub(in crate::cluster) fn deletes_its_claims(object: &Object) -> bool {
    let spec = object.0.get("spec").unwrap_or_default();
    spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
}

/// The annotation or label by which `object` asks never to be pruned.
pub(in crate::cluster) fn opt_out(object: &Object) -> Option<String> {
    let (key, value) = OPT_OUTS.iter().find(|(key, value)| {
        let mut marks = [object.annotation(key), object.label(key)]
            .into_iter()
            .flatten();
        marks.any(|mark| mark.trim().eq_ignore_ascii_case(value))
    })?;
    Some(format!("{key}: {value}"))
}

pub(super) fn owner(object: &Object) -> Option<&Value> {
    object.metadata("ownerReferences")?.get(0)
}

impl<'a> Guards<'a> {
    pub(super) fn new(request: &Request<'a>) -> Self {
        let mut delivery_managers = apply::own_managers(request.settings);
        let engines = &request.settings.deployment.engine_managers;
        delivery_managers.extend(engines.iter().map(String::as_str));
        delivery_managers.remove(CONTROLLER_MANAGER);
        let applied = request.applied.iter();
        Self {
            declared: request.declared,
            applied_uids: applied.clone().filter_map(|c| c.uid.as_deref()).collect(),
            applied: applied.map(|change| change.subject.identity()).collect(),
            delivery_managers,
            prune_protected: request.prune_protected,
        }
    }

    /// `aliases` is one object, as each API group that serves it shows it.
    pub(super) fn judge(&self, aliases: &[&Object], scope: &Scope) -> Verdict {
        let object = aliases[0];
        let identities = || aliases.iter().map(|alias| alias.identity());
        if self.applied_uids.contains(poll::uid(object))
            || identities().any(|identity| self.applied.contains(&identity))
        {
            return Verdict::Desired;
        }
        let declared = identities().find_map(|identity| self.declared.unit_of(&identity));
        let reason = match declared {
            Some(Some(unit)) => Some(format!("the unit \"{unit}\" still declares it")),
            Some(None) => Some("the configuration still declares it".to_owned()),
            None => self.reason_to_keep(object, scope),
        };
        reason.map_or(Verdict::Stale, Verdict::Keep)
    }

    /// The declared objects that this run did not apply.
    pub(super) fn unapplied(&self) -> impl Iterator<Item = &Identity> {
        (self.declared.identities()).filter(|identity| !self.applied.contains(identity))
    }

    fn reason_it_is_foreign(&self, object: &Object) -> Option<String> {
        let former_unit = object.annotation(labels::FIELD_MANAGER).filter(|name| {
            *name != CONTROLLER_MANAGER && fields::applied_by(object, name).is_some()
        });
        let delivers =
            |name: &&str| self.delivery_managers.contains(name) || former_unit == Some(name);

        let managers: BTreeSet<&str> = fields::managers(object).collect();
        if !managers.iter().any(delivers) {
            let reason = "neither ekn nor the engine applied it";
            return Some(match managers.is_empty() {
                true => reason.to_owned(),
                false => format!("{reason}, but {}", Vec::from_iter(managers).join(", ")),
            });
        }
        if object.annotation(labels::BORROWED).is_some() {
            return Some("it was there before, and ekn only added to it".to_owned());
        }
        let entries = fields::entries(object).iter();
        let authors: BTreeSet<&str> = (entries.filter(|entry| fields::owns_content(entry)))
            .filter_map(|entry| entry["manager"].as_str())
            .filter(|name| *name != CONTROLLER_MANAGER)
            .collect();
        // A Namespace has nothing but metadata to declare.
        (!authors.is_empty() && !authors.iter().any(delivers) && !is_namespace(object)).then(|| {
            let authors = Vec::from_iter(authors).join(", ");
            format!("only its metadata was declared, and its content is from {authors}")
        })
    }

    fn reason_to_keep(&self, object: &Object, scope: &Scope) -> Option<String> {
        if let Some(owner) = owner(object) {
            let text = |key: &str| owner[key].as_str().unwrap_or_default();
            return Some(format!("it is owned by {} {}", text("kind"), text("name")));
        }
        if let Some(reason) = self.reason_it_is_foreign(object) {
            return Some(reason);
        }
        if let Some(mark) = opt_out(object) {
            return Some(format!("it is marked {mark}"));
        }
        if let Some(unit) = object.annotation(labels::HAND_APPLIED)
            && scope.unit.as_deref() != Some(unit)
            && !self.prune_protected
        {
            return Some(format!(
                "it came from the hand-applied unit \"{unit}\", and is deleted only with --prune-protected"
            ));
        }
        (is_namespace(object) && IMMORTAL_NAMESPACES.contains(&object.name()))
            .then(|| "the server never deletes this Namespace".to_owned())
    }
}
