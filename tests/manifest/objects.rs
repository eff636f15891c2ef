//! Which documents are objects, and which are lists of them.

use serde_json::json;

use crate::support::ekn_build;
use crate::{config_map, names, refusal};

#[test]
fn empty_comment_only_and_null_documents_are_skipped() {
    let yaml = format!(
        "---\n---\n# nothing\n---\nnull\n---\n{}---\n~\n---",
        config_map("a")
    );
    assert_eq!(names(yaml), ["a"]);
    assert_eq!(ekn_build().arg("import").stdin("").ok().stdout, "[]\n");
}

#[test]
fn lists_are_unwrapped_at_any_depth_and_typed_ones_pass_on_their_kind() {
    let yaml = "apiVersion: v1\nkind: List\nitems:\n\
        - {apiVersion: v1, kind: Secret, metadata: {name: a}}\n\
        - {apiVersion: apps/v1, kind: DeploymentList, items: [{metadata: {name: b}}]}\n\
        - {apiVersion: v1, kind: List, items: null}\n";
    assert_eq!(
        ekn_build().arg("import").stdin(yaml).ok().json(),
        json!([
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}},
            {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "b"}},
        ])
    );
}

#[test]
fn a_custom_kind_is_not_unwrapped_for_its_name_or_for_its_items_alone() {
    let object = |kind, rest| {
        format!("---\napiVersion: x.example/v1\nkind: {kind}\nmetadata: {{name: kept}}\n{rest}\n")
    };
    let yaml = [
        object("AllowList", "spec: {}"),
        object("AllowList", "items: [10.0.0.1]"),
        object(
            "Basket",
            "items: [{apiVersion: v1, kind: Pod, metadata: {name: inner}}]",
        ),
    ];
    assert_eq!(names(yaml.concat()), ["kept"; 3]);
}

#[test]
fn what_is_no_object_is_refused_with_its_place() {
    let after_one = |text: &str| {
        let message = refusal(format!("{}---\n# note\n{text}", config_map("a")));
        message.lines().next().unwrap().to_owned()
    };
    assert_eq!(after_one("{}"), "test.yaml:7:1: this object has no kind");
    assert_eq!(
        after_one("kind: Pod"),
        "test.yaml:7:1: this object has no apiVersion"
    );
    assert_eq!(
        after_one("kind: 1"),
        "test.yaml:7:1: the kind of this object is not text"
    );
    assert_eq!(
        after_one("kind: List\nitems: [{a: b}]"),
        "test.yaml:7:1: items[0]: this object has no kind"
    );
    assert!(after_one("- a").starts_with("test.yaml:7:1: expected an object, found a list"));
    assert!(after_one("text").starts_with("test.yaml:7:1: expected an object"));
}

#[test]
fn an_encrypted_list_is_refused_since_its_items_would_pass_for_clear() {
    assert!(refusal("kind: List\nitems: []\nsops: {mac: x}").contains("encrypted List"));
}

#[test]
fn nulls_and_empty_collections_are_kept() {
    let yaml = format!(
        "---\n{}spec:\n  a: null\n  b: {{}}\n  c: []\n",
        config_map("a")
    );
    let json = ekn_build().arg("import").stdin(&yaml).ok().stdout;
    assert_eq!(ekn_build().arg("yaml").stdin(json).ok().stdout, yaml);
}
