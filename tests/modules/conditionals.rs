//! `mkIfExists` and `mkIfExistsAtPath`.

use serde_json::json;

use crate::instance::{instance, merged, with_specs};

const WEB: &str = "kubernetes.objects.shop.Deployment.web.spec.replicas = 1;";

#[test]
fn a_conditional_patch_counts_only_beside_an_ordinary_definition_at_any_level() {
    needs!("lib");
    let patched = instance(&[
        WEB,
        "kubernetes.objects = {
           absent = lib.mkIfExists { ConfigMap.a = { }; };
           shop.Service = lib.mkIfExists { a = { }; };
           shop.Deployment.other = lib.mkIfExists { };
           shop.Deployment.web = lib.mkIf true (lib.mkIfExists {
             spec.replicas = lib.mkIfExists (lib.mkForce 3);
             spec.paused = lib.mkIfExists true;
           });
         };",
    ]);
    assert_eq!(patched.names(), ["shop/Deployment/web"]);
    assert_eq!(
        patched.object("Deployment", "web")["spec"],
        json!({ "replicas": 3 })
    );
}

#[test]
fn neither_a_switched_off_definition_nor_another_conditional_makes_a_key_exist() {
    needs!("lib");
    let spec = merged(&[
        "{ a = lib.mkIf false 1; }",
        "{ a = lib.mkIfExists 1; }",
        "{ a = lib.mkIfExists 1; }",
    ]);
    assert_eq!(spec, json!({}));
}

#[test]
fn an_entry_of_a_named_list_can_be_conditional() {
    needs!("lib");
    let patch = "{ c = lib.mkNamedList { a = lib.mkIfExists { x = 1; }; b = lib.mkIfExists { x = 1; }; }; }";
    assert_eq!(
        merged(&[r#"{ c = [ { name = "a"; } ]; }"#, patch])["c"],
        json!([{ "name": "a", "x": 1 }])
    );
}

#[test]
fn a_priority_around_a_conditional_is_refused_rather_than_deleting_the_object() {
    needs!("lib");
    for patch in [
        "kubernetes.objects.shop.Deployment.web = lib.mkForce (lib.mkIfExists { spec.replicas = 3; });",
        "kubernetes.objects.shop.Deployment = lib.mkForce { web = lib.mkIfExists { spec.replicas = 3; }; };",
        r#"kubernetes.objects.shop = lib.mkForce (lib.mkIfExistsAtPath "Deployment.web" { });"#,
    ] {
        instance(&[WEB, patch])
            .refusal()
            .says("`mkIfExists` inside a priority")
            .says("b.nix");
    }
}

#[test]
fn every_step_of_a_path_is_conditional() {
    needs!("lib");
    let patched = instance(&[
        WEB,
        r#"kubernetes.objects = lib.mkIfExistsAtPath "shop.Deployment.web" { spec.paused = true; };"#,
        r#"kubernetes.objects = lib.mkIfExistsAtPath [ "shop" "Service" "a.b" ] { };"#,
    ]);
    assert_eq!(patched.names(), ["shop/Deployment/web"]);
    assert_eq!(patched.object("Deployment", "web")["spec"]["paused"], true);
    for path in [r#""a..b""#, r#""a.\"b\"""#, r#""a\\.b""#] {
        with_specs(&[&format!("lib.mkIfExistsAtPath {path} 1")])
            .refusal()
            .says("Give the path as a list");
    }
}
