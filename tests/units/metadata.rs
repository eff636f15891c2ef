//! A unit's labels and annotations.

use serde_json::{Value, json};

use crate::{configured, render};

const LABEL: &str = "ekn.dev/deployment-unit";

/// The metadata of one labelled object in the unit `name`, with and without `--target`.
fn metadata(name: &str, unit: &str) -> [Value; 2] {
    let project = configured(&format!(
        r#"deployment.units."{name}" = {{ {unit} }};
           kubernetes.objects.shop.ConfigMap.web = {{
             ekn.deploymentUnit = "{name}";
             metadata.labels = {{ instance = "own"; kept = "own"; }};
           }};"#
    ));
    [format!("--target {name}"), String::new()]
        .map(|flags| render(&project, &flags)[0]["metadata"].take())
}

#[test]
fn a_units_strings_and_functions_win_over_the_objects_own_but_stay_out_of_generated() {
    needs!("lib");
    let [targeted, generated] = metadata(
        "apps",
        r#"labels = { instance = "unit"; kept = _: null; absent = _: null; };
           annotations = { plain = "text"; computed = object: "${object.metadata.name}:${object.metadata.labels.kept}"; };
           fieldManager = "never-rendered";"#,
    );
    let wanted = json!({
        "name": "web",
        "namespace": "shop",
        "labels": { LABEL: "apps", "instance": "unit", "kept": "own" },
        "annotations": { "plain": "text", "computed": "web:own" },
    });
    assert_eq!(targeted, wanted);
    let labels = json!({ "instance": "own", "kept": "own" });
    assert_eq!(
        generated,
        json!({ "name": "web", "namespace": "shop", "labels": labels })
    );
}

#[test]
fn the_unit_label_can_be_overridden_or_declined_and_then_any_name_will_do() {
    needs!("lib");
    let [overridden, _] = metadata("_a", &format!(r#"labels."{LABEL}" = "other";"#));
    assert_eq!(overridden["labels"][LABEL], "other");
    let [declined, _] = metadata(
        "_a",
        &format!(r#"labels."{LABEL}" = lib.mkForce (_: null);"#),
    );
    assert_eq!(declined["labels"].get(LABEL), None);
}

#[test]
fn a_units_name_must_be_a_label_value() {
    needs!("lib");
    let with_name = |name: &str| configured(&format!("deployment.units.\"{name}\" = {{ }};"));
    with_name(&format!("A_b.{}-9", "c".repeat(57)))
        .ekn()
        .arg("render")
        .ok();
    for name in ["-apps", "apps.", "my apps", &"a".repeat(64)] {
        with_name(name)
            .ekn()
            .arg("render")
            .fails()
            .says(name)
            .says("at most 63");
    }
}

#[test]
fn a_function_that_gives_no_string_is_an_error_that_names_it() {
    needs!("lib");
    let project = configured(
        r#"deployment.units.apps.annotations.weight = _: 5;
           kubernetes.objects.shop.ConfigMap.web.ekn.deploymentUnit = "apps";"#,
    );
    project
        .ekn()
        .words("render --target apps")
        .fails()
        .says("ConfigMap")
        .says("weight");
}

#[test]
fn a_tracking_id_names_its_own_object_and_a_crd_has_none() {
    needs!("lib");
    let project = configured(
        r#"deployment.units.apps.annotations.id = ekn.lib.argocdTrackingId { app = "root"; namespace = "argocd"; };
           kubernetes.transformers = [ (object: object // { ekn.deploymentUnit = "apps"; }) ];
           kubernetes.objects = {
             none.ClusterRole.reader = { };
             none.CustomResourceDefinition."things.example.org" = { };
             web.Deployment.x = { };
             web.Service.x = { };
           };"#,
    );
    let ids = render(&project, "--target apps")
        .into_iter()
        .map(|mut o| o["metadata"]["annotations"].take());
    assert_eq!(
        json!(ids.collect::<Vec<_>>()),
        json!([
            { "id": "root:rbac.authorization.k8s.io/ClusterRole:argocd/reader" },
            null,
            { "id": "root:apps/Deployment:web/x" },
            { "id": "root:/Service:web/x" },
        ])
    );
}
