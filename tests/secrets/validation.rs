//! Validation, which sends stand-ins for secret values.

use serde_json::json;

use crate::site::{base64, entries, pod_template, seeded, site};

#[test]
fn typed_secrets_and_any_kind_pass_with_no_key_and_no_variable() {
    let site = site!("default");
    let typed = [
        ("kubernetes.io/dockerconfigjson", vec![".dockerconfigjson"]),
        ("kubernetes.io/dockercfg", vec![".dockercfg"]),
        ("kubernetes.io/tls", vec!["tls.crt", "tls.key"]),
        ("kubernetes.io/ssh-auth", vec!["ssh-privatekey"]),
        ("kubernetes.io/basic-auth", vec!["username", "password"]),
    ];
    let (mut documents, mut objects) = (Vec::new(), Vec::new());
    for (index, (kind, keys)) in typed.iter().enumerate() {
        let all = |value: &str| {
            keys.iter()
                .map(|key| (*key, value))
                .collect::<serde_json::Value>()
        };
        let body = format!("type: {kind}\ndata: {}", all(&base64("x")));
        documents.push(site.yaml("Secret", &format!("encrypted-{index}"), &body));
        let body = json!({ "type": kind, "stringData": all("$ekn:env:X") });
        objects.push(seeded(
            site.object("Secret", &format!("seeded-{index}"), body),
            &["X"],
        ));
    }
    // No stand-in could be right for `type`, so the server's objection to it is no failure.
    let spec = "spec:\n  type: ClusterIP\n  ports:\n    - port: 5432";
    documents.push(site.yaml("Service", "db", spec));
    let env = json!({ "env": [{ "name": "X", "value": "$ekn:env:X" }] });
    objects.push(seeded(pod_template(&site, env), &["X"]));
    let file = site.encrypted("all.yaml", &documents.join("---\n"));
    site.declare(json!({ "rawFiles": [file], "objects": entries(&objects) }));

    let run = site
        .ekn("validate --all")
        .env_remove("SOPS_AGE_KEY_FILE")
        .ok();
    run.says("stand-ins were sent for the encrypted or seeded values of 12 objects")
        .says("the MAC was not checked, because sops or a key is missing: all.yaml")
        .says("Service default/db")
        .never_says("tls:");
}

#[test]
fn faults_beside_a_stand_in_and_a_password_encrypted_as_a_number_are_still_found() {
    let site = site!("default");
    let number = site.yaml("Secret", "number", "stringData:\n  pin: 4711");
    let typo = site.yaml("Service", "typo", "spec:\n  type: ClusterIP\n  prots: [x]");
    let portless = site.yaml("Service", "portless", "spec:\n  sessionAffinity: None");
    let file = site.encrypted("all.yaml", &[number, typo, portless].join("---\n"));
    site.declare(json!({ "rawFiles": [file] }));
    let run = site.ekn("validate --all").fails().says("3 of 3");
    run.says("stringData.pin")
        .says("prots")
        .says("spec.ports")
        .never_says("4711");
}

#[test]
fn a_key_checks_the_mac_of_a_raw_file_and_of_plain_manifests() {
    let site = site!("default");
    let text = site
        .key
        .encrypt(&site.yaml("Secret", "db", "stringData:\n  a: b"));
    let text = text.replace("name: db", "name: other");
    site.declare(json!({ "rawFiles": [{ "name": "db.yaml", "text": text }] }));
    site.project.write("db.yaml", &text);
    let plain = site.ekn_on_modules("validate --manifests db.yaml");
    for validate in [site.ekn("validate --all"), plain] {
        (validate.fails())
            .says("db.yaml was changed after it was encrypted")
            .never_says("patched in Nix");
    }
}
