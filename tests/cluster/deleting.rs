//! `--prune`: how it finds its candidates, and how it deletes them.

use serde_json::json;

use crate::kubeconfig::{admin, using};
use crate::objects::{unscoped, with};
use crate::proxy::{Fate, Proxy};
use crate::site::{Site, assert_kept, named};
use crate::support::cluster::{Cluster, eventually, path_of};

#[test]
fn the_last_object_of_a_kind_that_the_configuration_no_longer_knows_is_found() {
    let mut site = site!();
    let widget = site.custom("Widget", "w");
    site.declare([&site.crd("Widget"), &widget]).apply("");
    let report = site
        .declare([&site.config_map("a")])
        .apply_as_predicted("--prune");
    assert_eq!(named(&report, "pruned"), ["w"]);
    assert!(!site.has(&widget));
}

#[test]
fn lists_are_paged_and_ask_for_metadata_only() {
    let mut site = site!();
    let proxy = Proxy::recording();
    site.declare(&site.config_maps(501)).apply("");
    let report = proxy.ekn(
        site.declare([]),
        "kubeapply --prune --allow-empty --dry-run -o json",
    );
    assert_eq!(report.ok().json()["summary"]["pruned"], 501);
    let seen = proxy.take();
    // The guard reads what a volume is bound to, and whether a StatefulSet deletes its claims.
    let is_read_whole = |path: &str| {
        let kinds = ["/persistentvolume", "/statefulsets"];
        kinds.iter().any(|kind| path.contains(kind)) && !path.contains("labelSelector")
    };
    let lists = seen.iter().filter(|s| s.path.contains('?'));
    let lists: Vec<_> = lists.filter(|s| !is_read_whole(&s.path)).collect();
    assert!(
        lists
            .iter()
            .all(|s| s.path.contains("limit=") && s.accept.contains("MetadataList"))
    );
    let pages = lists
        .iter()
        .filter(|s| s.path.starts_with("/api/v1/configmaps?"));
    assert_eq!(pages.count(), 2);
}

#[test]
fn deletions_go_in_the_reverse_order_of_applying() {
    let mut site = site!();
    let objects = [
        site.config_map("c"),
        site.service("s"),
        site.deployment("d"),
        site.job("j"),
    ];
    site.declare(&objects).apply("");
    let proxy = Proxy::recording();
    proxy
        .ekn(site.declare([]), "kubeapply --prune --allow-empty")
        .ok();
    let deleted = proxy
        .take()
        .into_iter()
        .filter(|seen| seen.method == "DELETE");
    let expected: Vec<String> = objects.iter().rev().map(path_of).collect();
    assert_eq!(Vec::from_iter(deleted.map(|seen| seen.path)), expected);
    // With no policy the Job would stay, under the finalizer `orphan`.
    assert_eq!(site.cluster.get(&expected[0]), None);
}

#[test]
fn an_object_that_took_the_name_after_the_listing_survives() {
    let mut site = site!();
    let map = site.config_map("a");
    site.declare([&map]).apply("");
    let successor = map.clone();
    let proxy = Proxy::with(move |seen| {
        if seen.method == "DELETE" {
            Cluster::shared().delete(&seen.path);
            Cluster::shared().apply("someone", &successor);
        }
        Fate::Pass
    });
    let report = proxy
        .ekn(site.declare([]), "kubeapply --prune --allow-empty -o json")
        .ok()
        .json();
    assert_kept(&report, "a", "another object has taken its name");
    assert_eq!(site.managers(&map), ["someone"]);
}

#[test]
fn an_operator_stays_until_its_finalizers_have_run() {
    let mut site = site!();
    let (crd, operator) = (site.crd("Widget"), site.deployment("operator"));
    let widget = with(
        &site.custom("Widget", "w"),
        "/metadata/finalizers",
        json!(["example.org/tidy"]),
    );
    site.declare([&crd, &operator, &widget]).apply("");
    site.declare([&crd]);
    site.late("kubeapply --prune --timeout 1s")
        .says("its finalizers are example.org/tidy")
        .says("/operator: an earlier deletion did not finish");
    assert!(site.has(&operator));

    let proxy = Proxy::recording();
    let (run, path) = (proxy.ekn(&site, "kubeapply --prune"), path_of(&widget));
    let run = std::thread::spawn(|| run.ok());
    eventually("it waits", || {
        proxy.count(|s| s.method == "GET" && s.path == path) > 1
    });
    assert!(site.has(&operator));
    site.cluster.patch(
        "operator",
        &path,
        &json!({ "metadata": { "finalizers": null } }),
    );
    run.join().unwrap();
    assert!(!site.has(&operator));
}

#[test]
fn a_kind_that_may_not_be_listed_makes_the_prune_incomplete_and_no_more() {
    needs!("kubectl");
    let mut site = site!();
    let (name, rbac) = (site.name.clone(), "rbac.authorization.k8s.io");
    let grant = |kind: &str, resource: &str, verb: &str| {
        let rules =
            json!({ "rules": [{ "apiGroups": [""], "resources": [resource], "verbs": [verb] }] });
        let binding = json!({
            "roleRef": { "apiGroup": rbac, "kind": kind, "name": name },
            "subjects": [{ "apiGroup": rbac, "kind": "User", "name": name }],
        });
        for (kind, fields) in [
            (kind.to_owned(), rules),
            (format!("{kind}Binding"), binding),
        ] {
            let mut object = unscoped(&format!("{rbac}/v1 {kind}"), &name, fields);
            if kind.starts_with("Role") {
                object["metadata"]["namespace"] = name.as_str().into();
            }
            site.cluster.apply("test", &object);
        }
    };
    grant("ClusterRole", "namespaces", "get");
    grant("Role", "configmaps", "*");
    for action in ["get namespaces", "delete configmaps"] {
        let words = format!("auth can-i {action} --as {name} --namespace {name}");
        eventually("the server's authorizer has seen the grants", || {
            site.cluster.kubectl().words(&words).run().code == Some(0)
        });
    }
    let (maps, web) = (site.config_maps(12), site.deployment("web"));
    site.declare(maps.iter().chain([&web])).apply("");

    let config = with(&admin(&site), "/users/0/user/as", &*name);
    let run = using(
        site.declare(&maps[1..]),
        &config,
        "kubeapply --prune -o json",
    )
    .ok();
    assert!(run.stderr.lines().count() < 10, "{}", run.stderr);
    let report = run.says("the prune is incomplete").json();
    assert_eq!(named(&report, "pruned"), ["c0"]);
    let gaps = report["incomplete"].as_array().unwrap();
    assert!(gaps.contains(&json!(
        "deployments.apps: listing is forbidden across namespaces"
    )));
    assert!(
        !gaps
            .iter()
            .any(|gap| gap.to_string().contains("tokenreviews"))
    );
    assert!(site.has(&web));

    // A deletion declares nothing, and still searches where the configuration has its objects.
    let delete = |site: &Site| using(site, &config, "delete --all --yes -o json").ok();
    assert_eq!(named(&delete(&site).json(), "deleted").len(), 11);
    delete(&site)
        .says("but the search was incomplete")
        .never_says("has nothing");

    site.declare(&maps[..1]).apply("");
    site.declare([]).bundle["settings"]["stateNamespace"] = name.as_str().into();
    assert_eq!(named(&delete(&site).json(), "deleted"), ["c0"]);

    let home = crate::objects::namespace(&name);
    using(site.declare([&home]), &config, "kubeapply")
        .fails()
        .says(&format!("none.Namespace.\"{name}\" = lib.mkRemove;"));
}

#[test]
fn a_dead_api_service_stops_only_what_needs_it() {
    needs!("etcd", "kube-apiserver");
    let cluster = Cluster::start();
    let mut site = Site::on(&cluster);
    let spec = json!({ "spec": {
        "group": "dead.example.org", "version": "v1", "insecureSkipTLSVerify": true,
        "groupPriorityMinimum": 100, "versionPriority": 100,
        "service": { "namespace": site.name, "name": "absent" },
    } });
    let dead = unscoped(
        "apiregistration.k8s.io/v1 APIService",
        "v1.dead.example.org",
        spec,
    );
    site.declare([&dead, &site.config_map("stale")]).apply("");
    site.declare([&dead]);
    eventually("discovery has it", || {
        site.apply("--prune --dry-run")["incomplete"] != json!([])
    });

    let run = site.ekn("kubeapply --prune").ok();
    run.says("1 pruned")
        .says("dead.example.org/v1: its APIService is not answering");
    site.declare([&site.object("dead.example.org/v1 Thing", "a", json!({}))]);
    site.ekn("kubeapply")
        .fails()
        .says("the APIService for dead.example.org/v1 is not answering");
}

#[test]
fn a_finalizer_that_holds_up_the_last_deletion_fails_the_run() {
    let mut site = site!();
    site.declare([&with(
        &site.config_map("a"),
        "/metadata/finalizers",
        json!(["example.org/x"]),
    )])
    .apply("");
    site.declare([])
        .late("kubeapply --prune --allow-empty --timeout 1s")
        .says("still being deleted");
}
