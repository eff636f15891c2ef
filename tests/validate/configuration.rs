//! From modules to a verdict: the command, the script and the check.

use crate::support::{Project, corpus, program};

#[test]
fn both_faults_of_a_configuration_are_reported_with_object_field_and_file() {
    needs!("lib", "etcd", "kube-apiserver");
    let settings = r#"{
      kubernetes.namespace.ConfigMap.my-awesome-configmap = {
        stringData."config.json" = builtins.toJSON { key = "value"; };
      };
    }"#;
    let app = "{ kubernetes.namespace.Deployment.my-app = { spec.replicas = 3; }; }";
    let project = Project::with_modules(&[("settings.nix", settings), ("app.nix", app)]);
    let validate = project.ekn().arg("validate");
    validate
        .fails()
        .says("error: 2 of 2 objects were rejected by kube-apiserver v1.")
        .says("  ConfigMap default/my-awesome-configmap   (settings.nix)\n    stringData: no such field")
        .says("  Deployment default/my-app   (app.nix)\n    spec.selector: required");
}

const WITH_A_BROKEN_PACKAGE: &str = r#"
{ pkgs, ... }:
{
  validation.serviceSubnet = "172.20.0.0/16";
  validation.apiServerFlags = [ "--service-node-port-range=53-32767" ];
  validation.skipUnknownKinds = true;
  validation.prerequisites.none.Namespace.shop = { };
  kubernetes.objects.shop = {
    Toy.unknown.apiVersion = "example.org/v1";
    ConfigMap.tool.data.path = "${pkgs.runCommand "broken" { } "exit 1"}/bin/tool";
    Service.pinned.spec = { type = "NodePort"; clusterIP = "172.20.0.10"; ports = [ { port = 53; nodePort = 53; } ]; };
  };
  deployment.units.bootstrap = {
    path = "bootstrap";
    modules = [ { kubernetes.objects.shop.ConfigMap.argo.nonsense = true; } ];
  };
}
"#;

#[test]
fn the_script_brings_its_own_servers_and_builds_no_package_that_a_manifest_mentions() {
    needs!("lib");
    let project = Project::with_module(WITH_A_BROKEN_PACKAGE);
    let script = project.build("validationScript").join("bin/kubeval");
    program(script)
        .env("PATH", "")
        .ok()
        .says("2 objects were accepted");
}

#[test]
fn the_command_brings_the_configured_servers_and_builds_no_such_package_either() {
    needs!("lib");
    let project = Project::with_module(WITH_A_BROKEN_PACKAGE);
    // Started first, as the servers on PATH always are, and of no use.
    let decoy = project.join("bin/etcd");
    std::fs::create_dir(project.join("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", decoy).unwrap();
    project
        .ekn()
        .first_on_path(project.join("bin"))
        .arg("validate")
        .ok()
        .says("2 objects were accepted");
}

#[test]
fn the_check_fails_in_the_sandbox_for_a_fault_in_a_hand_applied_unit() {
    needs!("lib");
    let project = Project::with_module(WITH_A_BROKEN_PACKAGE);
    let build = project
        .nix()
        .words("build --no-link --print-build-logs --file . validationCheck");
    let failed = build
        .run()
        .says("1 of 3 objects was rejected")
        .says("nonsense: no such field");
    assert_ne!(failed.code, Some(0));
}

#[test]
fn the_check_rehearses_the_upgrade_from_a_folder_in_the_sandbox() {
    needs!("lib");
    let project = Project::with_module(
        r#"{
          validation.from = ./deployed;
          kubernetes.objects.default.Secret.login.type = "example.org/new";
        }"#,
    );
    let old = "{apiVersion: v1, kind: Secret, metadata: {name: login}, type: example.org/old}";
    let build = project.write("deployed/login.yaml", old).nix();
    let build = build.words("build --no-link --print-build-logs --file . validationCheck");
    let failed = build
        .run()
        .says("type: was \"example.org/old\", and would be \"example.org/new\"");
    assert_ne!(failed.code, Some(0));
}

#[test]
fn the_corpus_validates_given_its_two_namespaces() {
    needs!("lib", "corpus", "etcd", "kube-apiserver");
    let project = Project::with_module(
        "{
          importyaml.argo.src = ./corpus/argo-cd.yaml;
          importyaml.flux.src = ./corpus/flux.yaml;
          importyaml.prometheus.src = ./corpus/kube-prometheus-stack.yaml;
          validation.prerequisites.none.Namespace = { argocd = { }; monitoring = { }; };
        }",
    );
    let validate = project
        .copy(corpus(), "corpus")
        .ekn()
        .words("validate --output json");
    let report = validate.ok().json();
    assert!(report["accepted"].as_u64().unwrap() > 200, "{report:#}");
    assert_eq!(report["warnings"], serde_json::json!([]));
}

#[test]
fn a_system_without_kube_apiserver_gets_one_short_error_and_can_still_deploy() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ pkgs, ... }: {
          kubernetes.package = pkgs.kubernetes // { meta.platforms = [ "riscv64-netbsd" ]; };
          deployment.deployBranch = "deploy";
          kubernetes.objects.none.MutatingAdmissionPolicy.known = { };
        }"#,
    );
    project.commit_all();
    let failed = project.ekn().arg("deploy").fails();
    let failed = failed.says("--no-verify").says("`kubernetes.package`");
    assert!(failed.stderr.lines().count() <= 3, "{}", failed.stderr);
    project.ekn().words("deploy --no-verify").ok();
}
