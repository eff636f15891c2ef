//! `ekn-build normalize` and `strip-crds`.

use serde_json::{Value, json};

use crate::support::{Cmd, ekn_build};
use crate::{HINT, NEW, OLD, ROOT};

fn thing(annotations: Value, spec: Value) -> Value {
    json!({
        "apiVersion": "example.org/v1",
        "kind": "Thing",
        "metadata": { "name": "a", "annotations": annotations },
        "spec": spec,
    })
}

fn normalize(object: &Value) -> Cmd {
    ekn_build().arg("normalize").stdin(object.to_string())
}

fn normalized(object: &Value) -> Value {
    serde_yaml::from_str(&normalize(object).ok().stdout).unwrap()
}

fn normalized_spec(spec: Value) -> Value {
    normalized(&thing(json!({}), spec))["spec"].take()
}

#[test]
fn a_store_root_is_replaced_and_the_path_after_it_is_kept() {
    let spec = json!([
        OLD,
        format!("é {OLD}/bin/web --config={NEW}/etc/web.conf\n"),
        format!("'{OLD}':{NEW}"),
        "/nix/store/AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA-web/bin/web",
    ]);
    let wanted = json!([
        ROOT,
        format!("é {ROOT}/bin/web --config={ROOT}/etc/web.conf\n"),
        format!("'{ROOT}':{ROOT}"),
        format!("{ROOT}/bin/web"),
    ]);
    assert_eq!(normalized_spec(spec), wanted);
}

#[test]
fn keys_and_what_only_resembles_a_store_path_stay() {
    let spec = json!({
        OLD: "a key",
        "short": "/nix/store/0123-a-name-that-is-long-enough-to-be-searched",
        "not base 32": "/nix/store/eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee-web",
        "nameless": "/nix/store/00000000000000000000000000000000-/bin",
        "not ASCII": "/nix/store/0000000000000000000000000000000é-web",
    });
    assert_eq!(normalized_spec(spec.clone()), spec);
}

#[test]
fn a_search_path_of_packages_alone_loses_its_repeats() {
    let variable = |name: &str, value: String| json!({ "name": name, "value": value });
    let spec = json!([
        variable("PATH", format!("{OLD}/bin:{NEW}/sbin:{NEW}/bin")),
        variable("PYTHONPATH", format!("{OLD}/lib:{NEW}/lib")),
        variable("PATH", format!("{OLD}/bin:{NEW}/bin:/usr/bin")),
        variable("OTHER", format!("{OLD}/bin:{NEW}/bin")),
    ]);
    let wanted = json!([
        variable("PATH", format!("{ROOT}/bin:{ROOT}/sbin")),
        variable("PYTHONPATH", format!("{ROOT}/lib")),
        variable("PATH", format!("{ROOT}/bin:{ROOT}/bin:/usr/bin")),
        variable("OTHER", format!("{ROOT}/bin:{ROOT}/bin")),
    ]);
    assert_eq!(normalized_spec(spec), wanted);
}

#[test]
fn pointers_follow_rfc_6901_and_remove_only_map_keys() {
    let pointers = json!([
        "/spec/a~1b",
        "/spec/c~0d",
        "/spec/~01",
        "/spec/",
        "/spec/list/1/sum",
        "/spec/list/0",
        "/spec/list/-",
        "/spec/list/00/sum",
        "/no/such"
    ]);
    let spec = json!({ "a/b": 1, "c~d": 2, "~1": 3, "": 4, "/": 5, "list": [{ "sum": 6 }, { "sum": 7, "n": 8 }] });
    let object = normalized(&thing(json!({ HINT: pointers.to_string() }), spec));
    assert_eq!(
        object["spec"],
        json!({ "/": 5, "list": [{ "sum": 6 }, { "n": 8 }] })
    );
    assert_eq!(object["metadata"], json!({ "name": "a" }));
}

#[test]
fn manifest_hashes_go_and_other_annotations_stay() {
    let annotations =
        json!({ "ekn.dev/manifest-hash": "a", "ekn.dev/manifest-digest": "b", "note": "c" });
    let object = normalized(&thing(
        annotations.clone(),
        json!({ "annotations": annotations }),
    ));
    assert_eq!(object["metadata"]["annotations"], json!({ "note": "c" }));
    assert_eq!(object["spec"]["annotations"], annotations);
}

#[test]
fn a_malformed_hint_is_an_error_that_names_the_object() {
    for hint in ["/spec", "{}", "[1]", "[\"spec\"]", "[\"\"]", "[\"/a~2\"]"] {
        let output = normalize(&thing(json!({ HINT: hint }), json!({}))).fails();
        output
            .says("stdin:1")
            .says("Thing a")
            .says("a JSON array of JSON pointers");
    }
}

#[test]
fn strip_crds_keeps_custom_resources() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: things.example.org\n";
    let thing = "apiVersion: example.org/v1\nkind: Thing\nmetadata:\n  name: a\n";
    let strip = |input: String| ekn_build().arg("strip-crds").stdin(input).ok().stdout;
    assert_eq!(strip(format!("{crd}---\n{thing}")), format!("---\n{thing}"));
    assert_eq!(strip(crd.into()), "");
}
