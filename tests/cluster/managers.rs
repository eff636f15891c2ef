//! Field managers: conflicts, adoption, the hand-over, and `reclaim`.

use serde_json::{Value, json};

use crate::objects::{namespace, with};
use crate::site::{Site, about, named, outcomes};
use crate::support::cluster::path_of;

fn apply_client_side(site: &Site, object: &Value) {
    let apply = site.cluster.kubectl().words("apply --validate=false -f -");
    apply.stdin(object.to_string()).ok();
}

#[test]
fn each_field_taken_from_a_foreign_manager_is_reported() {
    let mut site = site!();
    let map = with(
        &site.config_map("a"),
        "/data",
        json!({ "a": "1", "b": "1", "c": "1" }),
    );
    site.cluster
        .apply("helm", &with(&map, "/data", json!({ "a": "0", "b": "1" })));
    site.cluster.apply(
        "kube-controller-manager",
        &with(&map, "/data", json!({ "c": "0" })),
    );
    let predicted = site.declare([&map]).apply("--dry-run");
    assert_eq!(
        about(&predicted, "a")["taken"],
        json!([{ "field": "data.a", "manager": "helm" }])
    );

    let applied = site
        .ekn("kubeapply")
        .ok()
        .says("data.a: taken from \"helm\"");
    applied
        .never_says("data.b")
        .never_says("kube-controller-manager");
    assert_eq!(site.live(&map)["data"], map["data"]);
}

#[test]
fn no_force_fails_and_leaves_the_field_to_its_owner() {
    let mut site = site!();
    let map = site.config_map("a");
    site.declare([&map]).apply("--no-force");
    site.cluster.patch(
        "kubectl-edit",
        &path_of(&map),
        &json!({ "data": { "a": "edited" } }),
    );
    for command in ["kubeapply", "kubeapply --dry-run", "clusterdiff"] {
        site.ekn(command)
            .arg("--no-force")
            .fails()
            .says("data.a: owned by \"kubectl-edit\"");
    }
    assert_eq!(site.live(&map)["data"]["a"], "edited");
}

#[test]
fn replicas_taken_back_from_an_undeclared_autoscaler_are_warned_of() {
    let mut site = site!();
    let web = with(&site.deployment("web"), "/spec/replicas", 2);
    site.declare([&web]).apply("");
    let scale = format!("{}/scale", path_of(&web));
    site.cluster.patch(
        "kube-controller-manager",
        &scale,
        &json!({ "spec": { "replicas": 5 } }),
    );
    site.ekn("kubeapply")
        .ok()
        .says("spec.replicas: each apply undoes a HorizontalPodAutoscaler");
}

#[test]
fn fields_of_a_client_side_apply_are_taken_over_and_removed() {
    needs!("kubectl");
    let mut site = site!();
    let web = site.deployment("web");
    let env = json!([{ "name": "OLD", "value": "1" }]);
    let old = with(&web, "/spec/template/spec/containers/0/env", env);
    apply_client_side(&site, &old);

    let diff = site.declare([&web]).diff("").stdout;
    let changed = diff
        .lines()
        .skip(2)
        .filter(|line| line.starts_with(['+', '-']));
    let changed: Vec<String> = changed.map(|line| line.replace(' ', "")).collect();
    let label = format!("+ekn.dev/environment:{}", site.name);
    assert_eq!(
        changed,
        ["+labels:", &label, "-env:", "--name:OLD", "-value:\"1\""]
    );

    let named = "the undeclared values in: spec.template.spec.containers\n";
    site.ekn("kubeapply --dry-run").ok().says(named);
    site.ekn("kubeapply").ok().says(named);
    let live = site.live(&web);
    assert!(live["spec"]["template"]["spec"]["containers"][0]["env"].is_null());
    let note = json!({ "ekn.dev/added": "{}" });
    assert_eq!(live["metadata"]["annotations"], note);
    assert_eq!(site.managers(&web), ["ekn"]);
    assert_eq!(outcomes(&site.apply("")), ["unchanged Deployment web"]);
}

#[test]
fn after_a_hand_over_ekn_owns_no_field_and_the_successor_can_drop_any() {
    let mut site = site!();
    let map = site.config_map("argo");
    let at_first = with(&map, "/data/only-at-first", "1");
    site.nest("bootstrap", [&at_first]).unit("bootstrap")["fieldManager"] =
        "argocd-controller".into();
    site.apply("--target bootstrap");
    assert_eq!(site.managers(&map), ["argocd-controller"]);

    let synced = site
        .cluster
        .apply("argocd-controller", &with(&map, "/data/a", "synced"));
    assert_eq!(synced["data"], json!({ "a": "synced" }));

    // The price: a second bootstrap overwrites the successor, and meets no conflict.
    assert_eq!(
        site.ekn("kubeapply --target bootstrap --no-force")
            .ok()
            .stderr,
        ""
    );
    assert_eq!(site.live(&map)["data"]["a"], "1");
}

#[test]
fn reclaim_lets_a_new_manager_remove_what_the_old_one_applied() {
    let mut site = site!();
    let (both, only_old) = (site.config_map("both"), site.config_map("only-old"));
    let with_more = |map| with(map, "/data/old", "1");
    site.declare([&with_more(&both), &with_more(&only_old)])
        .apply("");
    site.bundle["settings"]["deployment"]["fieldManager"] = "new".into();
    site.declare([&both])
        .ekn("kubeapply")
        .ok()
        .says("`ekn reclaim --field-manager-from ekn`");
    assert_eq!(site.live(&both)["data"]["old"], "1");

    site.declare([&both, &only_old, &site.config_map("absent")]);
    let before = site.live(&both);
    site.ekn("reclaim --dry-run")
        .ok()
        .says("2 reclaimed, 0 unchanged (dry run)");
    assert_eq!(site.live(&both), before);

    site.ekn("reclaim").ok().says("/both: from ekn to new");
    assert_eq!(site.live(&both)["data"], before["data"]);
    site.ekn("reclaim").ok().says("0 reclaimed, 2 unchanged");
    site.apply("");
    for map in [&both, &only_old] {
        assert_eq!(site.managers(map), ["new"]);
        assert_eq!(site.live(map)["data"], map["data"]);
    }
}

#[test]
fn reclaim_takes_several_managers_leaves_updates_and_keeps_to_its_target() {
    let mut site = site!();
    let (map, other) = (site.config_map("a"), site.config_map("other"));
    for manager in ["one", "two"] {
        site.cluster
            .apply(manager, &with(&map, "/data", json!({ manager: "1" })));
    }
    site.cluster
        .patch("one", &path_of(&map), &json!({ "data": { "edited": "1" } }));
    site.cluster.apply("one", &other);
    site.declare([&other]).route("apps", [&map]);
    let reclaim =
        site.ekn("reclaim --target apps --field-manager-from one --field-manager-from two -o json");
    assert_eq!(named(&reclaim.ok().json(), "reclaimed"), ["a"]);
    assert_eq!(
        [site.managers(&map), site.managers(&other)],
        [vec!["ekn", "ekn-reclaim", "one"], vec!["one"]]
    );
    site.apply("--target apps");
    assert_eq!(site.live(&map)["data"], json!({ "a": "1", "edited": "1" }));
}

#[test]
fn reclaim_refuses_when_the_old_manager_is_the_new_one() {
    let mut site = site!();
    site.declare([&site.config_map("a")])
        .ekn("reclaim")
        .fails()
        .says("are both \"ekn\"");
}

#[test]
fn labelling_an_object_of_client_side_apply_leaves_its_content() {
    needs!("kubectl");
    let mut site = site!();
    let theirs = site.config_map("theirs");
    apply_client_side(&site, &theirs);
    let labelled = site.object(
        "v1 ConfigMap",
        "theirs",
        json!({ "metadata": { "labels": { "a": "b" } } }),
    );
    site.declare([&labelled]).apply("");
    assert_eq!(site.live(&labelled)["data"]["a"], "1");
}

#[test]
fn the_engine_is_foreign_even_if_some_unit_borrows_its_name() {
    let mut site = site!();
    let map = site.config_map("a");
    site.cluster
        .apply("argocd-controller", &with(&map, "/data/a", "synced"));
    site.declare([&map]).nest("bootstrap", []).unit("bootstrap")["fieldManager"] =
        "argocd-controller".into();
    site.ekn("kubeapply --no-force")
        .fails()
        .says("owned by \"argocd-controller\"");
}

#[test]
fn taking_another_environments_object_is_reported_and_no_force_refuses() {
    let mut site = site!();
    let maps = site.config_maps(10);
    site.cluster.apply(
        "ekn",
        &with(&maps[0], "/metadata/labels/ekn.dev~1environment", "other"),
    );
    let belongs = "it belongs to the environment \"other\"";
    site.declare(&maps)
        .ekn("kubeapply --no-force")
        .fails()
        .says(belongs);
    site.ekn("kubeapply").ok().says(belongs);
}

#[test]
fn a_move_away_from_a_units_manager_names_the_way_to_drop_its_fields() {
    let mut site = site!();
    let map = site.config_map("a");
    site.route("apps", [&with(&map, "/data/old", "1")])
        .unit("apps")["fieldManager"] = "team".into();
    site.apply("");
    site.remove_unit("apps")
        .declare([&with(&map, "/data/a", "2")]);
    site.ekn("kubeapply")
        .ok()
        .says("`ekn reclaim --field-manager-from team`");
    site.ekn("reclaim --field-manager-from team").ok();
    site.apply("");
    assert_eq!(site.live(&map)["data"], json!({ "a": "2" }));
}

#[test]
fn an_immutable_field_that_only_client_side_apply_set_is_predicted_and_recreated() {
    needs!("kubectl");
    let mut site = site!();
    let set = with(&site.deployment("db"), "/kind", "StatefulSet");
    let old = with(&set, "/spec/podManagementPolicy", "Parallel");
    apply_client_side(&site, &old);
    let refused = site.declare([&set]).ekn("kubeapply --dry-run").fails();
    refused.says("--allow-recreate deletes the object");
    let report = site.apply_as_predicted("--allow-recreate");
    assert_eq!(outcomes(&report), ["recreated StatefulSet db"]);
    assert_eq!(
        site.live(&set)["spec"]["podManagementPolicy"],
        "OrderedReady"
    );
}

#[test]
fn declaring_a_namespace_leaves_the_labels_that_kubectl_gave_it() {
    needs!("kubectl");
    let mut site = site!();
    let home = namespace(&site.name);
    let guarded = with(&home, "/metadata/labels/mesh", "on");
    apply_client_side(&site, &guarded);
    site.declare([&home]).apply("");
    assert_eq!(site.live(&home)["metadata"]["labels"]["mesh"], "on");
}

#[test]
fn a_field_that_excludes_one_of_client_side_apply_takes_its_place() {
    needs!("kubectl");
    let mut site = site!();
    let with_env = |env| {
        with(
            &site.deployment("web"),
            "/spec/template/spec/containers/0/env",
            json!([env]),
        )
    };
    let new = json!({ "name": "T", "valueFrom": { "secretKeyRef": { "name": "a", "key": "b" } } });
    let (old, web) = (
        with_env(json!({ "name": "T", "value": "1" })),
        with_env(new.clone()),
    );
    apply_client_side(&site, &old);

    site.declare([&with(&web, "/spec/replicas", -1)])
        .ekn("kubeapply")
        .fails();
    assert_eq!(site.managers(&web), ["kubectl-client-side-apply"]);
    // Among many of its kind, it is not in the list that an apply reads.
    let others = Vec::from_iter((0..10).map(|n| site.deployment(&format!("d{n}"))));
    let report = site
        .declare(others.iter().chain([&web]))
        .apply_as_predicted("");
    assert_eq!(named(&report, "changed"), ["web"]);
    assert_eq!(
        site.live(&web)["spec"]["template"]["spec"]["containers"][0]["env"],
        json!([new])
    );
    assert_eq!(site.managers(&web), ["ekn"]);
}

#[test]
fn a_release_of_either_helm_is_taken_over_by_reclaim() {
    needs!("helm", "helm3");
    for helm in ["helm", "helm3"] {
        let mut site = site!();
        let (map, theirs) = (site.config_map("a"), site.config_map("theirs"));
        site.project
            .write(
                "chart/Chart.yaml",
                "{apiVersion: v2, name: app, version: 1.0.0}",
            )
            .write(
                "chart/templates/a.yaml",
                with(&map, "/data/old", "1").to_string(),
            )
            .write("chart/templates/theirs.yaml", theirs.to_string());
        let install = site
            .project
            .program(helm)
            .words("install app ./chart --namespace");
        install
            .arg(&site.name)
            .env("KUBECONFIG", &site.cluster.kubeconfig)
            .ok();

        let words = "reclaim --field-manager-from helm";
        let labelled = site.object("v1 ConfigMap", "theirs", json!({}));
        let run = site.declare([&map, &labelled]).ekn("kubeapply").ok();
        run.says("Helm release \"app\"").says(words);
        site.ekn(words).ok().says("1 reclaimed");
        site.ekn("kubeapply").ok().never_says("Helm");
        assert_eq!(site.live(&theirs)["data"], theirs["data"]);
        assert_eq!(site.live(&map)["data"], map["data"]);
    }
}

#[test]
fn one_manager_in_and_outside_a_hand_applied_unit_empties_nothing_and_names_what_goes() {
    let mut site = site!();
    let (map, home) = (site.config_map("a"), namespace(&site.name));
    let guarded = with(&home, "/metadata/labels/mesh", "on");
    site.nest("boot", [&map, &guarded]).apply("--target boot");

    let bare = site.object("v1 ConfigMap", "a", json!({}));
    let run = site.declare([&home, &bare]).ekn("kubeapply").fails();
    run.says("this replaces metadata.labels.mesh; if it is declared both in and outside the unit \"boot\"")
        .says("would remove the content");
    assert_eq!(site.live(&map)["data"], map["data"]);
    site.declare([&map])
        .ekn("kubeapply")
        .ok()
        .never_says("warning");
}

#[test]
fn a_hook_that_helm_made_is_not_said_to_be_of_a_nameless_release() {
    let mut site = site!();
    let map = site.config_map("hook");
    site.cluster.apply("helm", &map);
    let run = site.declare([&map]).ekn("kubeapply").ok();
    run.says("the fields that Helm set stay");
}
