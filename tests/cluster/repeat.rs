//! A second apply: it changes nothing, sends almost nothing, and still misses no drift.

use serde_json::{Value, json};

use crate::objects::{namespace, with};
use crate::proxy::Proxy;
use crate::site::{Site, named, outcomes};
use crate::support::cluster::{Cluster, path_of};

const CONTAINER: &str = "/spec/template/spec/containers/0";

#[test]
fn unchanged_objects_cost_one_list_a_kind_and_no_write() {
    let mut site = site!();
    let names = (0..10).map(|n| format!("app-{n}"));
    let app = |name: String| {
        [
            site.deployment(&name),
            site.service(&name),
            site.config_map(&name),
        ]
    };
    let objects: Vec<Value> = names.flat_map(app).collect();
    site.declare(&objects).apply("");
    let proxy = Proxy::recording();
    for command in ["kubeapply", "clusterdiff"] {
        proxy.ekn(&site, command).ok();
        let mut seen = proxy.take();
        seen.retain(|seen| !seen.is_bookkeeping());
        // The uid, two for discovery, and the three kinds.
        assert!(
            seen.len() == 6 && seen.iter().all(|s| s.method == "GET"),
            "{seen:#?}"
        );
    }
}

/// Each step is applied by ekn to one object and straight on the server to its twin.
#[test]
fn skipping_the_request_never_gives_another_result_than_sending_it() {
    let mut site = site!();
    let twins = format!("{}-twins", site.name);
    site.cluster.create_namespace(&twins);
    let base = site.deployment("web");
    let container = |field: &str, value| with(&base, &format!("{CONTAINER}/{field}"), value);
    let variable = |name| json!({ "name": name, "value": "1" });
    let steps = [
        container("env", json!([variable("A"), variable("B")])),
        container("env", json!([variable("B"), variable("A")])),
        container("env", json!([variable("B")])),
        container("env", json!([])),
        container("ports", json!([{ "containerPort": 53, "protocol": "UDP" }])),
        container("ports", json!([{ "containerPort": 53 }])),
        container("args", json!(["a", "b"])),
        container("args", json!(["a"])),
        container("resources", json!({ "limits": { "cpu": "1000m" } })),
        container("resources", json!({})),
        container("imagePullPolicy", json!("IfNotPresent")),
        container("imagePullPolicy", Value::Null),
        with(&base, "/spec/replicas", 1),
        with(
            &base,
            "/metadata/finalizers",
            json!(["example.org/a", "example.org/b"]),
        ),
        with(
            &base,
            "/metadata/finalizers",
            json!(["example.org/b", "example.org/a"]),
        ),
        with(&base, "/metadata/annotations/a", "b"),
        with(
            &base,
            "/spec/template/spec/nodeSelector",
            json!({ "a": "1", "b": "1" }),
        ),
        with(
            &base,
            "/spec/template/spec/nodeSelector",
            json!({ "a": "1" }),
        ),
        base.clone(),
    ];
    let essence = |live: &Value| {
        let metadata = &live["metadata"];
        let owned = &metadata["managedFields"][0]["fieldsV1"];
        json!([
            live["spec"],
            metadata["finalizers"],
            metadata["annotations"],
            owned
        ])
    };
    for step in &steps {
        site.declare([step]).apply("");
        let twin = with(step, "/metadata/annotations/ekn.dev~1added", "{}");
        let twin = site.plant("ekn", &with(&twin, "/metadata/namespace", &*twins));
        let live = site.live(step);
        assert_eq!(essence(&live), essence(&twin), "{step}");
        assert_eq!(
            outcomes(&site.apply("")),
            ["unchanged Deployment web"],
            "{step}"
        );
        assert_eq!(site.live(step), live, "{step}");
    }
}

#[test]
fn drift_in_a_declared_field_is_repaired_and_other_fields_are_left() {
    let mut site = site!();
    let maps = site.config_maps(12);
    site.declare(&maps).apply("");
    for (map, patch) in maps.iter().zip([
        json!({ "data": { "a": "edited" } }),
        json!({ "data": { "a": null } }),
        json!({ "metadata": { "labels": null } }),
        json!({ "data": { "theirs": "1" } }),
    ]) {
        site.cluster.patch("someone", &path_of(map), &patch);
    }
    site.cluster.delete(&path_of(&maps[4]));
    let report = site.apply_as_predicted("");
    assert_eq!(named(&report, "changed"), ["c0", "c1", "c2"]);
    assert_eq!(named(&report, "created"), ["c4"]);
    assert_eq!(
        site.live(&maps[3])["data"],
        json!({ "a": "1", "theirs": "1" })
    );
    assert!(maps.iter().all(|map| site.live(map)["data"]["a"] == "1"));
}

#[test]
fn the_corpus_applies_and_then_neither_changes_nor_differs() {
    needs!("etcd", "kube-apiserver", "corpus");
    let cluster = Cluster::start();
    let mut site = Site::on(&cluster);
    let parsed = ekn::manifest::read_paths(&[crate::support::corpus()]).unwrap();
    let mut objects: Vec<Value> = parsed
        .documents
        .into_iter()
        .map(|d| json!(d.object))
        .collect();
    objects.extend(["argocd", "monitoring"].map(namespace));
    let first = site.declare(&objects).apply("--prune");
    assert_eq!(first["summary"]["created"], objects.len());

    // Any write to any of them would raise the resourceVersion of at least one.
    let versions = || {
        let objects = first["objects"].as_array().unwrap().iter();
        let version = |o: &Value| {
            let object = json!({ "apiVersion": o["apiVersion"], "kind": o["kind"], "metadata": o });
            let path = path_of(&object).replace("/prometheus/", "/prometheuses/");
            cluster.get(&path).expect(&path)["metadata"]["resourceVersion"].clone()
        };
        objects.map(version).collect::<Vec<_>>()
    };
    // The server's own count of applies, for each built-in kind.
    let applies = || {
        let request = http::Request::get("/metrics").body(Vec::new()).unwrap();
        let metrics = String::from_utf8(cluster.forward(request).into_body()).unwrap();
        let counts = metrics.lines().filter(|line| {
            line.starts_with("apiserver_request_total")
                && line.contains("subresource=\"\",verb=\"APPLY\"")
                && !line.contains("monitoring.coreos.com")
        });
        Vec::from_iter(counts.map(str::to_owned))
    };
    let (before, sent) = (versions(), applies());
    let second = site.apply("--prune");
    assert_eq!(
        second["summary"]["unchanged"],
        objects.len(),
        "{:?}",
        named(&second, "changed")
    );
    assert_eq!(versions(), before);
    assert!(!sent.is_empty());
    let mut again = applies();
    again.retain(|count| !sent.contains(count));
    assert_eq!(again, [""; 0], "{sent:#?}");
    assert_eq!(site.diff("--prune --exit-code").stdout, "");
}
