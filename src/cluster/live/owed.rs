//! Notes on the cluster that a release is being installed or upgraded, until its hooks have run.
//! Once its workloads are written, nothing else could tell the next run what a killed one still owes.

use anyhow::{Context, Result};
use serde_json::json;

use super::state::{self, MANAGER};
use crate::bundle::Settings;
use crate::cluster::api::discovery::Address;
use crate::cluster::api::handle::{Cluster, Detail};
use crate::cluster::api::quirks::Refusal;
use crate::cluster::api::writes::Apply;
use crate::cluster::ownership::labels;
use crate::manifest::Object;
use crate::order::Events;

const FORMAT_VERSION: &str = "1";

/// Has the environment, under a key by which no prune searches.
const LABEL: &str = "ekn.dev/hooks-owed-by";

/// A ConfigMap in `ekn.stateNamespace`.
pub(crate) struct Note {
    at: Address,
    environment: String,
    unit: String,
    pub(crate) release: String,
}

impl Note {
    pub(crate) fn new(settings: &Settings, unit: Option<&str>, release: String) -> Self {
        let environment = settings.environment(unit).unwrap_or_default().to_owned();
        Self {
            at: state::owed_hooks(settings, &environment, &release),
            environment,
            unit: unit.unwrap_or_default().to_owned(),
            release,
        }
    }

    /// Nothing is owed by a note that is absent, damaged or out of this user's reach.
    pub(crate) async fn read(&self, cluster: &Cluster) -> Result<Events> {
        let live = match cluster.read(&self.at, Detail::Whole).await {
            Err(refusal) if refusal.status == Some(403) => None,
            found => found.with_context(|| {
                format!(
                    "cannot read which hooks of {} have yet to run",
                    self.release
                )
            })?,
        };
        let data = live.as_ref().and_then(|live| live.0.get("data"));
        let data = data.filter(|data| data["formatVersion"] == FORMAT_VERSION);
        let owes = |event| data.is_some_and(|data| data[event] == "true");
        Ok(Events {
            install: owes("install"),
            upgrade: owes("upgrade"),
        })
    }

    /// Gives the metadata of what it stored.
    pub(crate) async fn write(&self, cluster: &Cluster, events: Events) -> Result<Object, Refusal> {
        let metadata = json!({
            "name": self.at.name,
            "namespace": self.at.namespace,
            "labels": { LABEL: self.environment },
        });
        let data = json!({
            "formatVersion": FORMAT_VERSION,
            "environment": self.environment,
            "unit": self.unit,
            "release": self.release,
            "install": events.install.to_string(),
            "upgrade": events.upgrade.to_string(),
        });
        let fields = [
            ("apiVersion", json!("v1")),
            ("kind", json!("ConfigMap")),
            ("metadata", metadata),
            ("data", data),
        ];
        let object = Object(
            fields
                .map(|(key, v)| (key.to_owned(), v))
                .into_iter()
                .collect(),
        );
        let how = Apply {
            manager: MANAGER,
            force: true,
            only_if_absent: false,
            dry_run: false,
            detail: Detail::Metadata,
        };
        Ok(cluster.apply(&self.at, &object, &how).await?.0)
    }

    /// Removes what [`Self::write`] has `stored`. Whoever may not delete it empties it.
    pub(crate) async fn settle(&self, cluster: &Cluster, stored: &Object) -> Result<(), Refusal> {
        match cluster.delete(&self.at, stored).await {
            Err(refusal) if matches!(refusal.status, Some(403 | 409)) => {
                self.write(cluster, Events::default()).await.map(drop)
            }
            deleted => deleted,
        }
    }
}

/// Removes the notes of a unit, or with `None` those of the whole environment. One that stays does
/// no harm: with its workloads gone, the release is installed anew whatever is noted.
pub(crate) async fn forget(cluster: &Cluster, settings: &Settings, unit: Option<&str>) {
    let Ok(environment) = labels::environment(settings, unit) else {
        return;
    };
    let at = state::owed_hooks(settings, environment, "");
    let selector = format!("{LABEL}={environment}");
    let listed = cluster.list(
        &at.resource,
        at.namespace.as_deref(),
        &selector,
        Detail::Whole,
    );
    for note in listed.await.unwrap_or_default() {
        let data = note.0.get("data").unwrap_or_default();
        let its_own = state::owed_hooks(
            settings,
            environment,
            data["release"].as_str().unwrap_or_default(),
        );
        if its_own.name == note.name() && unit.is_none_or(|unit| data["unit"] == unit) {
            let _ = cluster.delete(&its_own, &note).await;
        }
    }
}
