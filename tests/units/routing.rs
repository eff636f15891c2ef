//! Objects and raw files that are routed to a unit.

use serde_json::json;

use crate::{committed, configured, kustomize, names, render};

const ROUTED: &str = r#"
    deployment.units = { apps.path = "apps"; db.path = "apps/db"; empty.path = "empty"; };
    deployment.units.db.annotations.owner = object: "${object.kind}-${object.metadata.name}";
    kubernetes.objects.shop.ConfigMap = {
      web = { ekn.deploymentUnit = "apps"; data = { on = "on"; mode = "0644"; date = "2001-12-14"; text = "a\n b\n"; }; };
      db.ekn.gitOpsTarget = "db";
      loose = { };
    };
    kubernetes.objects.none.ClusterRole."system:auth-delegator" = { ekn.deploymentUnit = "apps"; rules = [ ]; };
    kubernetes.rawFiles = [ { path = ./raw.yaml; deploymentUnit = "db"; } ];
"#;

const RAW: &str =
    "kind: ConfigMap\napiVersion: v1\nmetadata: {name: raw, namespace: shop}\ndata: {z: a, a: z}\n";

#[test]
fn routed_objects_stay_in_generated_and_target_selects_them() {
    needs!("lib");
    let project = configured(ROUTED);
    project.write("raw.yaml", RAW);
    assert_eq!(
        names(&render(&project, "")),
        ["system:auth-delegator", "db", "loose", "web"]
    );
    let both = render(&project, "--target apps,db");
    assert_eq!(names(&both), ["system:auth-delegator", "db", "raw", "web"]);
    assert_eq!(
        both[2]["metadata"]["annotations"],
        json!({ "owner": "ConfigMap-raw" })
    );
    assert!(both.iter().all(|object| object.get("ekn").is_none()));
    assert_eq!(
        render(&project, "--target empty"),
        [] as [serde_json::Value; 0]
    );
    project
        .ekn()
        .words("render --target app")
        .fails()
        .says("no unit \"app\"")
        .says("apps, db, empty");
}

#[test]
fn kustomize_builds_each_committed_unit_to_what_render_prints() {
    needs!("lib", "kustomize");
    let project = configured(ROUTED);
    project.write("raw.yaml", RAW);
    let branch = committed(&project, "deploy");
    for (unit, path) in [("apps", "apps"), ("db", "apps/db"), ("empty", "empty")] {
        assert_eq!(
            kustomize(&branch, path),
            render(&project, &format!("--target {unit}"))
        );
    }
    assert_eq!(names(&kustomize(&branch, ".")), ["loose"]);
}

#[test]
fn a_built_bundle_gives_the_tree_that_commit_writes() {
    needs!("lib");
    let project = configured(ROUTED);
    project.write("raw.yaml", RAW);
    let branch = committed(&project, "deploy");
    project
        .ekn_build()
        .words("tree -o tree")
        .arg(project.build("bundle"))
        .ok();
    project
        .ekn_build()
        .words("diff --exit-code tree")
        .arg(branch.path())
        .ok();
}

#[test]
fn routing_to_a_unit_that_cannot_take_the_object_is_an_error() {
    needs!("lib");
    for (object, fault) in [
        (
            r#"{ ekn.deploymentUnit = "aps"; }"#,
            "\"aps\", which is not declared",
        ),
        (r#"{ ekn.deploymentUnit = "infra"; }"#, "OpenTofu unit"),
        (
            r#"ekn.envSeeded { ekn.deploymentUnit = "apps"; stringData.a = ekn.envSeed "A"; }"#,
            "is seeded",
        ),
    ] {
        let project = configured(&format!(
            r#"deployment.units = {{ apps = {{ }}; infra.class = "tf"; }};
               kubernetes.objects.shop.Secret.a = {object};"#
        ));
        project
            .ekn()
            .arg("render")
            .fails()
            .says("Secret shop/a")
            .says(fault);
    }
}

#[test]
fn a_unit_path_or_name_that_goes_up_is_refused() {
    needs!("lib");
    for unit in [r#"apps.path = "a/../../b""#, r#""..".path = "apps""#] {
        let project = configured(&format!("deployment.units.{unit};"));
        project
            .commit_all()
            .ekn()
            .arg("commit")
            .fails()
            .says("`..`");
    }
}
