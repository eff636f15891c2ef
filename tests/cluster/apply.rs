//! `kubeapply`: the order of applying, what is sent, and what is reported.

use serde_json::{Value, json};

use crate::objects::{namespace, unscoped, with};
use crate::site::{named, outcomes, text};

#[test]
fn it_reports_what_was_created_changed_and_unchanged() {
    let mut site = site!();
    let (a, b, c) = (
        site.config_map("a"),
        site.config_map("b"),
        site.config_map("c"),
    );
    site.declare([&a, &b]).apply("");
    site.declare([&a, &with(&b, "/data/a", "2"), &c]);

    let n = &site.name;
    let lines = format!("changed   ConfigMap {n}/b\ncreated   ConfigMap {n}/c\n");
    let totals = "1 created, 1 changed, 1 unchanged, 0 pruned, 0 kept";
    let predicted = site.ekn("kubeapply --dry-run").ok();
    assert_eq!(predicted.stdout, format!("{lines}{totals} (dry run)\n"));
    assert!(!site.has(&c));
    let applied = site.ekn("kubeapply").ok();
    assert_eq!(applied.stdout, format!("{lines}{totals}\n"));
    assert_eq!(applied.stderr, "");
    assert_eq!(site.live(&b)["data"]["a"], "2");
}

#[test]
fn every_object_is_applied_on_the_server_with_the_environment_label() {
    let mut site = site!();
    let map = site.config_map("a");
    site.declare([&map]).apply("");
    let metadata = &site.live(&map)["metadata"];
    assert_eq!(
        metadata["labels"],
        json!({ "ekn.dev/environment": site.name })
    );
    assert_eq!(metadata["managedFields"][0]["operation"], "Apply");
    assert_eq!(site.managers(&map), ["ekn"]);
}

#[test]
fn a_missing_or_unusable_environment_is_refused() {
    let mut site = site!();
    let map = site.config_map("a");
    site.declare([&map]).bundle["settings"]["environment"] = Value::Null;
    site.ekn("kubeapply").fails().says("ekn.environment = ");
    site.bundle["settings"]["environment"] = "a,b".into();
    site.ekn("kubeapply --prune")
        .fails()
        .says("cannot be a label's value");
    assert!(!site.has(&map));
}

#[test]
fn barriers_follow_the_priorities_whatever_the_declared_order() {
    let mut site = site!();
    let home = format!("{}-new", site.name);
    let moved = |object: Value| with(&object, "/metadata/namespace", &*home);
    let kind = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration";
    let objects = [
        unscoped(kind, &site.name, json!({})),
        moved(site.custom("Widget", "w")),
        moved(site.deployment("d")),
        site.crd("Widget"),
        moved(site.config_map("c")),
        namespace(&home),
    ];
    let report = site.declare(&objects).apply_as_predicted("");
    let written_at = |o| {
        text(&site.live(o)["metadata"]["resourceVersion"])
            .parse::<u64>()
            .unwrap()
    };
    let times: Vec<u64> = objects.iter().rev().map(written_at).collect();
    assert!(times.is_sorted(), "{times:?}");
    assert_eq!(named(&report, "created").len(), objects.len());
}

#[test]
fn a_configured_priority_moves_a_kind() {
    let mut site = site!();
    let objects = [site.config_map("c"), site.service("s")];
    site.declare(&objects).bundle["settings"]["resourcePriority"] =
        json!({ "Service": 240, "ConfigMap": 245 });
    assert_eq!(
        outcomes(&site.apply("")),
        ["created Service s", "created ConfigMap c"]
    );
}

#[test]
fn a_custom_kind_with_a_built_in_name_still_follows_its_crd() {
    let mut site = site!();
    let objects = [site.custom("LimitRange", "a"), site.crd("LimitRange")];
    site.declare(&objects).apply("");
    assert!(site.has(&objects[0]));
}

#[test]
fn a_crd_whose_names_clash_fails_with_the_reason() {
    let mut site = site!();
    let first = site.crd("Widget");
    let second = with(&site.crd("Gadget"), "/spec/names/kind", "Widget");
    site.declare([&first]).apply("");
    let failed = site.declare([&first, &second]).ekn("kubeapply").fails();
    failed
        .says("its names were not accepted")
        .says("already in use");
}

#[test]
fn a_new_field_of_a_crd_can_be_used_in_the_same_run() {
    let mut site = site!();
    let (crd, widget) = (site.crd("Widget"), site.custom("Widget", "w"));
    site.declare([&crd, &widget]).apply("");
    let colour = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour/type";
    let changed = [
        with(&crd, colour, "string"),
        with(&widget, "/spec/colour", "red"),
    ];
    site.declare(&changed)
        .diff("")
        .says("its CRD changes too")
        .says("+  colour: red");
    site.apply_as_predicted("");
    assert_eq!(site.live(&widget)["spec"]["colour"], "red");
}

#[test]
fn a_failed_barrier_reports_all_its_failures_and_ends_the_run() {
    let mut site = site!();
    let (good, later) = (site.config_map("good"), site.deployment("later"));
    let unknown = with(&site.config_map("unknown"), "/stringData/a", "1");
    let invalid = with(&site.config_map("invalid"), "/data/a b", "1");
    site.declare([&unknown, &good, &invalid, &later]);
    site.ekn("kubeapply")
        .fails()
        .says("error: 2 of 4 objects could not be applied; the 1 in later barriers")
        .says("/unknown   (apps.nix)\n    stringData: no such field")
        .says("/invalid   (apps.nix)\n    data[a b]: a valid config key");
    assert!(site.has(&good) && !site.has(&later));

    let report = site.ekn("kubeapply --output json").fails().json();
    assert_eq!(report["summary"]["failed"], 2);
    let fault = json!({ "field": "stringData", "message": "no such field" });
    assert_eq!(report["failures"][0]["faults"], json!([fault]));
}

#[test]
fn a_name_that_no_url_can_hold_is_refused_before_any_write() {
    let mut site = site!();
    let early = site.config_map("early");
    let objects = [
        early.clone(),
        site.deployment("web/scale"),
        site.deployment(".."),
    ];
    site.declare(&objects)
        .ekn("kubeapply")
        .fails()
        .says("2 objects cannot be applied");
    assert!(!site.has(&early));
}

#[test]
fn two_spellings_of_one_object_are_refused_unless_they_agree() {
    let mut site = site!();
    let role = unscoped(
        "rbac.authorization.k8s.io/v1 ClusterRole",
        &site.name,
        json!({}),
    );
    let again = with(&role, "/metadata/namespace", "elsewhere");
    assert_eq!(outcomes(&site.declare([&role, &again]).apply("")).len(), 1);
    site.declare([&role, &with(&again, "/metadata/labels/a", "b")]);
    site.ekn("kubeapply")
        .fails()
        .says("this is the same object as ClusterRole");
}

#[test]
fn an_exported_manifest_applies_without_the_servers_bookkeeping() {
    let mut site = site!();
    let exported = site.cluster.apply("someone", &site.config_map("original"));
    let copy = with(&exported, "/metadata/name", "copy");
    assert_eq!(named(&site.declare([&copy]).apply(""), "created"), ["copy"]);
}

#[test]
fn text_that_the_servers_yaml_parser_would_alter_arrives_exactly() {
    let mut site = site!();
    let odd = "a/b \u{85} \u{2028} \u{7f} \u{9f} \u{fffe} 🦀";
    let map = with(&site.config_map("a"), "/data/a", odd);
    site.declare([&map]).apply("");
    assert_eq!(site.live(&map)["data"]["a"], odd);
}

#[test]
fn the_servers_warnings_name_their_object() {
    let mut site = site!();
    let old = site.object("v1 Endpoints", "old", json!({}));
    let applied = site.declare([&old]).ekn("kubeapply").ok();
    applied.says("/old   (apps.nix)\n  v1 Endpoints is deprecated");
}

#[test]
fn a_key_removed_from_string_data_leaves_the_secret() {
    let mut site = site!();
    let secret = |data| site.object("v1 Secret", "s", json!({ "stringData": data }));
    let (before, after) = (
        secret(json!({ "a": "1", "b": "2" })),
        secret(json!({ "a": "1" })),
    );
    site.declare([&before]).apply("");
    site.declare([&after]).diff("").says("-  b: ");
    site.apply("");
    assert_eq!(site.live(&after)["data"], json!({ "a": "MQ==" }));
}

#[test]
fn the_servers_refusal_of_a_secret_quotes_none_of_its_values() {
    let mut site = site!();
    let secret = site.object("v1 Secret", "s", json!({ "stringData": { "pin": 48151 } }));
    let failed = site.declare([&secret]).ekn("kubeapply").fails();
    failed
        .says("stringData.pin: expected string, got a number")
        .never_says("48151");
}

#[test]
fn replicas_on_an_autoscaled_workload_are_warned_of() {
    let mut site = site!();
    let target = json!({ "apiVersion": "apps/v1", "kind": "Deployment", "name": "web" });
    let spec = json!({ "spec": { "scaleTargetRef": target, "maxReplicas": 5 } });
    let scaler = site.object("autoscaling/v2 HorizontalPodAutoscaler", "scaler", spec);
    let web = site.deployment("web");
    site.declare([&web, &scaler])
        .ekn("kubeapply")
        .ok()
        .never_says("replicas");
    site.declare([&with(&web, "/spec/replicas", 2), &scaler]);
    let warning = "spec.replicas: each apply undoes the HorizontalPodAutoscaler \"scaler\"";
    site.ekn("kubeapply").ok().says(warning);
}

#[test]
fn options_with_bad_values_are_usage_errors() {
    for words in [
        "kubeapply --timeout soon",
        "kubeapply --timeout 0",
        "kubeapply --concurrency 0",
        "kubeapply --prune-protected",
        "kubeapply --allow-empty",
        "kubeapply --skip-crds",
        "kubeapply --kubeconfig-from-tofu infra",
        "clusterdiff --package-placeholders",
    ] {
        crate::support::ekn().words(words).exits(2);
    }
}
