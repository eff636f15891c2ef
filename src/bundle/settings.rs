//! What a bundle says besides its objects. Each field is the option of the same name.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::engine::{Engine, EngineKind};
use super::{Cache, HealthCheck, Stamp};
use crate::manifest::Object;

/// Where a kind that `ekn.resourcePriority` does not list is applied.
const UNLISTED_PRIORITY: i64 = 1000;

/// The modules read the same file for the option's default.
static DEFAULT_PRIORITY: LazyLock<BTreeMap<String, i64>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("resource-priority.json")).expect("a file of this crate")
});

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub environment: Option<String>,
    pub cluster_uid: Option<String>,
    pub(crate) state_namespace: Option<String>,
    resource_priority: Option<BTreeMap<String, i64>>,
    health_checks: BTreeMap<String, HealthCheck>,
    /// `kubernetes.helmHooks.applyEvents`, or none of them if the hook rules are off.
    hook_events: Vec<String>,
    pub cache: Cache,
    pub(crate) pre_apply_command: Option<PathBuf>,
    pub deployment: Deployment,
    pub validation: Validation,
    pub post_build: PostBuild,
    pub units: BTreeMap<String, Unit>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Deployment {
    pub deploy_branch: Option<String>,
    pub source_branch: Option<String>,
    /// Where objects of no unit are committed.
    pub path: String,
    pub field_manager: String,
    /// `deployment.engine.managers`.
    pub engine_managers: Vec<String>,
    pub(crate) engine: Engine,
    sops: Option<SopsForm>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Validation {
    pub allow_recreate: bool,
    pub debug: bool,
    pub service_subnet: Option<String>,
    pub api_server_flags: Vec<String>,
    pub skip_unknown_kinds: bool,
    pub warnings_as_errors: bool,
    /// The configured servers. Absent from a stored bundle, which must not depend on them.
    pub programs: Option<Programs>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Programs {
    pub etcd: PathBuf,
    pub kube_apiserver: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Unit {
    pub class: Class,
    pub path: String,
    /// All that it needs, directly or not: deepest first, each once, itself left out.
    pub dependencies: Vec<String>,
    pub field_manager: Option<String>,
    /// It has `modules` of its own, or is a `tf` unit.
    pub hand_applied: bool,
    /// Its nested instance's `ekn.environment`.
    pub environment: Option<String>,
    /// Its nested instance's `kubernetes.healthChecks`.
    pub health_checks: BTreeMap<String, HealthCheck>,
    /// As the instance's, for its nested instance.
    pub hook_events: Option<Vec<String>>,
    /// Its labels and annotations that are plain strings. Each item's stamp includes them.
    pub stamp: Stamp,
    /// The instance's `postBuild` with the unit's laid over it.
    pub post_build: PostBuild,
    /// A `tf` unit's configuration, when it was asked for.
    pub tofu: Option<serde_json::Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    #[default]
    Kubernetes,
    Tf,
}

/// How encrypted files are listed on the deploy branch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SopsForm {
    #[default]
    Ksops,
    Flux,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PostBuild {
    pub enable: bool,
    pub substitute: BTreeMap<String, String>,
    pub substitute_from: Vec<SubstituteFrom>,
    pub strict: bool,
    pub prefix: Option<String>,
    pub by: SubstituteBy,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct SubstituteFrom {
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    #[serde(default)]
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SubstituteBy {
    #[default]
    Ekn,
    Flux,
}

impl Default for Deployment {
    fn default() -> Self {
        Self {
            deploy_branch: None,
            source_branch: None,
            path: "./".into(),
            field_manager: "ekn".into(),
            engine_managers: vec!["argocd-controller".into(), "kustomize-controller".into()],
            engine: Engine::default(),
            sops: None,
        }
    }
}

impl Default for PostBuild {
    fn default() -> Self {
        Self {
            enable: false,
            substitute: BTreeMap::new(),
            substitute_from: Vec::new(),
            strict: true,
            prefix: None,
            by: SubstituteBy::Ekn,
        }
    }
}

impl Settings {
    /// The barrier in which objects of `kind` are applied.
    pub fn priority(&self, kind: &str) -> i64 {
        let table = self.resource_priority.as_ref().unwrap_or(&DEFAULT_PRIORITY);
        table.get(kind).copied().unwrap_or(UNLISTED_PRIORITY)
    }

    /// Where the lock and the record of each environment are.
    #[cfg(feature = "cli")]
    pub(crate) fn state_namespace(&self) -> &str {
        self.state_namespace.as_deref().unwrap_or("default")
    }

    /// The unit that the user named.
    pub fn unit(&self, name: &str) -> Result<&Unit> {
        if let Some(unit) = self.units.get(name) {
            return Ok(unit);
        }
        if self.units.is_empty() {
            bail!("there is no unit \"{name}\": `deployment.units` is empty");
        }
        let known: Vec<&str> = self.units.keys().map(String::as_str).collect();
        bail!(
            "there is no unit \"{name}\"\n  `deployment.units` has: {}",
            known.join(", ")
        )
    }

    /// `targets` and all that they depend on, deepest first and each once. All must be of `class`.
    pub fn with_dependencies(&self, targets: &[String], class: Class) -> Result<Vec<String>> {
        let mut ordered: Vec<String> = Vec::new();
        for target in targets {
            let unit = self.unit(target)?;
            match (unit.class, class) {
                (Class::Tf, Class::Kubernetes) => bail!(
                    "\"{target}\" is an OpenTofu unit\n  Run it with `ekn tofu plan --target {target}`."
                ),
                (Class::Kubernetes, Class::Tf) => bail!(
                    "\"{target}\" is a Kubernetes unit\n  Apply it with `ekn kubeapply --target {target}`."
                ),
                _ => {}
            }
            for name in unit.dependencies.iter().chain([target]) {
                if !ordered.contains(name) {
                    ordered.push(name.clone());
                }
            }
        }
        Ok(ordered)
    }

    fn unit_of(&self, unit: Option<&str>) -> Option<&Unit> {
        self.units.get(unit?)
    }

    /// The field manager for objects of `unit`.
    #[cfg(feature = "cli")]
    pub(crate) fn field_manager(&self, unit: Option<&str>) -> &str {
        let own = self.unit_of(unit).and_then(|u| u.field_manager.as_deref());
        own.unwrap_or(&self.deployment.field_manager)
    }

    /// The value of the environment label for objects of `unit`.
    pub fn environment(&self, unit: Option<&str>) -> Option<&str> {
        let own = self.unit_of(unit).and_then(|u| u.environment.as_deref());
        own.or(self.environment.as_deref())
    }

    /// The check for the kind of `object`: that of `unit`'s own modules, or else the instance's.
    pub fn health_check(&self, unit: Option<&str>, object: &Object) -> Option<&HealthCheck> {
        let key = format!("{}.{}", object.kind(), object.group());
        let key = key.trim_end_matches('.');
        let own = self.unit_of(unit).and_then(|u| u.health_checks.get(key));
        own.or(self.health_checks.get(key))
    }

    /// The hook events that count in `unit`'s own modules, or in the instance. A bundle that names
    /// none has no hooks.
    pub(crate) fn hook_events(&self, unit: Option<&str>) -> &[String] {
        let own = self.unit_of(unit).and_then(|u| u.hook_events.as_deref());
        own.unwrap_or(&self.hook_events)
    }

    /// The substitution that holds for objects of `unit`.
    pub fn post_build(&self, unit: Option<&str>) -> &PostBuild {
        self.unit_of(unit)
            .map_or(&self.post_build, |u| &u.post_build)
    }

    /// How the branch lists the encrypted files of `unit`.
    pub(crate) fn sops_form(&self, unit: Option<&str>) -> SopsForm {
        let is_flux = self.deployment.engine.kind == Some(EngineKind::Flux)
            || self.post_build(unit).by == SubstituteBy::Flux;
        let default = if is_flux {
            SopsForm::Flux
        } else {
            SopsForm::Ksops
        };
        self.deployment.sops.unwrap_or(default)
    }
}
