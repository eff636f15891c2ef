//! `--flux`, against the real `flux build kustomization`.

use ekn::manifest;
use ekn::substitute::{as_flux, read};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Map, Value, json};

use crate::support::{Cmd, Project};
use crate::{objects, rules, samples};

const VARIABLES: [(&str, &str); 20] = [
    ("word", "web"),
    ("words", "two  words "),
    ("count", "3"),
    ("octal", "0644"),
    ("float", "1.10"),
    ("truth", "yes"),
    ("tilde", "~"),
    ("date", "2001-12-14"),
    ("empty", ""),
    ("map", "{a: 1}"),
    ("list", "[a, 2]"),
    ("pair", "a: b"),
    ("comment", "a #b"),
    ("alias", "*x"),
    ("single", "it's"),
    ("doubled", "it''s"),
    ("double", "\"quoted\""),
    ("escape", r"a\tb"),
    ("lines", "one\ntwo\n"),
    ("wide", "é日😀"),
];

/// A folder of `things` with a Kustomization for it, as a user's repository has them.
fn repository(things: &[Value]) -> Project {
    let variables: Map<_, _> = VARIABLES
        .map(|(k, v)| (k.to_owned(), v.into()))
        .into_iter()
        .collect();
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": { "name": "apps", "namespace": "flux-system" },
        "spec": {
            "interval": "5m",
            "path": "./apps",
            "prune": true,
            "sourceRef": { "kind": "GitRepository", "name": "flux-system" },
            "postBuild": { "substitute": variables },
        },
    });
    let project = Project::new();
    let things: Vec<_> = things.iter().map(manifest::to_yaml).collect();
    project
        .write("apps.yaml", manifest::to_yaml(&kustomization))
        .write("apps/kustomization.yaml", "resources: [things.yaml]\n")
        .write("apps/things.yaml", things.join("---\n"));
    project
}

/// `flux build` for the Kustomization in `file`, whose objects are in `folder`.
pub(crate) fn flux_build(project: &Project, name: &str, folder: &str, file: &str) -> Cmd {
    let build = project
        .program("flux")
        .words("build kustomization --dry-run");
    build.args([name, "--path", folder, "--kustomization-file", file])
}

/// By kind and name, and without the two labels that Flux adds.
pub(crate) fn comparable(yaml: &str) -> Vec<Value> {
    let mut objects = objects(yaml);
    for object in &mut objects {
        let metadata = object["metadata"].as_object_mut().unwrap();
        if let Some(Value::Object(labels)) = metadata.get_mut("labels") {
            labels.shift_remove("kustomize.toolkit.fluxcd.io/name");
            labels.shift_remove("kustomize.toolkit.fluxcd.io/namespace");
            if labels.is_empty() {
                metadata.shift_remove("labels");
            }
        }
    }
    objects.sort_by_key(|o| (o["kind"].to_string(), o["metadata"]["name"].to_string()));
    objects
}

fn assert_agreement(things: &[Value]) -> Vec<Value> {
    let project = repository(things);
    let built = project.program("kustomize").words("build apps").ok();
    let ours = project
        .ekn_build()
        .words("substitute --flux --no-strict --kustomization apps.yaml");
    let ours = comparable(&ours.stdin(built.stdout).ok().stdout);
    let theirs = comparable(
        &flux_build(&project, "apps", "apps", "apps.yaml")
            .ok()
            .stdout,
    );
    assert_eq!((ours.len(), theirs.len()), (things.len(), things.len()));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let source = things
            .iter()
            .find(|thing| thing["metadata"]["name"] == ours["metadata"]["name"]);
        assert_eq!(ours, theirs, "from {}", json!(source));
    }
    ours
}

fn thing(name: &str, spec: Value) -> Value {
    json!({ "apiVersion": "example.org/v1", "kind": "Thing", "metadata": { "name": name }, "spec": spec })
}

/// Texts that reach each of kustomize's quoting styles, and its folding of long lines.
fn specs() -> impl Strategy<Value = Value> {
    let names: Vec<_> = VARIABLES
        .iter()
        .map(|(name, _)| *name)
        .chain(["unset"])
        .collect();
    let reference = select(names).prop_map(|name| format!("${{{name}}}"));
    let others = "${unset:=a b}|${words/o  w/-}|${words/two /}|${word^^}|$${word}|$$| | |  |: | #|'|\"|\\|-|- |? |*|\
        \n|\n|\t|é|😀|0|text|a run of several words that takes up room|unbroken-text-that-goes-on-and-on";
    let other = select(others.split('|').collect::<Vec<_>>()).prop_map(String::from);
    let text = vec(prop_oneof![1 => reference, 2 => other], 1..9).prop_map(|parts| parts.concat());
    // kustomize cannot read back what it writes for lines that start with a tab.
    let text = text.prop_filter("starts with a tab", |text| {
        !text.trim_start_matches('\n').starts_with('\t')
    });
    (text, 0..6).prop_map(|(text, place)| match place {
        0 => json!({ "a": text, "z": 1 }),
        1 => json!({ "a-rather-long-key-that-moves-the-text-to-the-right": { "b": text } }),
        2 => json!({ "list": [text, "next"] }),
        3 => json!({ "list": [{ "a": [[text]], "b": {} }] }),
        4 => json!({ "long-key".repeat(17): text }),
        _ => json!({ format!("k{text}"): "value" }),
    })
}

/// The generated things that `--flux` takes, and those that it refuses.
fn generated(count: usize) -> (Vec<Value>, Vec<Value>) {
    let rules = rules(&VARIABLES, false);
    let specs = samples(specs(), count).into_iter().enumerate();
    let things = specs.map(|(index, spec)| thing(&format!("thing-{index}"), spec));
    things.partition(|thing| {
        let parsed = read("thing", thing.to_string().as_bytes()).unwrap();
        as_flux(parsed.documents, &rules).is_ok()
    })
}

#[test]
fn flux_way_gives_what_flux_build_gives_for_generated_objects() {
    needs!("flux", "kustomize");
    let (taken, _) = generated(400);
    assert!(taken.len() > 150);
    // kustomize's time grows with the square of the number of objects.
    for some in taken.chunks(200) {
        assert_agreement(some);
    }
}

#[test]
fn flux_way_refuses_only_what_flux_build_refuses() {
    needs!("flux");
    let (_, refused) = generated(400);
    assert!(refused.len() >= 10);
    for thing in refused.iter().take(10) {
        let project = repository(std::slice::from_ref(thing));
        let output = flux_build(&project, "apps", "apps", "apps.yaml").run();
        assert_eq!(output.code, Some(1), "{thing}: {output}");
    }
}

#[test]
fn flux_way_retypes_and_damages_as_flux_does() {
    needs!("flux", "kustomize");
    let spec = json!({
        "octal": "${octal}", "truth": "${truth}", "map": "${map}", "comment": "${comment}",
        "unset": "${unset}", "lines": "${lines}", "double": "${double}", "${count}": "key",
    });
    let mut labelled = thing("labelled", json!({}));
    let values =
        json!({ "a": "${count}", "b": "${truth}", "c": "${empty}", "d": "${map}", "e": "${word}" });
    labelled["metadata"]["labels"] = values.clone();
    labelled["metadata"]["annotations"] = values;
    let mut exempt = thing("exempt", json!({ "a": "$$ ${word}" }));
    exempt["metadata"]["annotations"] =
        json!({ "kustomize.toolkit.fluxcd.io/substitute": "disabled" });
    let mut crd = thing("crd", json!({ "a": "${word}" }));
    crd["apiVersion"] = "apiextensions.k8s.io/v1".into();
    crd["kind"] = "CustomResourceDefinition".into();

    let result = assert_agreement(&[thing("${word}", spec), labelled, exempt, crd]);
    let expected = json!({
        "octal": 420, "truth": true, "map": { "a": 1 }, "comment": "a",
        "unset": null, "lines": "onetwo", "double": "quoted", "3": "key",
    });
    assert_eq!(crate::named(&result, "Thing", "web")["spec"], expected);
}

#[test]
fn the_field_that_breaks_flux_is_named_and_its_value_is_not() {
    let project = repository(&[thing(
        "a",
        json!({ "fine": "${word}", "broken": ["${alias}"] }),
    )]);
    let command = project
        .ekn_build()
        .words("substitute --flux --kustomization apps.yaml apps");
    let output = command.fails().never_says("spec.fine").never_says("*x");
    output.says("spec.broken[0]: Flux fails, for the value is not valid YAML in this place");
}
