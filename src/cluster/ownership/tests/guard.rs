//! Whether an object may be deleted.

use serde_json::json;

use super::objects::{EKN, entry, object};
use crate::cluster::ownership::declared::Declared;
use crate::cluster::ownership::family::{Family, Member, Unlisted};
use crate::cluster::ownership::guard::{Guard, Purpose};
use crate::manifest::Object;
use crate::protection;

#[test]
fn each_owners_mark_counts_in_any_case_and_among_other_options() {
    let argo = "argocd.argoproj.io/sync-options";
    for (key, value, is_a_mark) in [
        ("ekn.dev/prune", "disabled", true),
        ("ekn.dev/prune", "enabled", false),
        ("helm.sh/resource-policy", " Keep ", true),
        ("kustomize.toolkit.fluxcd.io/prune", "Disabled", true),
        (argo, "Prune=false", true),
        (argo, "ServerSideApply=true, delete=FALSE", true),
        (argo, "Prune=true,Validate=false", false),
        (argo, "PruneLast=false", false),
    ] {
        for map in ["labels", "annotations"] {
            let marked = object("Secret a/b", json!({ "metadata": { map: { key: value } } }));
            assert_eq!(
                protection::against_pruning(&marked).is_some(),
                is_a_mark,
                "{key}: {value}"
            );
        }
    }
}

/// An object as for [`object`], then any of `<owner`, `declared`, `marked` and the like.
fn member(words: &str) -> (Object, bool) {
    let mut words = words.split(' ');
    let what = format!("{} {}", words.next().unwrap(), words.next().unwrap());
    let mut more = json!({ "metadata": { "ownerReferences": [], "managedFields": [entry(EKN)] } });
    more["metadata"]["labels"]["ekn.dev/environment"] = "ours".into();
    let mut declared = false;
    for word in words {
        let metadata = &mut more["metadata"];
        match word.split_at(1) {
            ("<", uid) => {
                let owner = json!({ "apiVersion": "v1", "kind": "X", "name": uid, "uid": uid });
                metadata["ownerReferences"]
                    .as_array_mut()
                    .unwrap()
                    .push(owner);
            }
            ("=", volume) => more["spec"]["volumeName"] = volume.into(),
            _ if word == "declared" => declared = true,
            _ if word == "marked" => metadata["annotations"]["ekn.dev/prune"] = "disabled".into(),
            _ if word == "fixed" => metadata["annotations"]["ekn.dev/no-recreate"] = "true".into(),
            _ if word == "theirs" => metadata["labels"]["ekn.dev/environment"] = "theirs".into(),
            _ if word == "copied" => {
                metadata["managedFields"] = json!([entry("kube-controller-manager Update a")])
            }
            _ if word == "wasteful" => {
                more["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] =
                    "Delete".into();
            }
            _ => panic!("{word}"),
        }
    }
    (object(&what, more), declared)
}

/// For a prune, one with `--prune-protected`, and a recreation: why the first object stays.
fn reasons(objects: &[&str], unlisted: Vec<Unlisted>) -> [Option<String>; 3] {
    let (mut family, mut declared) = (Family::default(), Declared::default());
    family.unlisted = unlisted;
    let widgets = ("example.org".to_owned(), "Widget".to_owned());
    family
        .definitions
        .insert("widgets.example.org".to_owned(), widgets);
    for (object, is_declared) in objects.iter().map(|words| member(words)) {
        family.insert(Member::of(&object));
        declared
            .exact
            .extend(is_declared.then(|| (object.identity(), None)));
    }
    let remove = |prune_protected| Purpose::Remove { prune_protected };
    [remove(false), remove(true), Purpose::Recreate].map(|purpose| {
        let guard = Guard {
            purpose,
            declared: &declared,
            family: &family,
            state_namespace: "state",
        };
        guard
            .judge(&Member::of(&member(objects[0]).0))
            .reason_to_keep
    })
}

#[test]
fn the_guard_judges_an_object_and_all_that_would_go_with_it() {
    const CRD: &str = "CustomResourceDefinition widgets.example.org";
    const CLAIM: &str = "PersistentVolumeClaim n/data";
    let (never, flag, free) = ([true; 3], [true, false, true], [false; 3]);
    let owned_claim = format!("{CLAIM} <b");
    let cases: &[(&[&str], [bool; 3], &str)] = &[
        (&["ConfigMap n/a"], free, ""),
        (
            &["Deployment n/a", "ReplicaSet n/b <a", "Pod n/c <b"],
            free,
            "",
        ),
        (&["ConfigMap n/a <b", "ConfigMap n/b <a"], free, ""),
        (
            &[
                "ConfigMap n/a",
                "ConfigMap n/b declared",
                "Secret n/c marked <b",
            ],
            free,
            "",
        ),
        (
            &["Deployment n/a", "ReplicaSet n/b <a marked copied"],
            free,
            "",
        ),
        (&["Secret n/a"], [false, false, true], ""),
        (&["ConfigMap n/a fixed"], [false, false, true], ""),
        (
            &["ConfigMap n/a marked"],
            never,
            "it is marked ekn.dev/prune",
        ),
        (
            &["ConfigMap n/a", "Secret n/b <a declared"],
            never,
            "it owns Secret n/b, which is still declared",
        ),
        (
            &["ConfigMap n/a", "Secret n/b <x <a marked"],
            never,
            "which is marked",
        ),
        (
            &["ConfigMap n/a", "Secret n/b <a theirs"],
            never,
            "belongs to the environment \"theirs\"",
        ),
        (
            &["ClusterRole a", "Namespace n <a", "Secret n/b declared"],
            never,
            "owns Namespace n, which holds Secret n/b",
        ),
        (
            &["Namespace n", "Secret n/b marked"],
            never,
            "it holds Secret n/b, which is marked",
        ),
        (
            &["Namespace n", "Secret n/b theirs"],
            never,
            "belongs to the environment",
        ),
        (
            &["Namespace n", "ClusterRole b <n declared"],
            never,
            "it owns ClusterRole b",
        ),
        (&["Namespace kube-system"], never, "never deletes"),
        (
            &["ClusterRole a", "Namespace state <a"],
            never,
            "ekn.stateNamespace",
        ),
        (&[CRD, "Widget n/w declared"], never, "it holds Widget n/w"),
        (
            &[CRD, "Widget n/w", "Secret n/b <w marked"],
            never,
            "holds Widget n/w, which owns Secret n/b",
        ),
        (
            &["PersistentVolumeClaim n/a =v", "PersistentVolume v marked"],
            never,
            "is bound to PersistentVolume v",
        ),
        (
            &[
                "PersistentVolumeClaim n/a =v",
                "PersistentVolume v declared",
            ],
            never,
            "still declared",
        ),
        (
            &[CLAIM],
            flag,
            "a PersistentVolumeClaim is deleted only with",
        ),
        (
            &["Namespace n", "Secret n/b"],
            flag,
            "a Namespace is deleted only with",
        ),
        (&[CRD, "Widget n/w"], flag, "--prune-protected"),
        (
            &["Widget n/a", "Pod n/b <a", &owned_claim],
            flag,
            "owns Pod n/b, which owns PersistentVolumeClaim n/data",
        ),
        (
            &["ClusterRole a", "Namespace n <a"],
            flag,
            "it owns Namespace n",
        ),
        (&["StatefulSet n/a wasteful"], flag, "deletes its claims"),
        (
            &["Widget n/a", "StatefulSet n/b <a wasteful"],
            flag,
            "deletes its claims",
        ),
    ];
    for (objects, kept, words) in cases {
        let reasons = reasons(objects, Vec::new());
        assert_eq!(
            reasons.each_ref().map(Option::is_some),
            *kept,
            "{objects:?}: {reasons:?}"
        );
        assert!(
            reasons[0].as_deref().unwrap_or_default().contains(words),
            "{reasons:?}"
        );
    }
}

#[test]
fn what_may_hold_the_unknown_is_kept() {
    let unlisted = |name: &str, but_in: &str| Unlisted {
        name: name.to_owned(),
        namespaced: true,
        but_in: [but_in.to_owned()].into(),
    };
    let crd = "CustomResourceDefinition widgets.example.org";
    for (objects, unlisted, kept) in [
        (&["Namespace n"][..], unlisted("secrets", "other"), true),
        (&["Namespace n"], unlisted("secrets", "n"), false),
        (
            &["ClusterRole a", "Namespace n <a"],
            unlisted("secrets", ""),
            true,
        ),
        (&["ConfigMap n/a"], unlisted("secrets", ""), false),
        (&[crd], unlisted("widgets.example.org", "n"), true),
        (&[crd], unlisted("secrets", ""), false),
    ] {
        assert_eq!(
            reasons(objects, vec![unlisted])[1].is_some(),
            kept,
            "{objects:?}"
        );
    }
}
