//! `ekn explain`.

use serde_json::json;

use crate::instance::{Instance, instance};

fn shop() -> Instance {
    let configured = instance(&[
        r#"helm.releases.app = { chart = ./chart; namespace = "shop"; };"#,
        r#"kubernetes.objects.shop.Deployment.app.spec = {
          replicas = lib.mkDefault 1;
          strategy.type = "Recreate";
          template.spec.containers = lib.mkNamedList { main.image = lib.mkForce "main:2"; main.args = lib.mkReplaceList { "--port" = "--port=81"; }; };
        };
        kubernetes.objects.shop.Secret.db.stringData.password = "hunter2";"#,
        r#"kubernetes.resources.shop.Deployment.app.spec = { replicas = 2; strategy = lib.mkForce { type = "RollingUpdate"; }; };
        kubernetes.objects.shop.Secret.db.stringData.password = lib.mkForce "ab";
        kubernetes.transformers = [ (o: lib.recursiveUpdate o { metadata.labels."team.example/owner" = "shop"; }) ];
        deployment.units.boot.modules = [ { kubernetes.objects.none.Namespace.boot = { }; } ];"#,
    ]);
    configured.0.copy("tests/modules/chart", "chart");
    configured
}

#[test]
fn it_shows_the_value_and_each_definition_with_its_priority_and_who_won() {
    needs!("lib", "helm");
    let shop = shop();
    let explanations = [
        "shop/Deployment/app spec.replicas",
        "shop/Deployment/app spec.template.spec.containers.main.image",
        "shop/Deployment/app spec.template.spec.containers[1].args",
        "shop/Deployment/app spec.template.spec.containers[1].args[0]",
        "shop/Deployment/app spec.strategy.type",
        r#"shop/Deployment/app metadata.labels."team.example/owner""#,
        "shop/Secret/db",
        "shop/Secret/db stringData.password",
        "Namespace/boot apiVersion",
    ]
    .map(|words| shop.0.ekn().arg("explain").words(words).ok().stdout);
    insta::assert_snapshot!(explanations.join("\n"));
}

#[test]
fn json_output_has_the_same_facts_and_no_secret() {
    needs!("lib", "helm");
    let shop = shop();
    let replicas = shop
        .0
        .ekn()
        .words("explain shop/Deployment/app spec.replicas --output json")
        .ok()
        .json();
    assert_eq!(replicas["value"], 2);
    let definitions = json!([
        { "file": "c.nix", "priority": 100, "won": true, "value": 2 },
        { "file": "b.nix", "priority": 1000, "won": false, "value": 1 },
    ]);
    assert_eq!(replicas["definitions"], definitions);
    for field in ["", "stringData", "stringData.password"] {
        let secret = shop
            .0
            .ekn()
            .words("explain --output json shop/Secret/db")
            .words(field)
            .ok();
        secret.never_says("hunter2").never_says("\"ab\"");
    }
}

#[test]
fn an_unknown_object_or_field_is_refused_with_what_is_near() {
    needs!("lib", "helm");
    let shop = shop();
    shop.0
        .ekn()
        .words("explain shop/deployment/app")
        .exits(1)
        .says("Did you mean shop/Deployment/app");
    shop.0
        .ekn()
        .words("explain shop/Deployment/app spec.replica")
        .exits(1)
        .says("has no field `spec.replica`");
    shop.0
        .ekn()
        .words("explain app")
        .exits(1)
        .says("NAMESPACE/KIND/NAME");
}

#[test]
fn an_object_is_found_by_its_keys_or_by_its_rendered_identity() {
    needs!("lib");
    let moved = instance(&[
        r#"kubernetes.objects.none.ConfigMap.a = { metadata.namespace = "shop"; data.b = "c"; ekn.novalidate = true; };"#,
    ]);
    for place in ["none/ConfigMap/a", "shop/ConfigMap/a"] {
        let said = moved
            .0
            .ekn()
            .arg("explain")
            .arg(place)
            .arg("data.b")
            .ok()
            .stdout;
        assert_eq!(
            said,
            format!("{place} data.b\n  value: c\n  won    a.nix, priority 100: c\n")
        );
    }
    moved
        .0
        .ekn()
        .words("explain none/ConfigMap/a ekn.novalidate")
        .ok()
        .says("value: true");
}

#[test]
fn a_conflict_or_a_loser_that_fails_is_still_explained() {
    needs!("lib");
    let with = |second: &str| {
        let both = instance(&[
            "kubernetes.namespace.Pod.a.spec.b = 1;",
            &format!("kubernetes.namespace.Pod.a.spec.b = {second};"),
        ]);
        both.0.ekn().words("explain default/Pod/a spec.b").ok()
    };
    with("2")
        .says("does not evaluate")
        .says("a.nix, priority 100: 1")
        .says("b.nix, priority 100: 2");
    with("lib.mkDefault config.nope").says("value: 1");
}

#[test]
fn a_priority_around_nothing_beats_nothing() {
    needs!("lib");
    let configured = instance(&[
        "kubernetes.objects.shop.Pod.web.spec.priority = 1;",
        "kubernetes.objects.shop.Pod.web.spec.priority = lib.mkForce (lib.mkIf false 2);",
    ]);
    let explain = configured
        .0
        .ekn()
        .words("explain shop/Pod/web spec.priority");
    explain.ok().says("won    a.nix").never_says("lost");
}
