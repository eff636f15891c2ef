//! A set where a built-in kind needs a list.

use serde_json::{Value, json};

use crate::instance::instance;
use crate::support::cluster::Cluster;
use crate::support::{Project, checkout};

#[test]
fn it_is_refused_with_the_rewrite_at_any_depth() {
    needs!("lib");
    for (object, rewrite) in [
        (
            r#"Pod.a.spec.containers.web.image = "x""#,
            "  spec.containers = lib.mkNamedList { web = …; };",
        ),
        (
            r#"CronJob.a.spec.jobTemplate.spec.template.spec.initContainers = [ { env.A.value = "a"; } ]"#,
            "in the element that holds it:\n  env = lib.mkNamedList { A = …; };",
        ),
        (
            r#"Role.a.rules."0".commands = [ "get" ]"#,
            r#"  rules = lib.mkNumberedList { "0" = …; };"#,
        ),
        (
            "Service.a.spec.ports = lib.mkMerge [ (lib.mkDefault [ ]) { web.port = 80; } ]",
            "spec.ports` must be a list",
        ),
        (
            "Deployment.a.spec.template.spec.volumes = { }",
            "spec.template.spec.volumes` must be a list",
        ),
    ] {
        let wrong = instance(&[&format!("kubernetes.objects.shop.{object};")]);
        wrong.refusal().says(rewrite).says("shop/a   (a.nix)");
    }
}

#[test]
fn every_output_refuses_it_also_when_a_function_made_it() {
    needs!("lib");
    let wrong = instance(&["kubernetes.objects.shop.Service.a.spec = { };
        kubernetes.transformers = [ (o: lib.recursiveUpdate o { spec.ports.web.port = 80; }) ];"]);
    for output in [
        "manifestJSON",
        "config.kubernetes.generated",
        "config.kluctl.projectDir",
    ] {
        let read = wrong.0.eval(&format!("(import ./.).{output}"));
        read.fails().says("`spec.ports` must be a list");
    }
}

#[test]
fn custom_kinds_nulls_and_an_imports_empty_set_pass() {
    needs!("lib");
    let fine = instance(&[r#"importyaml.a.src = ./a.yaml;
        kubernetes.objects.shop = {
          Service.custom = { apiVersion = "example.org/v1"; spec.ports.web = 80; };
          Service.null.spec.ports = null;
          Pod.all.spec.containers = [ { args = map (o: o.metadata.name) config.kubernetes.generated; } ];
        };"#])
    .with("a.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: chart}, spec: {tolerations: {}}}");
    assert_eq!(
        fine.object("Pod", "all")["spec"]["containers"][0]["args"],
        json!(["chart", "all", "custom", "null"])
    );
}

#[test]
fn the_table_agrees_with_the_api_server() {
    needs!("lib", "etcd", "kube-apiserver");
    let project = Project::new();
    project.write(
        "openapi.json",
        Cluster::start().get("/openapi/v2").unwrap().to_string(),
    );
    let script = checkout().join("scripts/listFields.nix");
    let made = project.eval(&format!(
        "builtins.fromJSON (import {script:?} {{ openapi = ./openapi.json; }})"
    ));
    let served = made.ok().json();
    let table: Value =
        serde_json::from_str(include_str!("../../nix/objects/list-fields.json")).unwrap();
    assert_eq!(table["types"]["core.v1.Container"]["env"], json!([]));
    // A newer server has more fields, and none of ours has stopped being a list.
    for (name, fields) in table["types"].as_object().unwrap() {
        for (field, shape) in fields.as_object().unwrap() {
            let now = &served["types"][name][field];
            assert!(
                !now.is_null() && now.is_array() == shape.is_array(),
                "{name}.{field}"
            );
        }
    }
}
