//! Puts objects on the throwaway server.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use crate::bundle::{Item, Settings};
use crate::cluster::Cluster;
use crate::cluster::apply::{self, Applied, Mode};
use crate::cluster::plan::Plan;
use crate::problem::{Lack, ObjectError};

async fn send(cluster: &Cluster, settings: &Settings, plan: &Plan, mode: Mode) -> Applied {
    let options = apply::Options {
        mode,
        force: true,
        recreate: None,
        early_prune: None,
        note: None,
        excuse_unserved: false,
    };
    apply::run(cluster, settings, plan, &options).await
}

pub(super) async fn declared(cluster: &Cluster, settings: &Settings, plan: &Plan) -> Applied {
    send(cluster, settings, plan, Mode::Prove).await
}

/// As a real apply, which looks at what is there. But it sends the hooks of every event.
pub(super) async fn over(
    cluster: &Cluster,
    settings: &Settings,
    items: Vec<Item>,
) -> (Plan, Applied) {
    let plan = Plan::new(settings, vec![items], &cluster.discovery());
    let applied = send(cluster, settings, &plan, Mode::Rehearse).await;
    (plan, applied)
}

/// The real cluster has these objects, so it has their namespaces. Gives what was refused.
pub(super) async fn prerequisites(cluster: &Cluster, items: &[Item]) -> Vec<ObjectError> {
    let homes = items.iter().filter_map(|item| item.object.namespace());
    namespaces(cluster, homes.collect()).await;
    // Someone else's, so that a declared object adds to one and does not replace it.
    let mut theirs = Settings::default();
    theirs.deployment.field_manager = "prerequisites".to_owned();
    let plan = Plan::new(&theirs, vec![items.to_vec()], &cluster.discovery());
    let mut failures = declared(cluster, &theirs, &plan).await.failures;
    failures.extend(plan.refused);
    failures
}

/// A missing Namespace hides an object's other errors, and one run should show them all.
pub(super) async fn look_past_namespaces(
    cluster: &Cluster,
    settings: &Settings,
    plan: &Plan,
    failures: &mut [ObjectError],
) {
    let mut missing = BTreeSet::new();
    let mut homeless = HashMap::new();
    for (index, failure) in failures.iter().enumerate() {
        if let Some(Lack::Namespace(name)) = &failure.lacks {
            missing.insert(name.as_str());
            homeless.insert(failure.subject.identity(), index);
        }
    }
    if missing.is_empty() {
        return;
    }
    namespaces(cluster, missing).await;
    let items = plan.objects().map(|desired| &desired.item);
    let items = items.filter(|item| homeless.contains_key(&item.object.identity()));
    let plan = Plan::new(
        settings,
        vec![items.cloned().collect()],
        &cluster.discovery(),
    );
    let again = declared(cluster, settings, &plan).await;
    for failure in again.failures.into_iter().filter(|f| f.lacks.is_none()) {
        if let Some(&index) = homeless.get(&failure.subject.identity()) {
            failures[index].faults.extend(failure.faults);
        }
    }
}

/// One whose name is not valid stays missing, and the objects in it say so.
pub(super) async fn namespaces(cluster: &Cluster, names: BTreeSet<&str>) {
    let namespace =
        |name| json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name } });
    scaffolding(cluster, names.into_iter().map(namespace).collect()).await;
}

/// Objects that the validation itself needs. They are in no environment, so no prune sees them.
pub(super) async fn scaffolding(cluster: &Cluster, objects: Vec<Value>) {
    let item = |object| Some(Item::new(serde_json::from_value(object).ok()?, Vec::new()));
    let settings = Settings::default();
    let items = objects.into_iter().filter_map(item).collect();
    let plan = Plan::new(&settings, vec![items], &cluster.discovery());
    declared(cluster, &settings, &plan).await;
}
