//! `clusterdiff`.

use serde_json::json;

use crate::objects::{namespace, unscoped, with};
use crate::proxy::{Proxy, Seen};
use crate::site::{about, named};

#[test]
fn it_is_a_sorted_unified_diff_without_the_servers_bookkeeping() {
    let mut site = site!();
    let (same, changed, new) = (
        site.deployment("same"),
        site.config_map("z"),
        site.config_map("a"),
    );
    site.declare([&same, &changed]).apply("");
    site.declare([&same, &with(&changed, "/data/a", "2"), &new]);
    let expected = r#"--- live/NS/ConfigMap/a
+++ predicted/NS/ConfigMap/a
@@ -0,0 +1,9 @@
+apiVersion: v1
+kind: ConfigMap
+metadata:
+  name: a
+  namespace: NS
+  labels:
+    ekn.dev/environment: NS
+data:
+  a: "1"
--- live/NS/ConfigMap/z
+++ predicted/NS/ConfigMap/z
@@ -6,4 +6,4 @@
   labels:
     ekn.dev/environment: NS
 data:
-  a: "1"
+  a: "2"
"#;
    assert_eq!(site.diff("").stdout, expected.replace("NS", &site.name));
    let report = site.diff("--output json").json();
    assert_eq!(report["summary"]["unchanged"], 1);
    assert!(
        about(&report, "z")["diff"]
            .as_str()
            .unwrap()
            .ends_with("+  a: \"2\"\n")
    );
}

#[test]
fn exit_code_tells_same_from_different_from_failed() {
    let mut site = site!();
    let map = site.config_map("a");
    site.declare([&map]).ekn("clusterdiff --exit-code").exits(1);
    site.apply("");
    site.ekn("clusterdiff --exit-code").exits(0);
    site.declare([&with(&map, "/nonsense", 1)]);
    site.ekn("clusterdiff --exit-code")
        .exits(3)
        .says("nonsense: no such field");
    site.ekn("clusterdiff").exits(1);
}

#[test]
fn deletions_show_only_with_prune_and_no_preview_writes() {
    let mut site = site!();
    let secret = site.object(
        "v1 Secret",
        "goes",
        json!({ "stringData": { "a": "hunter2" } }),
    );
    site.declare([&secret, &site.claim("kept")]).apply("");
    site.declare([&site.config_map("new")])
        .diff("")
        .never_says("goes");

    let proxy = Proxy::recording();
    let diff = proxy.ekn(&site, "clusterdiff --prune").ok();
    assert!(
        diff.stdout
            .contains("-kind: Secret\n-metadata:\n-  name: goes\n"),
        "{diff}"
    );
    assert!(
        diff.stderr.contains("kept      PersistentVolumeClaim"),
        "{diff}"
    );
    diff.never_says("aHVudGVyMg");
    proxy
        .ekn(&site, "kubeapply --prune --prune-protected --dry-run")
        .ok();
    assert_eq!(proxy.count(Seen::is_write), 0);
}

#[test]
fn a_secret_shows_which_key_changed_and_no_value() {
    let mut site = site!();
    let secret = site.object(
        "v1 Secret",
        "s",
        json!({ "stringData": { "a": "old", "b": "same" } }),
    );
    site.declare([&secret]).apply("");
    let diff = site
        .declare([&with(&secret, "/stringData/a", "fresh")])
        .diff("");
    diff.says("\n-  a: ")
        .says("\n+  a: ")
        .says("\n   b: ")
        .never_says("b2xk")
        .never_says("ZnJlc2g");
}

#[test]
fn what_needs_a_namespace_or_crd_of_the_same_change_is_an_unchecked_creation() {
    let mut site = site!();
    let home = format!("{}-new", site.name);
    let inside = with(&site.config_map("inside"), "/metadata/namespace", &*home);
    site.declare([
        &namespace(&home),
        &inside,
        &site.crd("Widget"),
        &site.custom("Widget", "w"),
    ]);
    site.diff("")
        .says("/inside: not checked by the server: its Namespace is not there yet\n--- live/")
        .says("/w: not checked by the server: its CRD is not there yet")
        .says("+  size: 1");

    site.declare([&inside]);
    site.ekn("clusterdiff")
        .fails()
        .says(&format!("the Namespace \"{home}\" does not exist"));
}

#[test]
fn what_admission_would_miss_until_an_earlier_barrier_is_applied_is_unchecked_too() {
    let mut site = site!();
    let class = unscoped(
        "scheduling.k8s.io/v1 PriorityClass",
        &site.name,
        json!({ "value": 1 }),
    );
    let containers = json!([{ "name": "app", "image": "app:1" }]);
    let spec = json!({ "spec": { "containers": containers, "priorityClassName": site.name } });
    let pod = site.object("v1 Pod", "pod", spec);
    site.declare([&class, &pod])
        .diff("")
        .says("/pod: not checked by the server: PriorityClass");
    site.declare([&pod]).ekn("clusterdiff").fails();
}

#[test]
fn a_new_version_of_a_kind_is_a_change_and_not_a_creation() {
    let mut site = site!();
    let (mut crd, widget) = (site.crd("Widget"), site.custom("Widget", "w"));
    site.declare([&crd, &widget]).apply("");
    let versions = crd["spec"]["versions"].as_array_mut().unwrap();
    versions.push(with(&with(&versions[0], "/name", "v2"), "/storage", false));
    let moved = with(&widget, "/apiVersion", format!("{}/v2", site.group()));
    let moved = with(&moved, "/spec/size", 2);
    let report = site.declare([&crd, &moved]).apply_as_predicted("--prune");
    assert_eq!(named(&report, "changed").len(), 2);
}

#[test]
fn a_kind_that_nothing_supplies_is_a_comment_though_an_apply_would_fail() {
    let mut site = site!();
    site.declare([&site.custom("Widget", "w")]);
    site.diff("")
        .says("/w: not checked by the server: the server has no kind Widget");
    site.ekn("kubeapply --dry-run")
        .fails()
        .says("the server has no kind Widget");
}

#[test]
fn skip_crds_makes_no_request_about_them_and_keeps_custom_resources() {
    let mut site = site!();
    let (crd, widget) = (site.crd("Widget"), site.custom("Widget", "w"));
    site.declare([&crd, &widget, &site.crd("Stale")]).apply("");
    let crd = with(&crd, "/metadata/labels/a", "b");
    site.declare([&crd, &with(&widget, "/spec/size", 2)])
        .diff("")
        .says("CustomResourceDefinition");

    let proxy = Proxy::recording();
    let diff = proxy
        .ekn(&site, "clusterdiff --skip-crds --prune --prune-protected")
        .ok();
    diff.says("+  size: 2")
        .never_says("CustomResourceDefinition");
    assert_eq!(
        proxy.count(|seen| seen.path.contains("customresourcedefinitions")),
        0
    );
}

#[test]
fn it_predicts_as_the_units_manager_with_the_units_labels() {
    let mut site = site!();
    let map = site.config_map("a");
    let more = with(&map, "/data/b", "2");
    site.route("apps", [&more]).unit("apps")["fieldManager"] = "team".into();
    site.apply("");
    for flags in ["", "--target apps"] {
        assert_eq!(site.diff(flags).stdout, "");
    }
    site.route("apps", [&map]).diff("").says("-  b: \"2\"");
}

#[test]
fn a_version_that_its_crd_withdraws_fails_in_the_dry_run_too() {
    let mut site = site!();
    let (crd, widget) = (site.crd("Widget"), site.custom("Widget", "w"));
    site.declare([&crd, &widget]).apply("");
    site.declare([&with(&crd, "/spec/versions/0/served", false), &widget]);
    for command in ["kubeapply --dry-run", "kubeapply"] {
        site.ekn(command)
            .fails()
            .says("does not serve this version");
    }
}

#[test]
fn a_review_hides_versions_and_compares_a_hooks_job_with_the_one_before() {
    let mut site = site!();
    let labels = |version| json!({ "helm.sh/chart": version });
    let map = |version| with(&site.config_map("a"), "/metadata/labels", labels(version));
    let (old_map, new_map) = (map("web-1"), map("web-2"));
    let (old_job, new_job) = (site.job("migrate-0a1b2c3d"), site.job("migrate-4e5f6a7b"));
    let new_job = with(&new_job, "/spec/backoffLimit", 1);
    site.declare([&old_map, &old_job]).apply("");

    site.declare([&new_map, &old_job]);
    site.ekn("clusterdiff --exit-code").exits(1);
    site.ekn("clusterdiff --exit-code --ignore-versions")
        .exits(0);

    site.declare([&new_map, &new_job]);
    for flags in ["", "--prune"] {
        let stat = site.diff(&format!("--stat --ignore-versions {flags}"));
        stat.says("/Job/migrate-4e5f6a7b  +2 -2\n1 changed (+2 -2). Not shown: 1 that");
    }
    let markdown = site.diff("--output markdown --prune");
    markdown
        .says("-  backoffLimit: 6\n+  backoffLimit: 1\n")
        .says("migrate-0a1b2c3d, which is pruned");
    let report = site.diff("--output json --prune").json();
    assert_eq!(named(&report, "pruned"), ["migrate-0a1b2c3d"]);
    assert_eq!(
        about(&report, "migrate-4e5f6a7b")["renamedFrom"],
        "migrate-0a1b2c3d"
    );

    site.declare([&with(&old_map, "/nonsense", 1)]);
    let failed = site.ekn("clusterdiff --output markdown").fails().stdout;
    assert!(failed.starts_with("**The comparison failed") && failed.contains("no such field"));
}
