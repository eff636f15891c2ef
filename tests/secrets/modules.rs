//! `ekn.envSeed` and `ekn.envSeeded`, and the outputs that must not hold a reference.

use serde_json::{Value, json};

use crate::support::Project;

fn module(body: &str) -> Project {
    Project::with_module(&format!("{{ config, ekn, lib, ... }}: {{ {body} }}"))
}

#[test]
fn references_are_found_at_any_depth_and_through_the_module_systems_wrappers() {
    needs!("lib");
    let project = module(
        r#"kubernetes.objects.shop.Secret = let a = ekn.envSeed "A"; b = ekn.envSeed "B"; in {
          deep = ekn.envSeeded { x = [ { y = [ b a ]; } ]; z = a; metadata.annotations.own = "1"; };
          forced = ekn.envSeeded { x = lib.mkForce a; metadata.annotations = lib.mkForce { own = "1"; }; };
          whole = ekn.envSeeded (lib.mkIf true { x = a; });
          merged = ekn.envSeeded (lib.mkMerge [ { x = a; } { y = lib.mkIf false b; } ]);
          named = ekn.envSeeded { env = lib.mkNamedList { TOKEN.value = a; }; metadata = lib.mkIf false { }; };
          off = ekn.envSeeded { x = lib.mkIf false (throw "not read"); };
          absent = ekn.envSeeded (lib.mkIf false { x = a; });
        };"#,
    );
    let objects = project
        .eval("(import ./.).config.kubernetes.generated")
        .ok()
        .json();
    let marks = |o: &Value| {
        (
            o["metadata"]["name"].as_str().unwrap().to_owned(),
            o["metadata"]["annotations"].clone(),
        )
    };
    let a = json!({ "ekn.dev/env-0": "A" });
    let expected = json!({
        "deep": { "own": "1", "ekn.dev/env-0": "B", "ekn.dev/env-1": "A" },
        "forced": { "own": "1", "ekn.dev/env-0": "A" },
        "whole": a, "merged": a, "named": a, "off": null,
    });
    assert_eq!(
        objects
            .as_array()
            .unwrap()
            .iter()
            .map(marks)
            .collect::<Value>(),
        expected
    );
}

#[test]
fn misuse_is_explained_without_showing_the_argument() {
    needs!("lib");
    let project =
        module(r#"kubernetes.objects.a.Secret.b = ekn.envSeeded { stringData.a = "b"; };"#);
    project
        .ekn()
        .arg("render")
        .fails()
        .says("an object with no reference in it");
    let project =
        module(r#"kubernetes.objects.a.Secret.b.stringData.a = ekn.envSeed ("zq" + "-1");"#);
    let run = project.ekn().arg("render").fails();
    run.says("takes the name of an environment variable")
        .never_says("zq-1");
}

#[test]
fn a_seeded_object_is_withheld_from_manifest_files_and_the_branch_and_that_is_said() {
    needs!("lib");
    let project = module(
        r#"deployment.deployBranch = "deploy";
           ekn.manifestHash = true;
           kubernetes.objects.shop.ConfigMap.plain.data.a = "1";
           kubernetes.objects.shop.Secret.api = ekn.envSeeded { stringData.a = ekn.envSeed "A"; };"#,
    );
    for output in ["manifestYAML", "manifestJSON"] {
        let run = project.eval(&format!("(import ./.).{output}")).ok();
        run.says("plain")
            .says("seeded objects")
            .says("Secret shop/api")
            .never_says("$ekn:env");
    }
    project
        .commit_all()
        .ekn()
        .arg("commit")
        .ok()
        .says("Secret shop/api");
    let branch = project.git().words("show deploy").ok();
    branch.says("name: plain").never_says("$ekn:env");

    let rendered = project.ekn().arg("render").ok().says("$ekn:env:A");
    assert_eq!(rendered.stdout.matches("ekn.dev/manifest-hash").count(), 1);
}

#[test]
fn no_output_ships_an_unmarked_reference() {
    needs!("lib");
    let project = module(
        r#"ekn.environment = "prod";
           kubernetes.objects.shop.Secret.api.stringData.a = ekn.envSeed "A";"#,
    );
    let outputs = [
        "manifestYAMLFile",
        "manifestYAMLFileList",
        "manifestYAMLDir",
        "manifestJSONFile",
        "bundle",
    ];
    for output in outputs.into_iter().chain(["config.kluctl.projectDir"]) {
        let build = project.nix().words("build --no-link --file .").arg(output);
        build.fails().says("Secret shop/api").says("ekn.envSeeded");
    }
    for output in ["manifestAttrs", "manifestJSON"] {
        let run = project.eval(&format!("(import ./.).{output}")).fails();
        run.says("Secret shop/api");
    }
}
