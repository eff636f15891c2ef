//! Whose an object is.

use serde_json::json;

use super::objects::{EKN, entry, object};
use crate::bundle::Settings;
use crate::cluster::ownership::claim::{self, Claim, Prospect};
use crate::cluster::ownership::managers::Managers;
use crate::manifest::Object;

/// A ConfigMap with all that these entries own, each with the value "1".
fn managed(entries: &[&str]) -> Object {
    let mut fields = json!({ "metadata": { "managedFields": Vec::from_iter(entries.iter().map(|e| entry(e))) } });
    for word in entries.iter().flat_map(|words| words.split(' ').skip(2)) {
        let slot = match word.split_at(1) {
            ("@", key) => &mut fields["metadata"]["annotations"][key],
            ("#", key) => &mut fields["metadata"]["labels"][key],
            _ => &mut fields["data"][word],
        };
        *slot = "1".into();
    }
    object("ConfigMap shop/a", fields)
}

const HELM: &str = "helm Update @meta.helm.sh/release-name";

#[test]
fn a_live_object_has_one_claim() {
    let settings = Settings::default();
    let (bare, noted) = (
        "ekn Apply #ekn.dev/environment",
        "ekn Apply #ekn.dev/environment @ekn.dev/added",
    );
    let cases: &[(&str, &[&str], &str)] = &[
        ("ours alone", &[EKN], "ours"),
        (
            "a controller wrote later",
            &[EKN, "operator Update theirs"],
            "ours",
        ),
        (
            "it filled what we made empty",
            &[noted, "operator Update theirs"],
            "ours",
        ),
        (
            "the control plane filled it",
            &[bare, "kube-controller-manager Update token"],
            "ours",
        ),
        (
            "the engine's",
            &["argocd-controller Apply #ekn.dev/environment a"],
            "ours",
        ),
        (
            "a removed unit's",
            &["1 Apply a @ekn.dev/field-manager"],
            "ours",
        ),
        (
            "noted as shared",
            &["ekn Apply mine @ekn.dev/borrowed"],
            "shared",
        ),
        (
            "labelled, with no note",
            &[bare, "someone Update theirs"],
            "shared",
        ),
        ("Helm has taken it", &[noted, HELM], "shared"),
        (
            "Flux's Helm has",
            &[EKN, "helm-controller Update @meta.helm.sh/release-name"],
            "shared",
        ),
        (
            "the annotation is only declared",
            &["ekn Apply a @meta.helm.sh/release-name"],
            "ours",
        ),
        (
            "a controller's copy",
            &["kube-controller-manager Update #ekn.dev/environment"],
            "foreign",
        ),
        (
            "a copy of every mark",
            &["reflector Update @ekn.dev/added @ekn.dev/field-manager"],
            "foreign",
        ),
        ("no record", &[], "foreign"),
    ];
    for (case, entries, expected) in cases {
        let claim = match claim::of(&managed(entries), &Managers::of(&settings)) {
            Claim::Ours => "ours",
            Claim::Shared(_) => "shared",
            Claim::Foreign => "foreign",
        };
        assert_eq!(claim, *expected, "{case}");
    }
}

#[test]
fn the_first_apply_decides_between_ours_and_shared() {
    let kubectl = "kubectl-client-side-apply Update a b";
    let cases: &[(&str, &[&str], &str, &str)] = &[
        (
            "applied before",
            &[EKN, "operator Update theirs"],
            "mine",
            "known",
        ),
        (
            "noted as shared",
            &["old Apply @ekn.dev/borrowed a"],
            "b",
            "shared",
        ),
        (
            "reclaimed",
            &["ekn-reclaim Update @ekn.dev/added", "x Update a"],
            "b",
            "known",
        ),
        ("one key added", &["someone Apply theirs"], "mine", "shared"),
        ("one of two declared", &["someone Apply a b"], "a", "shared"),
        (
            "all declared",
            &["someone Apply a", "other Update b"],
            "a b c",
            "ours",
        ),
        (
            "their labels do not count",
            &["someone Apply a #team"],
            "a",
            "ours",
        ),
        (
            "nor what the control plane fills in",
            &["x Apply a", "kube-controller-manager Update volumeName"],
            "a",
            "ours",
        ),
        (
            "a StatefulSet's claim",
            &["kube-controller-manager Update a b volumeName"],
            "a",
            "ask",
        ),
        (
            "one that someone has resized",
            &["kube-controller-manager Update b", "kubectl-patch Update a"],
            "a",
            "ask",
        ),
        ("a built-in role", &["kube-apiserver Update a"], "b", "ask"),
        (
            "it may be a default",
            &["kubectl-create Update a b"],
            "a",
            "ask",
        ),
        ("only metadata", &["someone Apply theirs"], "", "shared"),
        (
            "only metadata, and no content",
            &["someone Update #team"],
            "",
            "shared",
        ),
        (
            "a copy of our label",
            &["reflector Update #ekn.dev/environment a"],
            "b",
            "ask",
        ),
        ("the next version of kubectl's", &[kubectl], "a", "ours"),
        ("an addition to kubectl's", &[kubectl], "mine", "ask"),
    ];
    for (case, entries, keys, expected) in cases {
        let live = managed(entries);
        let desired = managed(&[format!("ekn Apply #ekn.dev/environment {keys}").trim()]);
        let replaces_kubectl = claim::repeats_kubectl(&desired, &live);
        let prospect = match claim::on_applying(&desired, "ekn", &live, replaces_kubectl) {
            Prospect::Known => "known",
            Prospect::Ours => "ours",
            Prospect::Shared(_) => "shared",
            Prospect::SharedUnlessDefaults(..) => "ask",
        };
        assert_eq!(prospect, *expected, "{case}");
    }
}

#[test]
fn a_node_and_content_of_no_known_manager_are_shared() {
    let spec = json!({ "spec": { "unschedulable": true } });
    let node = object("Node a", spec);
    let prospect = claim::on_applying(&node, "ekn", &node, false);
    assert_eq!(prospect, Prospect::Shared(claim::Sharing::Node));

    let map = |data| object("ConfigMap shop/a", json!({ "data": data }));
    let live = map(json!({ "theirs": "1" }));
    let prospect = |desired| claim::on_applying(&map(desired), "ekn", &live, false);
    assert!(matches!(
        prospect(json!({ "mine": "1" })),
        Prospect::SharedUnlessDefaults(..)
    ));
    assert_eq!(prospect(json!({ "theirs": "2" })), Prospect::Ours);
}
