//! Which objects `validate`, `--target` and `--all` send.

use serde_json::{Value, json};

use crate::support::{Cmd, Project};

/// An invalid ConfigMap shows, by being rejected, that it was sent.
fn probe(name: &str, namespace: &str) -> Value {
    let metadata = json!({ "name": name, "namespace": namespace });
    json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": { "a b": "" } })
}

fn namespace(name: &str) -> Value {
    json!({ "object": { "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name } } })
}

fn bundle() -> Value {
    let entry = |name, namespace| json!({ "object": probe(name, namespace) });
    let mut valid = entry("handed-over", "default");
    valid["object"]["data"] = json!({});
    json!({
        "formatVersion": 1,
        "settings": { "units": {
            "bootstrap": { "handApplied": true, "dependencies": ["seeds"] },
            "seeds": { "handApplied": true },
        } },
        "prerequisites": [namespace("given")],
        "objects": [namespace("apps"), entry("generated", "given"), valid],
        "rawFiles": [{ "name": "raw.json", "text": probe("raw", "apps").to_string() }],
        "nested": {
            "seeds": { "objects": [namespace("argocd")] },
            "bootstrap": { "objects": [
                entry("argo", "argocd"), entry("borrowing", "apps"), entry("handed-over", "default"),
            ] },
        },
    })
}

fn validate(project: &Project, bundle: &Value, flags: &str) -> Cmd {
    project.write("bundle.json", bundle.to_string());
    project
        .ekn()
        .words("validate --bundle bundle.json --output json")
        .words(flags)
}

/// Each rejected object's name, and how many errors it has.
fn rejected(report: &Value) -> Vec<(&str, usize)> {
    let all = report["rejected"].as_array().unwrap().iter();
    let all = all.map(|o| {
        (
            o["name"].as_str().unwrap(),
            o["faults"].as_array().unwrap().len(),
        )
    });
    let mut all: Vec<_> = all.collect();
    all.sort_unstable();
    all
}

#[test]
fn plainly_it_sends_the_generated_objects_after_the_prerequisites() {
    needs!("etcd", "kube-apiserver");
    let report = validate(&Project::new(), &bundle(), "").fails().json();
    assert_eq!(rejected(&report), [("generated", 1)]);
    assert_eq!(report["accepted"], 2);
}

#[test]
fn a_target_has_its_dependencies_and_nothing_else() {
    needs!("etcd", "kube-apiserver");
    let failed = validate(&Project::new(), &bundle(), "--target bootstrap").fails();
    let report = failed.says("the Namespace \"apps\" does not exist").json();
    assert_eq!(
        rejected(&report),
        [("argo", 1), ("borrowing", 2), ("handed-over", 1)]
    );
}

#[test]
fn all_adds_raw_files_and_each_units_own_version_of_a_shared_object() {
    needs!("etcd", "kube-apiserver");
    let failed = validate(&Project::new(), &bundle(), "--all").fails();
    let warning = "\"bootstrap\" cannot be applied to an empty cluster, since it needs\n  Namespace apps, which is in no unit\n";
    let report = failed.says(warning).json();
    let names = ["argo", "borrowing", "generated", "handed-over", "raw"];
    assert_eq!(rejected(&report), names.map(|name| (name, 1)));
    assert_eq!(report["warnings"].as_array().unwrap().len(), 1);
}

#[test]
fn a_faulty_prerequisite_is_reported_as_such() {
    needs!("etcd", "kube-apiserver");
    let bundle =
        json!({ "formatVersion": 1, "prerequisites": [{ "object": probe("a", "implied") }] });
    let failed = validate(&Project::new(), &bundle, "").fails();
    failed
        .says("rejected `validation.prerequisites`")
        .says("data[a b]")
        .never_says("does not exist");
}

#[test]
fn an_object_may_only_add_to_a_prerequisite() {
    needs!("etcd", "kube-apiserver");
    let service = |spec| {
        let metadata = json!({ "name": "dns", "namespace": "kube-system" });
        json!([{ "object": { "apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec } }])
    };
    let bundle = json!({
        "formatVersion": 1,
        "prerequisites": service(json!({ "ports": [{ "port": 53 }] })),
        "objects": service(json!({ "sessionAffinity": "ClientIP" })),
    });
    assert_eq!(
        validate(&Project::new(), &bundle, "").ok().json()["accepted"],
        1
    );
}

#[test]
fn an_unknown_target_is_refused() {
    needs!("etcd", "kube-apiserver");
    validate(&Project::new(), &bundle(), "--target boot")
        .fails()
        .says("has: bootstrap, seeds");
}
