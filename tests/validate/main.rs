//! `ekn validate`, and the script and the check that run it.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod agreement;
mod branch;
mod configuration;
mod generations;
mod lifetime;
mod output;
mod pods;
mod policies;
mod scope;
mod server;
mod upgrade;
mod verdicts;

use std::collections::BTreeMap;

use serde_json::Value;

/// `ekn validate`, in the folder of these tests.
fn validate(flags: &str) -> support::Cmd {
    let folder = support::checkout().join("tests/validate");
    support::ekn().dir(folder).arg("validate").words(flags)
}

/// By `Kind name`, what a list of a JSON report says of each object, a line for each thing.
fn said(list: &Value) -> BTreeMap<String, String> {
    let mut all: BTreeMap<String, String> = BTreeMap::new();
    for entry in list.as_array().unwrap() {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let name = format!("{} {}", text(&entry["kind"]), text(&entry["name"]));
        let lines = all.entry(name).or_default();
        let faults = entry["faults"].as_array().into_iter().flatten();
        for part in faults.chain([entry]) {
            let words = ["field", "outcome", "message", "reason"].map(|key| part[key].as_str());
            let words: Vec<&str> = words.into_iter().flatten().collect();
            if !words.is_empty() {
                *lines += &format!("{}\n", words.join(": "));
            }
        }
    }
    all
}

/// `list` names exactly these objects, and says of each at least this.
#[track_caller]
fn assert_said(list: &Value, expected: &[(&str, &str)]) {
    let said = said(list);
    let mut names: Vec<&str> = expected.iter().map(|(name, _)| *name).collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(Vec::from_iter(said.keys()), names, "{said:#?}");
    for (name, text) in expected {
        assert!(said[*name].contains(text), "{text:?} in {}", said[*name]);
    }
}
