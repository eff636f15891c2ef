//! The flake: by itself, as the input of a user's flake, and as a template.

use std::fs;

use crate::support::{Cmd, FileServer, Project, checkout, git, host_nixpkgs, nix, system};

/// A git repository with the checkout's files as they are now, committed or not.
fn published() -> Project {
    let repository = Project::new();
    let files = git()
        .dir(checkout())
        .words("ls-files --cached --others --exclude-standard");
    for file in files.ok().stdout.lines() {
        if checkout().join(file).is_file() {
            repository.copy(file, file);
        }
    }
    repository.commit_all();
    repository
}

fn url(repository: &Project) -> String {
    format!("git+file://{}", repository.path().display())
}

fn offline(command: Cmd) -> Cmd {
    command.args([
        "--no-write-lock-file",
        "--override-input",
        "nixpkgs",
        &host_nixpkgs(),
    ])
}

/// The text of the file that a flake's attribute builds.
fn built(flake: &Project, attribute: &str) -> String {
    let build = flake
        .nix()
        .words("build --no-link --print-out-paths")
        .arg(attribute);
    fs::read_to_string(offline(build).ok().trimmed()).unwrap()
}

#[test]
fn the_demo_builds_and_validates_without_flakes() {
    needs!("lib");
    let manifests = Project::new()
        .write("default.nix", format!("import {:?}", checkout()))
        .build("manifestYAMLFile");
    assert!(
        fs::read_to_string(manifests)
            .unwrap()
            .contains("\nkind: Deployment\n")
    );
    let run = nix().dir(checkout()).words("run --file . validationScript");
    run.ok().says("kube-apiserver");
}

#[test]
fn the_flake_builds_validates_and_checks_the_demo() {
    needs!("lib");
    let ekn = published();
    let manifests = built(&ekn, ".#manifestYAMLFile");
    assert_eq!(
        manifests,
        fs::read_to_string(ekn.build("manifestYAMLFile")).unwrap()
    );
    offline(ekn.nix().words("run .#validationScript"))
        .ok()
        .says("kube-apiserver");
    let check = format!(".#checks.{}.validation", system());
    offline(ekn.nix().args(["build", "--no-link", &check])).ok();
    offline(ekn.nix().words("flake check")).ok();

    let bundle = offline(
        ekn.nix()
            .words("build --no-link --print-out-paths .#bundle"),
    )
    .ok()
    .trimmed();
    let from_bundle = ekn.ekn().args(["--bundle", &bundle, "render"]).ok().stdout;
    let from_flake = ekn
        .ekn()
        .words("render --flake . --override-input nixpkgs")
        .arg(host_nixpkgs());
    assert!(from_bundle.contains("\nkind: Deployment\n"));
    assert_eq!(from_flake.ok().stdout, from_bundle);
}

#[test]
fn a_consumer_gets_the_same_objects_from_the_function_and_from_eval_modules() {
    needs!("lib");
    let (ekn, consumer) = (published(), Project::new());
    let flake = r#"{
      inputs.nixpkgs.url = "@nixpkgs@";
      inputs.ekn = { url = "@ekn@"; inputs.nixpkgs.follows = "nixpkgs"; };
      outputs = { nixpkgs, ekn, ... }:
        let
          pkgs = import nixpkgs { system = "@system@"; overlays = [ ekn.overlays.default ]; };
          modules = [ "${ekn}/examples/demo/cluster.nix" ./extra.nix ];
          called = ekn.lib.easykubenix { inherit pkgs modules; };
          evaluated = nixpkgs.lib.evalModules {
            modules = [ ekn.nixosModules.default ] ++ modules;
            specialArgs = ekn.lib.specialArgs pkgs;
          };
        in {
          packages.@system@.default = called.manifestYAMLFile;
          results = {
            called = called.config.kubernetes.generated;
            evaluated = evaluated.config.kubernetes.generated;
            overlay = builtins.filter (name: pkgs ? ${name}) [ "ekn" "ekn-build" "fetchHelm" "renderChart" ];
          };
        };
    }"#;
    let flake = flake
        .replace("@nixpkgs@", &host_nixpkgs())
        .replace("@ekn@", &url(&ekn));
    let extra = r#"{ ekn, lib, ... }: {
      imports = [ { config = ekn.lib.importYaml { src = ./extra.yaml; }; } ];
      kubernetes.objects.default.Pod.extra.spec.containers = lib.mkNamedList { app.image = lib.mkForce "new"; };
    }"#;
    let pod = "{ apiVersion: v1, kind: Pod, metadata: { name: extra, namespace: default },\n  \
               spec: { containers: [ { name: app, image: old } ] } }\n";
    consumer
        .write("flake.nix", flake.replace("@system@", &system()))
        .write("extra.nix", extra)
        .write("extra.yaml", pod)
        .commit_all();

    assert!(built(&consumer, ".").contains("image: new\n"));
    let results = consumer.nix().words("eval --json .#results").ok().json();
    assert!(results["called"].as_array().unwrap().len() > 3);
    assert_eq!(results["evaluated"], results["called"]);
    assert_eq!(results["overlay"].as_array().unwrap().len(), 4);
}

#[test]
fn the_template_builds_validates_and_renders_with_a_bare_ekn() {
    needs!("lib");
    let (ekn, project) = (published(), Project::new());
    // This takes no `--override-input`, and needs none: a proxy that serves nothing proves it.
    let nowhere = FileServer::serve(project.join("nowhere"));
    let init = project.nix().words("flake init --template").arg(url(&ekn));
    init.env("https_proxy", nowhere.url()).ok();
    let flake = project
        .read("flake.nix")
        .replace("git+file:///path/to/ekn", &url(&ekn));
    let flake = flake.replace("github:NixOS/nixpkgs/nixpkgs-unstable", &host_nixpkgs());
    project.write("flake.nix", flake).commit_all();

    let rendered = project.ekn().arg("render").ok().says("image: nginx").stdout;
    assert_eq!(
        project.nix().words("run .#ekn -- render").ok().stdout,
        rendered
    );
    project.nix().arg("build").ok();
    assert!(project.read("result").contains("image: nginx"));
    project.nix().words("flake check").ok();

    let misspelt = project.read("cluster.nix").replace("replicas", "replicsa");
    let check = project
        .write("cluster.nix", misspelt)
        .nix()
        .words("flake check --print-build-logs")
        .run();
    assert_ne!(check.code, Some(0));
    check.says("replicsa").says("cluster.nix");
}

#[test]
fn on_macos_every_output_evaluates_without_kube_apiserver() {
    needs!("lib");
    let project = Project::new();
    let checks = project.eval(&format!(
        r#"let
          host = import <nixpkgs> {{ }};
          refused = throw "not available on the requested hostPlatform";
          pkgs = host // {{ kubernetes = host.kubernetes // {{ outPath = refused; drvPath = refused; }}; }};
          nixpkgs = {{ inherit (pkgs) lib; legacyPackages.aarch64-darwin = pkgs; }};
          ekn = (import {:?}).outputs {{ inherit nixpkgs; }};
          template = (import {:?}).outputs {{ inherit nixpkgs ekn; }};
          paths = set: builtins.mapAttrs (_: each: each.outPath) set.aarch64-darwin;
        in map (flake: builtins.deepSeq [ (paths flake.packages) (paths flake.checks) ]
          (builtins.attrNames flake.checks.aarch64-darwin)) [ ekn template ]"#,
        checkout().join("flake.nix"),
        checkout().join("templates/default/flake.nix")
    ));
    let expected = serde_json::json!([["manifests"], ["manifests"]]);
    assert_eq!(checks.ok().json(), expected);
}
