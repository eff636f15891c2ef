//! `deployment.units.<name>.dependencies`.

use serde_json::json;

use crate::{committed, configured, kustomize, names, render};

#[test]
fn dependencies_are_transitive_deepest_first_and_change_no_file() {
    needs!("lib", "kustomize");
    let project = configured(
        r#"deployment.units = lib.mapAttrs (path: dependencies: { inherit path dependencies; })
             { a = [ "b" "c" ]; b = [ "d" ]; c = [ "d" ]; d = [ ]; };
           kubernetes.objects.shop.ConfigMap = lib.genAttrs [ "a" "b" "c" "d" ] (name: { ekn.deploymentUnit = name; });"#,
    );
    let closure = project.eval("(import ./.).config.kubernetes.deploymentUnits.a.dependencies");
    assert_eq!(closure.ok().json(), json!(["d", "b", "c"]));
    assert_eq!(names(&render(&project, "--target a")), ["a"]);
    assert_eq!(
        names(&kustomize(&committed(&project, "deploy"), "a")),
        ["a"]
    );
}

#[test]
fn a_cycle_an_unknown_name_and_another_class_are_errors() {
    needs!("lib");
    for (units, faults) in [
        (
            r#"a.dependencies = [ "b" ]; b.dependencies = [ "c" ]; c.dependencies = [ "b" ];"#,
            ["cycle", "b -> c -> b"],
        ),
        (r#"a.dependencies = [ "a" ];"#, ["cycle", "a -> a"]),
        (
            r#"a.dependencies = [ "secret" ]; secrets = { };"#,
            ["\"secret\"", "secrets"],
        ),
        (
            r#"a.dependencies = [ "infra" ]; infra.class = "tf";"#,
            ["infra", "class"],
        ),
    ] {
        let project = configured(&format!("deployment.units = {{ {units} }};"));
        project
            .ekn()
            .arg("render")
            .fails()
            .says(faults[0])
            .says(faults[1]);
    }
}
