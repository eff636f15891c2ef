//! What a CustomResourceDefinition defines, and the wait until the server serves it.

use std::time::Duration;

use serde_json::Value;

use super::discovery::Discovery;
use super::handle::{Cluster, Detail};
use super::plan::Desired;
use super::poll::Poll;
use super::ready;
use super::report::Failure;
use crate::manifest::Object;

pub(super) const KIND: &str = "CustomResourceDefinition";
pub(super) const API_VERSION: &str = "apiextensions.k8s.io/v1";

const ESTABLISH_LIMIT: Duration = Duration::from_secs(60);

/// Most are served by then, and are never downloaded to see why not.
const USUAL_TIME: Duration = Duration::from_millis(500);

pub(crate) struct Definition<'a> {
    pub(crate) group: &'a str,
    pub(crate) kind: &'a str,
    pub(super) namespaced: bool,
    spec: &'a Value,
}

impl<'a> Definition<'a> {
    pub(crate) fn of(object: &'a Object) -> Option<Self> {
        let spec = object.0.get("spec").filter(|_| object.is_crd())?;
        Some(Self {
            group: spec["group"].as_str()?,
            kind: spec["names"]["kind"].as_str()?,
            namespaced: spec["scope"] == "Namespaced",
            spec,
        })
    }

    fn versions(&self) -> impl Iterator<Item = &'a Value> {
        let all = self.spec["versions"].as_array().into_iter().flatten();
        all.filter(|version| version["served"] == true)
    }

    pub(super) fn api_versions(&self) -> impl Iterator<Item = String> {
        let names = self.versions().filter_map(|v| v["name"].as_str());
        names.map(|name| format!("{}/{name}", self.group))
    }

    /// Whether `kubectl get` shows a Ready condition for the kind, so that one is sure to come.
    pub(super) fn promises_readiness(&self) -> bool {
        let columns = (self.versions()).filter_map(|v| v["additionalPrinterColumns"].as_array());
        let mut paths = columns.flatten().filter_map(|c| c["jsonPath"].as_str());
        paths.any(|path| path.contains("\"Ready\"") || path.contains("'Ready'"))
    }

    /// Discovery lists a kind only once its CRD is Established.
    fn is_served(&self, discovery: &Discovery) -> bool {
        self.api_versions().all(|version| {
            let found = discovery.find(&version, self.kind);
            found.is_some_and(|resource| self.spec["names"]["plural"] == *resource.plural)
        })
    }
}

/// Waits until each CRD among `applied` is Established and its kind is known to `cluster`.
pub(super) async fn establish(cluster: &Cluster, applied: Vec<&Desired>) -> Vec<Failure> {
    let is_pending = |desired: &&Desired| {
        Definition::of(desired.object()).is_some_and(|d| !d.is_served(&cluster.discovery()))
    };
    let mut pending: Vec<&Desired> = applied.into_iter().filter(is_pending).collect();
    let mut failures = Vec::new();
    let limit = ESTABLISH_LIMIT.min(cluster.timeout.max(USUAL_TIME * 10));
    let mut poll = Poll::new(limit);
    while !pending.is_empty() && poll.again().await {
        // A fault here shows below, as a CRD that never came.
        let _ = cluster.rediscover().await;
        pending.retain(is_pending);
        if poll.elapsed() < USUAL_TIME {
            continue;
        }
        for desired in std::mem::take(&mut pending) {
            match name_clash(cluster, desired.object()).await {
                Some(reason) => failures.push(Failure::because(desired.subject(), &reason)),
                None => pending.push(desired),
            }
        }
    }
    let late = format!("not Established after {} s", limit.as_secs());
    failures.extend(pending.iter().map(|d| Failure::because(d.subject(), &late)));
    failures
}

/// The server accepts a CRD whose names another has, and then never serves it.
async fn name_clash(cluster: &Cluster, object: &Object) -> Option<String> {
    let at = cluster
        .discovery()
        .find(API_VERSION, KIND)?
        .address_of(object);
    let live = cluster.read(&at, Detail::Whole).await.ok()??;
    let names = ready::condition(&live, "NamesAccepted").filter(|c| c["status"] == "False")?;
    let reason = names["message"].as_str().unwrap_or_default();
    Some(format!("its names were not accepted: {reason}"))
}
