//! Variable substitution: the language, the three ways, the stages of a bundle, and the modules.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod cluster;
mod command_line;
mod flux_build;
mod for_flux;
mod kustomization;
mod language;
mod modules;
mod stages;
mod structure;

use ekn::manifest;
use ekn::substitute::Rules;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::Value;

use support::{Project, checkout};

/// The objects of a YAML stream, as kubectl reads them.
#[track_caller]
fn objects(yaml: &str) -> Vec<Value> {
    manifest::read_values("output", yaml.as_bytes()).unwrap()
}

/// The one of `objects` with this kind and name.
#[track_caller]
fn named<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let is_it = |o: &&Value| o["kind"] == kind && o["metadata"]["name"] == name;
    let found = objects.iter().find(is_it);
    found.unwrap_or_else(|| panic!("no {kind} {name} in {objects:#?}"))
}

fn rules(variables: &[(&str, &str)], strict: bool) -> Rules {
    let owned = |&(name, value): &(&str, &str)| (name.to_owned(), value.to_owned());
    Rules {
        variables: variables.iter().map(owned).collect(),
        strict,
        ..Rules::default()
    }
}

/// The same `count` values in every run.
fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    let sample = |_| strategy.new_tree(&mut runner).unwrap().current();
    (0..count).map(sample).collect()
}

/// A project with `configure`, a Nix function from one module to its instance, in scope of `body`.
fn evaluate(project: &Project, body: &str) -> support::Cmd {
    let configure = format!(
        "module: import {:?} {{ modules = [ module ]; }}",
        checkout()
    );
    project.eval(&format!("let configure = {configure}; in {body}"))
}

/// Encrypts the values of `yaml` to a new age key, which is saved as `age.key`.
fn encrypt(project: &Project, yaml: &str) -> String {
    let recipient = project.age_key("age.key");
    project.write("clear.yaml", yaml);
    let sops = project
        .program("sops")
        .words("encrypt --encrypted-regex ^stringData$ --age");
    sops.args([&recipient, "clear.yaml"]).ok().stdout
}
