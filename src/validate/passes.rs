//! Decides what a validation sends, and in what form.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;

use super::control_plane::Readiness;
use super::policies::{self, Policies};
use super::references;
use super::report::Report;
use super::{engine, undeclared_needs};
use crate::bundle::{Bundle, Item, Origin};
use crate::cluster::Cluster;
use crate::cluster::plan::Selection;
use crate::manifest::Object;
use crate::resolve;

/// Which objects are validated.
pub enum Scope {
    /// `kubernetes.generated`.
    Generated,
    /// These units after their dependencies, with nothing else there.
    Units(Vec<String>),
    /// Raw files and hand-applied units too.
    All,
}

impl Scope {
    pub(super) fn targets(&self) -> &[String] {
        match self {
            Self::Units(names) => names,
            Self::Generated | Self::All => &[],
        }
    }
}

pub(super) struct Passes {
    pub(super) prerequisites: Vec<Item>,
    /// Each pass is the groups of one plan. There is more than one only where units share an
    /// object, so that each version of it is judged.
    pub(super) declared: Vec<Vec<Vec<Item>>>,
    pub(super) policies: Policies,
}

impl Passes {
    /// Adds to `report` what will not be checked.
    pub(super) fn new(bundle: &Bundle, scope: &Scope, report: &mut Report) -> Result<Self> {
        let selection = Selection::new(&bundle.settings, scope.targets())?;
        let is_in_scope = |item: &&Item| match scope {
            Scope::Generated => item.origin == Origin::Generated,
            Scope::Units(_) => selection.includes(item),
            Scope::All => true,
        };
        let (in_scope, others): (Vec<&Item>, Vec<&Item>) =
            bundle.items.iter().partition(is_in_scope);
        let lacks_engine = engine::lacks_crd(bundle, &in_scope);
        let (exempt, items): (Vec<Item>, Vec<Item>) = (in_scope.iter().copied().cloned())
            .partition(|item| item.novalidate || lacks_engine(item));
        let mut resolved = resolve::for_validation(bundle, items)?;
        report.notes.append(&mut resolved.notes);
        for item in &exempt {
            let reason = match item.novalidate {
                true => "it has `ekn.novalidate` set",
                false => engine::REASON,
            };
            report.leave_unchecked(item, reason);
        }
        for (item, reason) in &resolved.unchecked {
            report.leave_unchecked(item, reason);
        }

        let mut items = resolved.items;
        if matches!(scope, Scope::All) {
            // A unit is applied before it hands an object over.
            items.sort_by_key(|item| item.origin != Origin::Nested);
            report.warn(None, undeclared_needs::warnings(bundle, &items));
        }
        for item in &items {
            if let Some(reason) = beyond_reach(&item.object) {
                report.leave_unchecked(item, reason);
            }
        }
        let mut prerequisites = bundle.prerequisites.clone();
        for item in &mut prerequisites {
            // None of them is ever delivered, so none is substituted.
            item.substitute = false;
        }
        let mut prerequisites = resolve::for_validation(bundle, prerequisites)?.items;

        let unsent = resolved.unchecked.iter().map(|(item, _)| item);
        let unsent = others.into_iter().chain(&exempt).chain(unsent);
        for (subject, message) in references::broken(&items, unsent, &prerequisites) {
            report.warn(Some(&subject), [message]);
        }
        let policies = Policies::of(prerequisites.iter().chain(&items));
        for item in prerequisites.iter_mut().chain(&mut items) {
            disarm(&mut item.object);
        }
        Ok(Self {
            prerequisites,
            policies,
            declared: apart(items)
                .into_iter()
                .map(|pass| selection.groups(pass))
                .collect(),
        })
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        (self.prerequisites.iter()).chain(self.declared.iter().flatten().flatten())
    }

    /// Tells whether there was any to enforce.
    pub(super) async fn enforce_policies(
        &self,
        cluster: &Cluster,
        report: &mut Report,
    ) -> Result<bool> {
        let stored: Vec<&Item> = self.items().collect();
        self.policies.enforce(cluster, &stored, report).await
    }

    /// Only a class of the same name can tell whether the built-in ones are there.
    pub(super) fn readiness(&self) -> Readiness {
        match (self.items()).any(|item| item.object.name().starts_with("system-")) {
            true => Readiness::Full,
            false => Readiness::ButPriorityClasses,
        }
    }
}

/// The first declaration of each identity, then the second, and so on.
pub(super) fn apart(items: Vec<Item>) -> Vec<Vec<Item>> {
    let mut times_seen = HashMap::new();
    let mut passes: Vec<Vec<Item>> = Vec::new();
    for item in items {
        let times: &mut usize = times_seen.entry(item.object.identity()).or_default();
        if *times == passes.len() {
            passes.push(Vec::new());
        }
        passes[*times].push(item);
        *times += 1;
    }
    passes
}

fn converts_by_webhook(object: &Object) -> bool {
    let spec = object.0.get("spec").filter(|_| object.is_crd());
    spec.is_some_and(|spec| spec["conversion"]["strategy"] == "Webhook")
}

pub(super) fn disarm(object: &mut Object) {
    policies::disarm(object);
    // The server would call the webhook, at an address that may be somebody's real network.
    if converts_by_webhook(object) {
        object.0["spec"]["conversion"] = json!({ "strategy": "None" });
    }
}

/// What about `object` a server without workloads cannot try.
fn beyond_reach(object: &Object) -> Option<&'static str> {
    match object.kind() {
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            Some("its webhooks were not called")
        }
        "MutatingAdmissionPolicy" => Some("its mutations were not applied"),
        "APIService" => Some("it was only dry-run, so its kinds are not served"),
        _ if converts_by_webhook(object) => Some("its conversion webhook was not called"),
        _ => None,
    }
}
