//! A first module, and each way to make an instance of it.

use std::{env, fs};

use serde_json::json;

use crate::support::{Project, checkout, kubectl_reads};

/// Neither object is valid, and rendering does not mind.
const SKETCH: &str = r#"{
  kubernetes.namespace.ConfigMap.settings.stringData."app.json" = builtins.toJSON { level = "info"; };
  kubernetes.namespace.Deployment.web.spec.replicas = 3;
}"#;

#[test]
fn a_sketch_builds_in_the_default_namespace_and_the_script_names_each_fault() {
    needs!("lib", "kubectl", "etcd", "kube-apiserver");
    let project = Project::with_module(SKETCH);
    let yaml = fs::read_to_string(project.build("manifestYAMLFile")).unwrap();
    let objects = kubectl_reads(&yaml);
    assert_eq!(objects[0]["stringData"]["app.json"], r#"{"level":"info"}"#);
    assert_eq!(
        objects[1],
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": { "name": "web", "namespace": "default" },
            "spec": { "replicas": 3 },
        })
    );
    (project.nix().words("run --file . validationScript").fails())
        .says("2 of 2 objects were rejected")
        .says("stringData: no such field")
        .says("spec.selector: required");
}

#[test]
fn a_fetched_tree_and_the_eval_of_a_search_path_give_the_same_objects() {
    needs!("lib", "git");
    let published = Project::new();
    for part in ["default.nix", "modules", "nix", "src"] {
        published.copy(part, part);
    }
    published.commit_all();
    let fetched = format!(
        r#"(builtins.fetchTree {{ type = "git"; url = "file://{}"; }})"#,
        published.path().display()
    );
    let project = Project::with_module(SKETCH);
    let search_path = format!(
        "{}:easykubenix={}",
        env::var("NIX_PATH").unwrap(),
        checkout().display()
    );
    let render = || project.ekn().arg("render").env("NIX_PATH", &search_path);
    let expected = render().ok().says("replicas: 3").stdout;

    for (source, attribute) in [(fetched.as_str(), ""), ("<easykubenix>", ".eval")] {
        let call = format!("import {source} {{ inherit pkgs; modules = [ ./cluster.nix ]; }}");
        let default = format!("{{ pkgs ? import <nixpkgs> {{ }} }}: ({call}){attribute}");
        project.write("default.nix", default);
        assert_eq!(render().ok().stdout, expected);
    }
}

#[test]
fn under_none_an_object_has_only_the_namespace_that_it_states() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ kubernetes.resources.none.ConfigMap = { bare = { }; placed.metadata.namespace = "shop"; }; }"#,
    );
    let metadata = project.eval("map (o: o.metadata) (import ./.).config.kubernetes.generated");
    assert_eq!(
        metadata.ok().json(),
        json!([{ "name": "bare" }, { "name": "placed", "namespace": "shop" }])
    );
}
