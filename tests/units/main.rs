//! Deployment units, from the modules to `ekn render` and the branch.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod bootstrap;
mod dependencies;
mod engine_model;
mod engines;
mod metadata;
mod nested;
mod released;
mod routing;

use serde_json::Value;
use support::{Project, objects};

/// A configuration with a deploy branch. `body` is the inside of a module.
fn configured(body: &str) -> Project {
    Project::with_module(&format!(
        "{{ config, ekn, lib, ... }}: {{\n deployment.deployBranch = \"deploy\";\n{body}\n}}"
    ))
}

#[track_caller]
fn render(project: &Project, flags: &str) -> Vec<Value> {
    objects(&project.ekn().arg("render").words(flags).ok().stdout)
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects
        .iter()
        .map(|o| o["metadata"]["name"].as_str().unwrap())
        .collect()
}

/// Commits, and gives a checkout of `branch`.
#[track_caller]
fn committed(project: &Project, branch: &str) -> Project {
    project.commit_all().ekn().arg("commit").ok();
    let checkout = Project::new();
    let clone = checkout.git().words("clone --quiet --branch").arg(branch);
    clone.arg(project.path()).arg(".").ok();
    checkout
}

#[track_caller]
fn kustomize(checkout: &Project, path: &str) -> Vec<Value> {
    let build = checkout.program("kustomize").arg("build").arg(path);
    objects(&build.ok().stdout)
}
