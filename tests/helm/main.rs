//! `ekn-build helm`, as a pipe filter and as a derivation, with the real Helm 3 and Helm 4.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod checks;
mod generated;
mod limits;
mod release;
mod step;
mod values;

use std::path::PathBuf;

use base64::prelude::*;
use ekn::manifest::Object;
use serde_json::Value;
use support::{Output, Project};

fn traps() -> PathBuf {
    support::checkout().join("tests/helm/traps")
}

/// A project whose folder `chart` has this one template.
fn chart(template: &str) -> Project {
    let project = Project::new();
    project
        .write(
            "chart/Chart.yaml",
            "apiVersion: v2\nname: one\nversion: 0.1.0\n",
        )
        .write("chart/templates/only.yaml", template);
    project
}

fn objects(output: &Output) -> Vec<Object> {
    let parsed = ekn::manifest::read("stdout", &output.bytes).unwrap();
    parsed
        .documents
        .into_iter()
        .map(|document| document.object)
        .collect()
}

fn named<'a>(objects: &'a [Object], name: &str) -> Option<&'a Object> {
    objects.iter().find(|object| object.name() == name)
}

/// What the chart in `traps` reports of how it was rendered.
fn facts(objects: &[Object]) -> Value {
    let mut facts = named(objects, "facts").unwrap().0["data"].clone();
    let settings = BASE64_STANDARD
        .decode(facts["settings"].as_str().unwrap())
        .unwrap();
    facts["settings"] = serde_json::from_slice(&settings).unwrap();
    facts
}
