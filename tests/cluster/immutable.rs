//! Objects that cannot simply be updated: those with immutable fields, and terminating ones.

use serde_json::{Value, json};

use crate::objects::with;
use crate::proxy::Proxy;
use crate::site::{Site, named, outcomes};
use crate::support::cluster::{eventually, path_of};

const IMAGE: &str = "/spec/template/spec/containers/0/image";

fn uid(site: &Site, object: &Value) -> Value {
    site.live(object)["metadata"]["uid"].clone()
}

#[test]
fn an_immutable_field_is_an_error_that_names_it() {
    let mut site = site!();
    let job = site.job("j");
    site.declare([&job]).apply("");
    let before = site.live(&job);
    site.declare([&with(&job, IMAGE, "app:2")]);
    for command in ["kubeapply", "clusterdiff"] {
        site.ekn(command)
            .fails()
            .says("    spec.template: field is immutable\n    --allow-recreate");
    }
    assert_eq!(site.live(&job), before);
}

#[test]
fn allow_recreate_knows_each_way_of_saying_immutable() {
    let mut site = site!();
    let rbac = "rbac.authorization.k8s.io";
    let role = json!({ "roleRef": { "apiGroup": rbac, "kind": "Role", "name": "a" } });
    let set = with(&site.deployment("set"), "/kind", "StatefulSet");
    let changes = [
        (site.job("job"), IMAGE, json!("app:2")),
        (site.service("service"), "/spec/clusterIP", json!("None")),
        (
            site.object(&format!("{rbac}/v1 RoleBinding"), "binding", role),
            "/roleRef/name",
            json!("b"),
        ),
        (set, "/spec/podManagementPolicy", json!("Parallel")),
        (
            with(&site.config_map("map"), "/immutable", true),
            "/data/a",
            json!("2"),
        ),
    ];
    site.declare(changes.iter().map(|change| &change.0))
        .apply("");
    let changed: Vec<Value> = changes
        .iter()
        .map(|(o, at, value)| with(o, at, value.clone()))
        .collect();
    site.declare(&changed)
        .diff("--allow-recreate")
        .says("it is deleted and created again");

    let report = site.apply_as_predicted("--allow-recreate --prune");
    assert_eq!(
        named(&report, "recreated"),
        ["binding", "job", "map", "service", "set"]
    );
    for (object, pointer, value) in &changes {
        assert_eq!(site.live(object).pointer(pointer), Some(value));
    }
}

#[test]
fn what_holds_data_or_opts_out_is_never_recreated() {
    let mut site = site!();
    let opted_out = with(
        &site.job("job"),
        "/metadata/annotations/ekn.dev~1no-recreate",
        "true",
    );
    let secret = site.object("v1 Secret", "secret", json!({ "type": "example.org/a" }));
    let set = with(&site.deployment("set"), "/kind", "StatefulSet");
    let set = with(
        &set,
        "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted",
        "Delete",
    );
    let unprunable = with(
        &site.job("kept"),
        "/metadata/annotations/ekn.dev~1prune",
        "disabled",
    );
    for (object, pointer, value, words) in [
        (set, "/spec/serviceName", "other", "deletes its claims"),
        (unprunable, IMAGE, "app:2", "ekn.dev/prune: disabled"),
        (
            site.claim("claim"),
            "/spec/accessModes/0",
            "ReadWriteMany",
            "is never recreated",
        ),
        (secret, "/type", "example.org/b", "is never recreated"),
        (
            site.crd("Widget"),
            "/spec/scope",
            "Cluster",
            "is never recreated",
        ),
        (opted_out, IMAGE, "app:2", "ekn.dev/no-recreate"),
    ] {
        site.declare([&object]).apply("");
        let before = uid(&site, &object);
        site.declare([&with(&object, pointer, value)]);
        site.ekn("kubeapply --allow-recreate").fails().says(words);
        assert!(site.has(&object) && uid(&site, &object) == before);
    }
}

#[test]
fn an_object_that_is_also_invalid_is_not_deleted() {
    let mut site = site!();
    let job = site.job("j");
    site.declare([&job]).apply("");
    let before = uid(&site, &job);
    for invalid in [
        with(&job, "/metadata/labels/a", "field is immutable"),
        with(&with(&job, IMAGE, "app:2"), "/spec/parallelism", -1),
        with(&job, IMAGE, ""),
    ] {
        site.declare([&invalid])
            .ekn("kubeapply --allow-recreate")
            .fails();
        assert_eq!(uid(&site, &job), before);
    }
}

#[test]
fn a_terminating_object_is_awaited_and_then_made_again() {
    // Among many of its kind, one that is not ours yet shows only in the answer to the apply.
    for others in [0, 10] {
        let mut site = site!();
        let (map, path) = (site.config_map("dying"), path_of(&site.config_map("dying")));
        site.cluster.apply(
            "operator",
            &with(&map, "/metadata/finalizers", json!(["example.org/tidy"])),
        );
        site.cluster.delete(&path);
        site.declare(site.config_maps(others).iter().chain([&map]));
        assert_eq!(
            outcomes(&site.apply("--dry-run"))[others],
            "created ConfigMap dying"
        );
        if others == 0 {
            site.late("kubeapply --timeout 1s")
                .says("its finalizers are example.org/tidy");
        }

        let proxy = Proxy::recording();
        let run = proxy.ekn(&site, "kubeapply -o json");
        let run = std::thread::spawn(|| run.ok().json());
        eventually("it waits", || proxy.count(|s| s.path == path) > 2);
        site.cluster.patch(
            "operator",
            &path,
            &json!({ "metadata": { "finalizers": null } }),
        );
        assert_eq!(
            outcomes(&run.join().unwrap())[others],
            "created ConfigMap dying"
        );
        assert!(site.has(&map));
    }
}

#[test]
fn a_service_whose_new_address_is_taken_is_put_back() {
    let mut site = site!();
    let (a, b) = (site.service("a"), site.service("b"));
    site.declare([&a, &b]).apply("");
    let [own, taken] = [&a, &b].map(|service| site.live(service)["spec"]["clusterIP"].clone());
    site.declare([&with(&a, "/spec/clusterIP", taken), &b]);
    site.ekn("kubeapply --allow-recreate")
        .fails()
        .says("already allocated")
        .says("has been put back");
    assert_eq!(site.live(&a)["spec"]["clusterIP"], own);
}
