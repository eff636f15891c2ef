//! Options and arguments that a switcher's modules use, and that no topic's tests reach.

use std::fs;

use serde_json::json;

use crate::support::Project;

#[test]
fn the_units_are_listed_with_who_applies_each() {
    needs!("lib");
    let project = Project::with_module(
        r#"{
          deployment.fieldManager = "house";
          deployment.units = {
            apps.path = "apps";
            boot = { path = "boot"; modules = [ { } ]; fieldManager = "engine"; };
            infra = { path = "infra"; class = "tf"; modules = [ { } ]; };
          };
        }"#,
    );
    let views =
        "with (import ./.).config.deployment; [ declaredUnits handAppliedUnits unitFieldManagers ]";
    assert_eq!(
        project.eval(views).ok().json(),
        json!([
            ["apps", "boot", "infra"],
            ["boot", "infra"],
            { "apps": "house", "boot": "engine", "infra": "house" },
        ])
    );
}

#[test]
fn validation_runs_the_etcd_that_the_option_names() {
    needs!("lib", "kube-apiserver");
    let project = Project::with_module(
        r#"{ pkgs, ... }: {
          validation.etcdPackage = pkgs.writeShellScriptBin "etcd" "echo the chosen etcd >&2; exit 1";
          kubernetes.namespace.ConfigMap.a = { };
        }"#,
    );
    (project.ekn().arg("validate").fails()).says("the chosen etcd");
    (project.nix().words("run --file . validationScript").fails()).says("the chosen etcd");
}

#[test]
fn an_import_runs_the_helm_that_its_argument_names() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ ekn, pkgs, ... }: {
          config = ekn.lib.importHelm {
            name = "web";
            chart = ./chart;
            helmPackage = pkgs.writeShellScriptBin "helm" "echo the chosen helm >&2; exit 1";
          };
        }"#,
    );
    project.copy("examples/demo/chart", "chart");
    project.ekn().arg("render").fails().says("the chosen helm");
}

#[test]
fn the_wrapped_package_is_the_chosen_tofu_with_its_mirror() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ pkgs, ... }: {
          deployment.units.infra = {
            class = "tf";
            modules = [ { tofu.package = pkgs.writeShellScriptBin "tofu" "echo $1 $TF_CLI_ARGS_init"; } ];
          };
        }"#,
    );
    let wrapped =
        project.build("config.deployment.units.infra.instance.config.tofu.wrappedPackage");
    let said = project.program(wrapped.join("bin/tofu")).arg("init").ok();
    let said = said.trimmed();
    let mirror = said.strip_prefix("init -plugin-dir=").unwrap();
    assert!(fs::metadata(mirror).unwrap().is_dir());
}

#[test]
fn passthru_reaches_the_evaluation_and_internal_manifests_keep_seeded_objects() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ ekn, ... }: {
          kubernetes.namespace.Secret.api = ekn.envSeeded { stringData.token = ekn.envSeed "TOKEN"; };
        }"#,
    );
    let facts = project.eval(
        "with import ./.; {
          options = passthru.eval.options.ekn.environment.loc;
          cli = passthru.ekn == passthru.pkgs.ekn;
          extended = passthru.lib ? mkNamedList;
          inherit (passthru) sources;
          items = map (list: builtins.length list.items) [ manifestAttrs config.internal.manifestAttrs ];
        }",
    );
    assert_eq!(
        facts.ok().json(),
        json!({ "options": ["ekn", "environment"], "cli": true, "extended": true, "sources": {}, "items": [0, 1] })
    );
}

#[test]
fn the_preview_filters_write_to_a_named_file() {
    let yaml = "---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n";
    for step in ["strip-crds", "normalize"] {
        let project = Project::new();
        let filter = project.ekn_build().args([step, "-o", "out.yaml"]);
        assert_eq!(filter.stdin(yaml).ok().stdout, "");
        assert_eq!(project.read("out.yaml"), yaml);
    }
}
