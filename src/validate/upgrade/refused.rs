//! Tells a refused change from an object that is wrong in itself, and from one that cannot be judged.

use std::collections::HashMap;

use futures::stream::{self, StreamExt};

use super::installed::Installed;
use super::{afresh, claims, values};
use crate::cluster::Cluster;
use crate::cluster::plan::Plan;
use crate::manifest::Object;
use crate::problem::{Fault, ObjectError};
use crate::validate::report::{Report, Unchecked};
use crate::validate::{policies, trial};

/// `failures`, with both values and the way out for each error that a new object would not have.
/// One that the real cluster may well accept goes among the unchecked of `report`.
pub(super) async fn explain(
    cluster: &Cluster,
    plan: &Plan,
    installed: &Installed,
    failures: Vec<ObjectError>,
    report: &mut Report,
) -> Vec<ObjectError> {
    let objects = plan.objects().map(|desired| desired.object());
    let objects: HashMap<_, _> = objects.map(|object| (object.identity(), object)).collect();
    let explain = async |mut failure: ObjectError| {
        let identity = failure.subject.identity();
        let both = installed.get(&identity).zip(objects.get(&identity));
        let Some((old, &new)) = both.filter(|_| failure.lacks.is_none()) else {
            return Ok(failure);
        };
        if let Some(reason) = beyond_knowing(cluster, &failure.faults, old, new).await {
            let (subject, reason) = (failure.subject, reason.to_owned());
            return Err(Unchecked { subject, reason });
        }
        policies::reword(&mut failure.faults, &mut failure.warnings);
        let anyway = trial::as_new(cluster, new).await.faults;
        let is_of_the_change = |fault: &Fault| {
            !policies::is_verdict(&fault.message) && anyway.iter().all(|f| f.field != fault.field)
        };
        failure.faults = values::add(failure.faults, is_of_the_change, old.clone(), new.clone());
        if !anyway.is_empty() && installed.is_redefined(new) {
            failure.faults.push(Fault::whole(afresh::NEW_SCHEMA));
        }
        Ok(failure)
    };
    let all = stream::iter(failures)
        .map(explain)
        .buffered(cluster.concurrency);
    let mut rejected = Vec::new();
    for explained in all.collect::<Vec<_>>().await {
        match explained {
            Ok(failure) => rejected.push(failure),
            Err(unchecked) => report.unchecked.push(unchecked),
        }
    }
    rejected
}

async fn beyond_knowing(
    cluster: &Cluster,
    faults: &[Fault],
    old: &Object,
    new: &Object,
) -> Option<&'static str> {
    if values::may_be_the_same(faults, old, new) {
        return Some(
            "a value that cannot change is encrypted or seeded only before the upgrade, or only after it",
        );
    }
    claims::lacks_class(cluster, new, faults).await.then_some(
        "whether it may grow depends on its StorageClass, which is neither declared nor a prerequisite",
    )
}
