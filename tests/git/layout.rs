//! Which file each object goes to: `ekn-build tree`.

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::repo::{add_tofu_unit, add_unit, bundle, config_map, object, secret};
use crate::support::objects;
use crate::support::{Output, Project};

fn tree(bundle: &Value) -> (Project, Output) {
    let project = Project::new();
    let step = project.ekn_build().words("tree - -o out");
    let output = step.stdin(bundle.to_string()).run();
    (project, output)
}

#[track_caller]
fn written(bundle: &Value) -> Project {
    let (project, output) = tree(bundle);
    assert_eq!(output.code, Some(0), "{output}");
    project
}

#[track_caller]
fn refused(bundle: &Value) -> Output {
    let (project, output) = tree(bundle);
    assert_eq!(output.code, Some(1), "{output}");
    assert_eq!(project.path().read_dir().unwrap().count(), 0);
    output
}

fn files(project: &Project) -> Vec<String> {
    let root = project.join("out");
    let entries = WalkDir::new(&root).into_iter().map(Result::unwrap);
    let mut files: Vec<String> = (entries.filter(|entry| entry.file_type().is_file()))
        .map(|entry| {
            entry
                .path()
                .strip_prefix(&root)
                .unwrap()
                .display()
                .to_string()
        })
        .collect();
    files.sort();
    files
}

fn kustomize(project: &Project, path: &str) -> Vec<Value> {
    let build = project.program("kustomize").arg("build");
    objects(&build.arg(format!("out/{path}")).ok().stdout)
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects
        .iter()
        .map(|o| o["metadata"]["name"].as_str().unwrap())
        .collect()
}

fn role(name: &str) -> Value {
    object("rbac.authorization.k8s.io/v1", "ClusterRole", None, name)
}

#[test]
fn each_object_has_a_file_under_its_units_path() {
    let mut bundle = bundle([config_map("loose", "x")]);
    bundle["settings"]["deployment"]["path"] = "./rest/".into();
    let apps = [
        config_map("web", "on"),
        object("v1", "Namespace", None, "shop"),
    ];
    add_unit(&mut bundle, "apps", "clusters//prod/./apps", &apps);
    add_tofu_unit(&mut bundle, "infra", "infra", "/nix/store/x");
    let project = written(&bundle);
    assert_eq!(
        files(&project),
        [
            "clusters/prod/apps/kustomization.yaml",
            "clusters/prod/apps/none/Namespace/shop.yaml",
            "clusters/prod/apps/shop/ConfigMap/web.yaml",
            "infra/config.tf.json",
            "infra/providers.json",
            "rest/kustomization.yaml",
            "rest/shop/ConfigMap/loose.yaml",
        ]
    );
    insta::assert_snapshot!(project.read("out/clusters/prod/apps/kustomization.yaml"), @r"
    apiVersion: kustomize.config.k8s.io/v1beta1
    kind: Kustomization
    resources:
    - shop/ConfigMap/web.yaml
    - none/Namespace/shop.yaml
    ");
    insta::assert_snapshot!(project.read("out/clusters/prod/apps/shop/ConfigMap/web.yaml"), @r#"
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: web
      namespace: shop
      labels:
        ekn.dev/deployment-unit: apps
    data:
      value: "on"
    "#);
}

#[test]
fn awkward_names_get_safe_distinct_files_that_kustomize_reads() {
    needs!("kustomize");
    let long = |end: &str| format!("{}{end}", "x".repeat(252));
    let mut all = [
        "system:auth-delegator",
        "system_auth-delegator",
        "system%3Aauth-delegator",
        "Admin",
        "admin",
        ".git",
        "a..b",
        "a b",
        "a/b",
        "a\\b",
        "-rf",
        "é",
        "aux",
        "kustomization",
        "a.ksops-generator",
        "https://example.invalid",
        "a#b?c*",
    ]
    .map(String::from)
    .to_vec();
    all.extend([long("a"), long("b")]);
    let project = written(&bundle(all.iter().map(|name| role(name))));

    let files = files(&project);
    assert!(files.contains(&"none/ClusterRole/system%3Aauth-delegator.yaml".into()));
    let mut folded: Vec<String> = files.iter().map(|file| file.to_lowercase()).collect();
    folded.sort();
    folded.dedup();
    assert_eq!(folded.len(), all.len() + 1);
    all.sort();
    assert_eq!(names(&kustomize(&project, ".")), all);
}

#[test]
fn kinds_of_one_name_are_told_apart_by_group() {
    let cluster = |group: &str, name| object(&format!("{group}/v1"), "Cluster", Some("db"), name);
    let project = written(&bundle([
        cluster("postgresql.cnpg.io", "main"),
        cluster("cluster.x-k8s.io", "main"),
        cluster("cluster.x-k8s.io", "alone"),
    ]));
    assert_eq!(
        files(&project),
        [
            "db/Cluster.cluster.x-k8s.io/main.yaml",
            "db/Cluster.postgresql.cnpg.io/main.yaml",
            "db/Cluster/alone.yaml",
            "kustomization.yaml",
        ]
    );
}

#[test]
fn a_namespace_named_none_is_not_the_absence_of_one() {
    let thing = |namespace| object("example.org/v1", "Thing", namespace, "a");
    assert_eq!(
        files(&written(&bundle([thing(None), thing(Some("none"))]))).len(),
        3
    );
}

#[test]
fn names_that_go_up_are_refused_together() {
    let bundle = bundle([
        role("../../evil"),
        role(".."),
        object("v1", "ConfigMap", Some(".."), "a"),
    ]);
    insta::assert_snapshot!(refused(&bundle).stderr, @r#"
    error: these objects cannot be given a file

      ClusterRole ../../evil   (cluster.nix)
        metadata.name: must not hold ".."

      ClusterRole ..   (cluster.nix)
        metadata.name: must not hold ".."

      ConfigMap ../a   (cluster.nix)
        metadata.namespace: must not hold ".."
    "#);
}

#[test]
fn unit_paths_and_names_that_leave_the_branch_are_refused() {
    let long = "x".repeat(256);
    for path in [
        "..",
        "../x",
        "a/../b",
        "/apps",
        "a/.GIT/hooks",
        "a\\b",
        "a\nb",
        &long,
    ] {
        let mut bundle = bundle([]);
        add_unit(&mut bundle, "apps", path, &[]);
        refused(&bundle).says("deployment.units.apps.path cannot be");
    }
    let mut named = bundle([]);
    add_tofu_unit(&mut named, "../infra", "infra", "x");
    refused(&named).says("a unit cannot be named \"../infra\"");

    let mut unrouted = bundle([role("a")]);
    unrouted["settings"]["deployment"]["path"] = "../x".into();
    refused(&unrouted).says("deployment.path cannot be");
}

#[test]
fn an_empty_unit_builds_to_nothing() {
    needs!("kustomize");
    let mut bundle = bundle([]);
    add_unit(&mut bundle, "apps", "apps", &[]);
    let project = written(&bundle);
    assert_eq!(files(&project), ["apps/kustomization.yaml"]);
    assert!(
        project
            .read("out/apps/kustomization.yaml")
            .ends_with("resources: []\n")
    );
    assert_eq!(
        project
            .program("kustomize")
            .words("build out/apps")
            .ok()
            .stdout,
        ""
    );
}

#[test]
fn a_unit_at_the_root_does_not_take_in_those_beneath_it() {
    needs!("kustomize");
    let mut bundle = bundle([]);
    add_unit(&mut bundle, "root", "./", &[config_map("top", "x")]);
    // Its path is also the root unit's folder for that namespace.
    add_unit(&mut bundle, "shop", "shop", &[config_map("middle", "x")]);
    add_unit(
        &mut bundle,
        "deep",
        "shop/deep",
        &[config_map("bottom", "x")],
    );
    let project = written(&bundle);
    for (path, name) in [(".", "top"), ("shop", "middle"), ("shop/deep", "bottom")] {
        assert_eq!(names(&kustomize(&project, path)), [name]);
    }
}

#[test]
fn units_that_share_a_path_share_a_kustomization_and_keep_their_labels() {
    needs!("kustomize");
    let mut bundle = bundle([]);
    add_unit(&mut bundle, "a", "apps", &[config_map("a", "x")]);
    add_unit(&mut bundle, "b", "./apps/", &[config_map("b", "x")]);
    let built = kustomize(&written(&bundle), "apps");
    let units = built
        .iter()
        .map(|o| &o["metadata"]["labels"]["ekn.dev/deployment-unit"]);
    assert_eq!(units.collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_unit_with_modules_needs_a_path_of_its_own() {
    let mut with_unrouted = bundle([role("a")]);
    add_unit(&mut with_unrouted, "bootstrap", "./", &[]);
    with_unrouted["settings"]["units"]["bootstrap"]["handApplied"] = true.into();
    refused(&with_unrouted)
        .says("objects of no unit")
        .says("deployment.units.bootstrap.path =");

    let mut with_unit = with_unrouted;
    with_unit["objects"] = json!([]);
    written(&with_unit);
    add_unit(&mut with_unit, "apps", ".", &[]);
    refused(&with_unit).says("shares \"./\" with the unit \"apps\"");
}

#[test]
fn a_hand_applied_unit_and_another_may_each_hold_the_same_object() {
    let mut bundle = bundle([config_map("a", "x")]);
    add_unit(&mut bundle, "boot", "boot", &[]);
    bundle["nested"] = json!({ "boot": { "objects": [{ "object": config_map("a", "y") }] } });
    let project = written(&bundle);
    assert!(
        project
            .read("out/shop/ConfigMap/a.yaml")
            .contains("value: x")
    );
    assert!(
        project
            .read("out/boot/shop/ConfigMap/a.yaml")
            .contains("value: \"y\"")
    );
}

#[test]
fn paths_that_no_file_system_can_hold_together_are_refused() {
    for (first, second, fault) in [
        ("apps", "Apps", "differ only in case"),
        ("./", "shop/ConfigMap/a.yaml", "both a file and a folder"),
        ("./", "kustomization.yaml/x", "both a file and a folder"),
    ] {
        let mut bundle = bundle([]);
        add_unit(&mut bundle, "a", first, &[config_map("a", "x")]);
        add_unit(&mut bundle, "b", second, &[]);
        refused(&bundle).says(fault);
    }
    let mut bundle = bundle([config_map("kustomization", "x")]);
    add_unit(&mut bundle, "b", "shop/ConfigMap", &[]);
    refused(&bundle).says("one file would have two contents");
}

#[test]
fn two_opentofu_units_cannot_share_a_path() {
    let mut bundle = bundle([]);
    add_tofu_unit(&mut bundle, "a", "infra", "x");
    add_tofu_unit(&mut bundle, "b", "./infra", "x");
    refused(&bundle).says("\"a\" and \"b\" share the path");
}

#[test]
fn a_seeded_object_is_withheld_and_named() {
    let mut seeded = secret("token", json!({ "token": "$ekn:env:TOKEN" }));
    seeded["metadata"]["annotations"] = json!({ "ekn.dev/env-0": "TOKEN" });
    let (project, output) = tree(&bundle([seeded, config_map("web", "x")]));
    output
        .says("warning: seeded objects are not committed")
        .says("Secret shop/token")
        .never_says("in clear");
    assert_eq!(
        files(&project),
        ["kustomization.yaml", "shop/ConfigMap/web.yaml"]
    );
    assert!(!project.read("out/kustomization.yaml").contains("token"));
}

#[test]
fn a_raw_file_keeps_its_order_of_keys() {
    let text = "kind: ConfigMap\napiVersion: v1\ndata:\n  z: a\n  a: z\nmetadata:\n  name: raw\n";
    let mut bundle = bundle([]);
    bundle["rawFiles"] = json!([{ "name": "raw.yaml", "text": text }]);
    assert_eq!(written(&bundle).read("out/none/ConfigMap/raw.yaml"), text);
}

#[test]
fn the_plain_tree_has_objects_alone_and_overwrites_nothing() {
    let project = Project::new();
    let manifests = json!([config_map("web", "x"), role("a:b")]);
    project.write("in.json", manifests.to_string());
    project
        .ekn_build()
        .words("tree --plain in.json -o out")
        .ok();
    assert_eq!(
        files(&project),
        ["none/ClusterRole/a%3Ab.yaml", "shop/ConfigMap/web.yaml"]
    );
    project
        .ekn_build()
        .words("tree --plain in.json -o out")
        .fails()
        .says("out is not empty");
    project
        .ekn_build()
        .words("tree in.json -o other")
        .fails()
        .says("--plain");
}

#[test]
fn kustomize_gives_back_real_manifests_object_for_object() {
    needs!("kustomize", "corpus");
    let text = std::fs::read_to_string(crate::support::corpus().join("flux.yaml")).unwrap();
    let real = objects(&text);
    assert_eq!(kustomize(&written(&bundle(real.clone())), "."), real);
}
