//! Units with `modules` of their own.

use serde_json::json;

use crate::{committed, configured, kustomize, names, render};

#[test]
fn a_nested_instance_is_separate_and_reads_its_parent() {
    needs!("lib", "kustomize");
    let project = configured(
        r#"ekn.environment = "prod";
           kubernetes.transformers = [ (object: object // { data.transformed = "outer"; }) ];
           kubernetes.objects.shop.ConfigMap = { outer = { }; routed.ekn.deploymentUnit = "boot"; };
           deployment.units.boot = { path = "boot"; modules = [ ./boot.nix ]; };"#,
    );
    project.write(
        "raw.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: raw, namespace: shop}}",
    );
    project.write(
        "boot.nix",
        r#"{ config, parent, ... }: {
             kubernetes.objects.shop.ConfigMap.inner = {
               ekn.deploymentUnit = "ignored";
               data = { branch = parent.deployment.deployBranch; inherit (config.ekn) environment; };
             };
             kubernetes.rawFiles = [ { path = ./raw.yaml; } ];
           }"#,
    );
    assert_eq!(names(&render(&project, "")), ["outer", "routed"]);
    let unit = render(&project, "--target boot");
    assert_eq!(names(&unit), ["inner", "raw", "routed"]);
    assert_eq!(
        unit[0]["data"],
        json!({ "branch": "deploy", "environment": "prod" })
    );
    assert!(
        unit.iter()
            .all(|o| o["metadata"]["labels"] == json!({ "ekn.dev/deployment-unit": "boot" }))
    );

    let branch = committed(&project, "deploy");
    assert_eq!(kustomize(&branch, "boot"), unit);
    assert_eq!(names(&kustomize(&branch, ".")), ["outer"]);
}

#[test]
fn a_nested_instance_can_set_its_own_environment() {
    needs!("lib");
    let project = configured(
        r#"ekn.environment = "prod";
           deployment.units.boot = { path = "boot"; modules = [ ({ config, ... }: {
             ekn.environment = "shared";
             kubernetes.objects.shop.ConfigMap.${config.ekn.environment} = { };
           }) ]; };"#,
    );
    assert_eq!(names(&render(&project, "--target boot")), ["shared"]);
}

#[test]
fn a_nested_instance_renders_a_chart_and_the_unit_wins_over_its_labels() {
    needs!("lib", "helm");
    let project = configured(
        r#"deployment.units.boot = {
             path = "boot";
             labels."app.kubernetes.io/instance" = "root";
             modules = [ { helm.releases.engine.chart = ./chart; } ];
           };"#,
    );
    project.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: engine\nversion: 1.0.0\n",
    );
    project.write(
        "chart/templates/settings.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n  labels:\n    app.kubernetes.io/instance: {{ .Release.Name }}\n",
    );
    let unit = render(&project, "--target boot");
    assert_eq!(names(&unit), ["settings"]);
    assert_eq!(
        unit[0]["metadata"]["labels"]["app.kubernetes.io/instance"],
        "root"
    );
}

#[test]
fn a_nested_instance_is_evaluated_only_when_its_unit_is_asked_for() {
    needs!("lib");
    let project = configured(
        r#"kubernetes.objects.shop.ConfigMap.outer = { };
           deployment.units.boot = { path = "boot"; modules = [ {
             kubernetes.objects.shop.ConfigMap.inner.data.a = throw "it was evaluated";
           } ]; };"#,
    );
    assert_eq!(names(&render(&project, "")), ["outer"]);
    project
        .ekn()
        .words("render --target boot")
        .fails()
        .says("it was evaluated");
}

#[test]
fn a_nested_instances_assertions_hold() {
    needs!("lib");
    let project = configured(
        r#"deployment.units.boot = { path = "boot"; modules = [ {
             assertions = [ { assertion = false; message = "the engine needs a domain"; } ];
           } ]; };"#,
    );
    project
        .commit_all()
        .ekn()
        .arg("commit")
        .fails()
        .says("the engine needs a domain");
}

#[test]
fn reading_the_parents_rendered_units_recurses() {
    needs!("lib");
    let project = configured(
        r#"deployment.units.boot = { path = "boot"; modules = [ ({ parent, ... }: {
             kubernetes.objects.shop.ConfigMap.a.data.all = builtins.toJSON parent.kubernetes.deploymentUnits;
           }) ]; };"#,
    );
    project
        .ekn()
        .words("render --target boot")
        .fails()
        .says("infinite recursion")
        .says("`parent`");
}

#[test]
fn both_levels_may_import_a_module_that_declares_a_unit() {
    needs!("lib");
    let project = configured(
        r#"imports = [ ./shared.nix ];
           deployment.units.boot = { path = "boot"; modules = [ ./shared.nix { kubernetes.objects.shop.ConfigMap.inner = { }; } ]; };"#,
    );
    let shared = r#"{ deployment.units.other = { path = "other"; modules = [ { } ]; }; }"#;
    project.write("shared.nix", shared);
    assert_eq!(names(&render(&project, "--target boot")), ["inner"]);
}
