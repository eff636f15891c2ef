//! `--target`, dependencies and hand-applied units, when applying and when pruning.

use serde_json::json;

use crate::objects::with;
use crate::site::{UNIT_LABEL, assert_kept, named, outcomes};

#[test]
fn only_its_own_target_applies_a_bootstrap_unit() {
    let mut site = site!();
    let (app, argo) = (site.config_map("app"), site.config_map("argo"));
    site.declare([&app]).nest("bootstrap", [&argo]);
    assert_eq!(outcomes(&site.apply("")), ["created ConfigMap app"]);
    assert_eq!(
        outcomes(&site.apply("--target bootstrap")),
        ["created ConfigMap argo"]
    );
    let metadata = &site.live(&argo)["metadata"];
    let labels = json!({ UNIT_LABEL: "bootstrap", "ekn.dev/environment": site.name });
    assert_eq!(metadata["labels"], labels);
    assert_eq!(
        metadata["annotations"],
        json!({ "ekn.dev/added": "{}", "ekn.dev/hand-applied": "bootstrap" })
    );
}

#[test]
fn an_unknown_target_lists_the_known_ones() {
    let mut site = site!();
    site.nest("bootstrap", []).unit("infra")["class"] = "tf".into();
    site.ekn("kubeapply --target boot")
        .fails()
        .says("has: bootstrap, infra");
    site.ekn("kubeapply --target infra")
        .fails()
        .says("is an OpenTofu unit");
}

#[test]
fn a_routed_object_is_the_same_under_a_whole_apply_and_under_its_target() {
    let mut site = site!();
    let map = site.config_map("a");
    site.route("apps", [&map]).unit("apps")["fieldManager"] = "team".into();
    site.apply("");
    let live = site.live(&map);
    assert_eq!(live["metadata"]["labels"][UNIT_LABEL], "apps");
    assert_eq!(site.managers(&map), ["team"]);
    site.apply("--target apps");
    assert_eq!(site.live(&map), live);
}

#[test]
fn raw_files_are_applied_and_pruned_like_any_object() {
    let mut site = site!();
    let raw = site.config_map("raw");
    site.unit("apps");
    site.bundle["rawFiles"] =
        json!([{ "name": "raw.yaml", "text": raw.to_string(), "unit": "apps" }]);
    assert_eq!(outcomes(&site.apply("--prune")), ["created ConfigMap raw"]);
    assert_eq!(
        outcomes(&site.apply("--prune --target apps")),
        ["unchanged ConfigMap raw"]
    );
    site.bundle["rawFiles"] = json!([]);
    assert_eq!(
        outcomes(&site.apply("--prune --allow-empty")),
        ["pruned ConfigMap raw"]
    );
}

#[test]
fn a_whole_prune_spares_a_bootstrap_unit_even_renamed_or_removed() {
    let mut site = site!();
    let argo = site.deployment("argo");
    site.declare([&site.config_map("app")])
        .nest("bootstrap", [&argo])
        .apply("--target bootstrap");
    assert_eq!(
        outcomes(&site.apply("--prune --prune-protected")),
        ["created ConfigMap app"]
    );

    site.remove_unit("bootstrap").nest("renamed", [&argo]);
    let report = site.apply_as_predicted("--prune --prune-protected");
    assert_kept(&report, "argo", "the unit \"renamed\" still declares it");

    let report = site.remove_unit("renamed").apply_as_predicted("--prune");
    assert_kept(&report, "argo", "hand-applied unit \"bootstrap\"");
    assert!(site.has(&argo));
    assert_eq!(
        named(&site.apply("--prune --prune-protected"), "pruned"),
        ["argo"]
    );
}

#[test]
fn a_unit_without_its_label_applies_and_is_spared_but_cannot_be_pruned_alone() {
    for labels in [json!({}), json!({ UNIT_LABEL: "another" })] {
        let mut site = site!();
        let (argo, dropped) = (site.config_map("argo"), site.config_map("dropped"));
        site.declare([&site.config_map("app")])
            .nest("bootstrap", [&argo, &dropped]);
        site.unit("bootstrap")["stamp"]["labels"] = labels;
        let refused = site.ekn("kubeapply --target bootstrap --prune").fails();
        refused.says("changes or removes its label");
        assert!(!site.has(&argo));

        site.apply("--target bootstrap");
        let report = site.nest("bootstrap", [&argo]).apply("--prune");
        assert_kept(&report, "argo", "still declares it");
        assert_kept(&report, "dropped", "hand-applied");
    }
}

#[test]
fn a_unit_that_borrows_anothers_label_is_not_pruned_with_it() {
    let mut site = site!();
    let [own, lodger, left] = ["own", "lodger", "left"].map(|name| site.config_map(name));
    site.route("apps", [&own]).nest("guest", [&lodger, &left]);
    site.unit("guest")["stamp"]["labels"][UNIT_LABEL] = "apps".into();
    site.apply("--target guest");
    let report = site.nest("guest", [&lodger]).apply("--target apps --prune");
    assert_eq!(named(&report, "kept"), ["left", "lodger"]);
}

#[test]
fn removing_a_routed_unit_deletes_its_objects() {
    let mut site = site!();
    let (stays, goes) = (site.config_map("stays"), site.config_map("goes"));
    site.route("a", [&stays])
        .route("b", [&goes])
        .nest("bootstrap", [])
        .apply("");
    assert_eq!(
        named(&site.remove_unit("b").apply("--prune"), "pruned"),
        ["goes"]
    );
    assert!(site.has(&stays) && !site.has(&goes));
}

#[test]
fn an_object_that_moves_between_units_is_never_deleted() {
    let mut site = site!();
    let (anchor, mover) = (site.config_map("anchor"), site.config_map("mover"));
    site.route("a", [&anchor, &mover]).apply("");
    let uid = site.live(&mover)["metadata"]["uid"].clone();
    site.route("a", [&anchor]).route("b", [&mover]);
    assert_kept(
        &site.apply("--target a --prune"),
        "mover",
        "the unit \"b\" still declares it",
    );
    site.remove_unit("b")
        .route("renamed", [&mover])
        .apply("--prune");
    let metadata = &site.live(&mover)["metadata"];
    assert_eq!(
        (&metadata["uid"], &metadata["labels"][UNIT_LABEL]),
        (&uid, &json!("renamed"))
    );
}

#[test]
fn dependencies_go_first_each_as_its_own_manager_and_are_not_pruned() {
    let mut site = site!();
    let (argo, token, key) = (
        site.config_map("argo"),
        site.service("token"),
        site.deployment("key"),
    );
    let (old_argo, old_token) = (site.config_map("old-argo"), site.config_map("old-token"));
    site.nest("bootstrap", [&argo, &old_argo])
        .nest("secrets", [&token, &old_token])
        .nest("keys", [&key]);
    site.unit("bootstrap")["dependencies"] = json!(["keys", "secrets"]);
    site.unit("secrets")["dependencies"] = json!(["keys"]);
    site.unit("secrets")["fieldManager"] = "seeder".into();
    site.apply("--target bootstrap");
    assert_eq!(
        [site.managers(&token), site.managers(&argo)],
        [["seeder"], ["ekn"]]
    );

    site.nest("bootstrap", [&argo]).nest("secrets", [&token]);
    let expected = [
        "unchanged Deployment key",
        "unchanged Service token",
        "unchanged ConfigMap argo",
        "pruned ConfigMap old-argo",
    ];
    assert_eq!(
        outcomes(&site.apply_as_predicted("--target bootstrap --prune")),
        expected
    );
    assert!(site.has(&old_token));

    let alone = site.apply("--target secrets");
    assert_eq!(named(&alone, "unchanged"), ["key", "token"]);
    assert_eq!(
        named(&site.apply("--target bootstrap,secrets --prune"), "pruned"),
        ["old-token"]
    );
}

#[test]
fn a_units_own_environment_labels_and_bounds_it() {
    let mut site = site!();
    let (argo, old) = (site.config_map("argo"), site.config_map("old"));
    let own = format!("{}-boot", site.name);
    site.nest("bootstrap", [&argo, &old]).unit("bootstrap")["environment"] = own.as_str().into();
    site.apply("--target bootstrap");
    assert_eq!(
        site.live(&argo)["metadata"]["labels"]["ekn.dev/environment"],
        own
    );
    let report = site
        .nest("bootstrap", [&argo])
        .apply("--target bootstrap --prune");
    assert_eq!(named(&report, "pruned"), ["old"]);
}

#[test]
fn an_object_that_two_targets_share_is_applied_once_and_stays_put() {
    let mut site = site!();
    let shared = site.config_map("shared");
    site.nest("secrets", [&shared]).nest("bootstrap", [&shared]);
    site.unit("bootstrap")["dependencies"] = json!(["secrets"]);
    assert_eq!(
        outcomes(&site.apply_as_predicted("--target bootstrap")),
        ["created ConfigMap shared"]
    );
    let live = site.live(&shared);
    site.apply("--target bootstrap --prune");
    assert_eq!(site.live(&shared), live);
}

#[test]
fn an_object_in_both_a_unit_and_the_instance_lives_while_either_declares_it() {
    let mut site = site!();
    let (argo, app, cni) = (
        site.config_map("argo"),
        site.config_map("app"),
        site.config_map("cni"),
    );
    site.route("apps", [&argo, &app])
        .nest("bootstrap", [&argo, &cni])
        .apply("--target bootstrap");

    let report = site
        .nest("bootstrap", [&cni])
        .apply("--target bootstrap --prune");
    assert_kept(&report, "argo", "the unit \"apps\" still declares it");

    site.nest("bootstrap", [&argo, &cni]).apply("--prune");
    let report = site
        .route("apps", [&app])
        .apply("--prune --prune-protected");
    assert_kept(&report, "argo", "the unit \"bootstrap\" still declares it");

    // The instance applied it last, so it is an ordinary object by now.
    assert_eq!(
        named(&site.nest("bootstrap", [&cni]).apply("--prune"), "pruned"),
        ["argo"]
    );
}

#[test]
fn a_name_with_a_variable_that_this_run_does_not_resolve_still_counts_as_declared() {
    let mut site = site!();
    let variables = with(
        &site.config_map("variables"),
        "/data",
        json!({ "zone": "east" }),
    );
    site.cluster.apply("someone", &variables);
    let source = json!([{ "kind": "ConfigMap", "name": "variables", "namespace": site.name }]);
    let post_build = json!({ "enable": true, "substituteFrom": source });
    let (zoned, anchor) = (site.config_map("web-${zone}"), site.config_map("anchor"));
    site.route("a", [&zoned, &anchor]).unit("a")["postBuild"] = post_build.clone();
    site.apply("");

    site.cluster
        .apply("someone", &with(&variables, "/data/zone", "west"));
    assert_eq!(named(&site.apply("--prune"), "pruned"), ["web-east"]);

    site.route("a", [&anchor]).route("b", [&zoned]).unit("b")["postBuild"] = post_build;
    assert_kept(
        &site.apply("--target a --prune"),
        "web-west",
        "the unit \"b\"",
    );
}

#[test]
fn a_removed_units_own_manager_still_counts_but_not_on_a_controllers_copy() {
    let mut site = site!();
    let goes = site.config_map("goes");
    site.route("b", [&goes]).unit("b")["fieldManager"] = "team".into();
    site.apply("");
    let annotations = site.live(&goes)["metadata"]["annotations"].clone();
    site.plant(
        "replicator",
        &with(
            &site.config_map("copy"),
            "/metadata/annotations",
            annotations,
        ),
    );
    let report = site.remove_unit("b").apply("--prune --allow-empty");
    assert_eq!(
        outcomes(&report),
        ["pruned ConfigMap goes", "kept ConfigMap copy"]
    );
}

#[test]
fn no_deps_leaves_out_the_warnings_about_dependencies_too() {
    let mut site = site!();
    site.unit("base");
    site.route("app", [&site.config_map("a")]).unit("app")["dependencies"] = json!(["base"]);
    site.bundle["rawFiles"] = json!([{ "name": "empty.yaml", "text": "", "unit": "base" }]);
    for command in ["kubeapply --dry-run", "clusterdiff --prune", "status"] {
        let run = || site.ekn(command).words("--target app");
        run().ok().says("empty.yaml holds no object");
        run().arg("--no-deps").ok().never_says("empty.yaml");
    }
}
