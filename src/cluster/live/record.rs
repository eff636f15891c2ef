//! The record of the last runs that changed an environment. It holds no manifest and no value.
//!
//! It is a ConfigMap with the keys `formatVersion` and `runs`, a JSON list with the oldest first.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::state::{self, MANAGER};
use crate::bundle::Settings;
use crate::cluster::api::discovery::Address;
use crate::cluster::api::handle::{Cluster, Detail};
use crate::cluster::api::writes::Patch;
use crate::cluster::report::Event;
use crate::manifest::Object;

const FORMAT_VERSION: u64 = 1;
const MOST_RUNS: usize = 50;

/// A ConfigMap holds 1 MiB, and a run may name thousands of units.
const MOST_BYTES: usize = 512 << 10;

/// Without the lock, another run may write between our reading and our writing.
const ATTEMPTS: usize = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub time: String,
    pub user: String,
    /// `kubeapply`, `delete` or `reclaim`.
    pub command: String,
    pub revision: Option<String>,
    /// The checkout had uncommitted edits.
    pub dirty: bool,
    pub targets: Vec<String>,
    pub prune: bool,
    /// By outcome, those that are not zero.
    pub counts: BTreeMap<String, usize>,
    /// `succeeded` or `failed`.
    pub outcome: String,
}

/// Newest last. A damaged record reads as an empty one, after a warning.
pub(crate) async fn read(
    cluster: &Cluster,
    settings: &Settings,
    environment: &str,
) -> Result<Vec<Entry>> {
    let at = state::record(settings, environment);
    let live = cluster.read(&at, Detail::Whole).await;
    let live = live.with_context(|| format!("cannot read the history, {}", describe(&at)))?;
    live.map_or(Ok(Vec::new()), |live| entries(cluster, &at, &live))
}

pub(crate) async fn append(
    cluster: &Cluster,
    settings: &Settings,
    environment: &str,
    entry: &Entry,
) -> Result<()> {
    let at = state::record(settings, environment);
    for _ in 0..ATTEMPTS {
        let live = cluster.read(&at, Detail::Whole).await?;
        let mut runs = (live.as_ref()).map_or(Ok(Vec::new()), |l| entries(cluster, &at, l))?;
        runs.push(entry.clone());
        let mut first = runs.len().saturating_sub(MOST_RUNS);
        let mut text = serde_json::to_string(&runs[first..])?;
        while text.len() > MOST_BYTES {
            first += 1;
            text = serde_json::to_string(&runs[first..])?;
        }
        let data = json!({ "formatVersion": FORMAT_VERSION.to_string(), "runs": text });
        let written = match live {
            None => cluster.create(&at, MANAGER, json!({ "data": data })).await,
            Some(live) => {
                let metadata = json!({ "resourceVersion": live.metadata("resourceVersion") });
                let patch = json!({ "metadata": metadata, "data": data });
                cluster.patch(&at, Patch::Merge, MANAGER, &patch).await
            }
        };
        match written {
            Err(refusal) if refusal.status == Some(409) => {}
            written => return Ok(written?),
        }
    }
    Err(anyhow!("{} keeps changing", describe(&at)))
}

fn entries(cluster: &Cluster, at: &Address, live: &Object) -> Result<Vec<Entry>> {
    let data = live.0.get("data").unwrap_or_default();
    let version = data["formatVersion"].as_str().and_then(|v| v.parse().ok());
    if let Some(version) = version.filter(|version: &u64| *version > FORMAT_VERSION) {
        bail!(
            "the history, {}, has format {version}, and this ekn knows format {FORMAT_VERSION}\n  Use a newer ekn.",
            describe(at)
        );
    }
    let runs = serde_json::from_str(data["runs"].as_str().unwrap_or_default());
    Ok(runs.unwrap_or_else(|_| {
        let warning = format!("the history, {}, is damaged; it starts anew", describe(at));
        cluster.tell(Event::Warning(&warning));
        Vec::new()
    }))
}

fn describe(at: &Address) -> String {
    let namespace = at.namespace.as_deref().unwrap_or_default();
    format!("ConfigMap {namespace}/{}", at.name)
}
