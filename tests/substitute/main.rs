//! Variable substitution: the language, the three ways, the stages of a bundle, and the modules.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod command_line;
mod flux_build;
mod kustomization;
mod language;
mod stages;
mod structure;

use ekn::manifest;
use ekn::substitute::Rules;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::Value;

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
        prefix: None,
    }
}

/// The same `count` values in every run.
fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    let sample = |_| strategy.new_tree(&mut runner).unwrap().current();
    (0..count).map(sample).collect()
}
