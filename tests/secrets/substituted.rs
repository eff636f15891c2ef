//! Variables from `substituteFrom`, where they meet secrets.

use serde_json::{Value, json};

use crate::site::{Site, entries, seeded, site};

fn settings(site: &Site) -> Value {
    let source = json!({ "kind": "Secret", "name": "vars", "namespace": site.name });
    json!({ "postBuild": { "enable": true, "substituteFrom": [source] } })
}

#[test]
fn a_field_made_from_a_secret_variable_is_masked_whatever_the_expression_did_to_it() {
    let site = site!("derived");
    let set = |pin| {
        let vars = site.object("Secret", "vars", json!({ "stringData": { "pin": pin } }));
        site.cluster.apply("kubectl", &vars);
    };
    let data = json!({ "url": "db://${pin^^}@host", "plain": "${colour:=green}" });
    let objects = entries(&[site.object("ConfigMap", "app", json!({ "data": data }))]);
    site.declare(json!({ "settings": settings(&site), "objects": objects }));
    set("qzx");
    site.ekn("clusterdiff")
        .ok()
        .says("plain: green")
        .never_says("QZX");
    site.ekn("kubeapply").ok();
    assert_eq!(
        site.live("configmaps/app").unwrap()["data"]["url"],
        "db://QZX@host"
    );

    set("wvk");
    let diff = site.ekn("clusterdiff").ok().says("<hidden: new value>");
    diff.never_says("QZX").never_says("WVK");
}

#[test]
fn a_source_in_the_same_apply_gives_its_new_values() {
    let site = site!("own-source");
    let app = site.object("ConfigMap", "app", json!({ "data": { "pin": "${pin}" } }));
    for pin in ["first", "second"] {
        let vars = site.yaml("Secret", "vars", &format!("stringData:\n  pin: {pin}"));
        site.declare(json!({
            "settings": settings(&site),
            "objects": entries(std::slice::from_ref(&app)),
            "rawFiles": [site.encrypted("vars.yaml", &vars)],
        }));
        site.ekn("kubeapply").ok();
        assert_eq!(site.live("configmaps/app").unwrap()["data"]["pin"], pin);
    }
}

#[test]
fn decrypted_and_seeded_values_are_not_substituted() {
    let site = site!("literal");
    let password = "a$$b${c}";
    let encrypted = site.yaml("Secret", "db", &format!("stringData:\n  p: {password}"));
    let body = json!({ "stringData": { "p": "$ekn:env:P", "host": "${host}" } });
    let vars = site.object("Secret", "vars", json!({ "stringData": { "host": "h" } }));
    site.cluster.apply("kubectl", &vars);
    site.declare(json!({
        "settings": settings(&site),
        "objects": entries(&[seeded(site.object("Secret", "api", body), &["P"])]),
        "rawFiles": [site.encrypted("db.yaml", &encrypted)],
    }));
    site.ekn("kubeapply").env("P", password).ok();
    assert_eq!(site.text("db"), json!({ "p": password }));
    assert_eq!(site.text("api"), json!({ "p": password, "host": "h" }));
}

#[test]
fn a_map_with_a_key_made_from_a_secret_variable_is_masked_whole() {
    let site = site!("keyed");
    let set = |pin| {
        let vars = site.object("Secret", "vars", json!({ "stringData": { "pin": pin } }));
        site.cluster.apply("kubectl", &vars);
    };
    let entry = json!({ "${pin^^}": "admin" });
    let objects = entries(&[
        site.object("ConfigMap", "users", json!({ "data": entry })),
        site.object("Secret", "users", json!({ "stringData": entry })),
    ]);
    site.declare(json!({ "settings": settings(&site), "objects": objects }));
    set("qzx");
    site.ekn("clusterdiff").ok().never_says("QZX");
    site.ekn("kubeapply").ok();
    assert_eq!(site.text("users"), json!({ "QZX": "admin" }));
    site.ekn("kubeapply").ok().says("2 unchanged");

    set("wvk");
    let diff = site
        .ekn("clusterdiff")
        .ok()
        .says("+data: \"<hidden: new value>\"");
    diff.never_says("QZX").never_says("WVK");
}
