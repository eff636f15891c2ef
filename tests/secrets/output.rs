//! What the commands print about secret values. These are too short to be recognised, so only the
//! masking of fields can hide them.

use serde_json::json;

use crate::site::{base64, pod_template, seeded, site};

#[test]
fn a_diff_names_the_changed_key_of_a_clear_secret_and_shows_no_last_applied_copy() {
    let site = site!("diffed");
    let secret = |pin| {
        site.object(
            "Secret",
            "db",
            json!({ "stringData": { "pin": pin, "user": "zq3" } }),
        )
    };
    let mut live = secret("zq1");
    live["metadata"]["annotations"] = json!({
        "kubectl.kubernetes.io/last-applied-configuration": secret("zq1").to_string(),
        "kapp.k14s.io/original": secret("zq1").to_string(),
    });
    site.cluster.apply("kubectl", &live);
    site.declare_objects(&[secret("zq2")]);
    let mut diff = site.ekn("clusterdiff").ok();
    for value in ["zq1", "zq2", "zq3"] {
        diff = diff.never_says(value).never_says(&base64(value));
    }
    let changed = diff
        .stdout
        .lines()
        .filter(|line| line.contains("<hidden: "));
    let changed: Vec<_> = changed.map(|line| line.replace(['"', ' '], "")).collect();
    assert_eq!(
        changed,
        ["-pin:<hidden:oldvalue>", "+pin:<hidden:newvalue>"]
    );
}

#[test]
fn a_live_value_stays_hidden_after_its_field_or_its_object_is_no_longer_declared() {
    let site = site!("former");
    let env = json!([{ "name": "A", "value": "$ekn:env:A" }, { "name": "B", "value": "shown" }]);
    let template = seeded(pod_template(&site, json!({ "env": env })), &["A"]);
    let settings = site.yaml("ConfigMap", "settings", "data:\n  pin: zq5");
    let objects = crate::site::entries(&[template]);
    site.declare(json!({ "objects": objects, "rawFiles": [site.encrypted("s.yaml", &settings)] }));
    let diff = site.ekn("clusterdiff").env("A", "zq4").ok();
    diff.says("value: shown")
        .never_says("zq4")
        .never_says("zq5");
    site.ekn("kubeapply").env("A", "zq4").ok();

    let env = json!([{ "name": "B", "value": "changed" }]);
    site.declare_objects(&[pod_template(&site, json!({ "env": env }))]);
    let diff = site
        .ekn("clusterdiff --prune")
        .ok()
        .says("settings")
        .says("value: changed");
    diff.never_says("zq4").never_says("zq5");
}

#[test]
fn a_servers_refusal_names_the_field_and_not_its_value() {
    let site = site!("refused");
    let number = site.object(
        "Secret",
        "number",
        json!({ "stringData": { "pin": 73519 } }),
    );
    let body = json!({ "spec": { "type": "$ekn:env:TYPE", "ports": [{ "port": 80 }] } });
    let service = seeded(site.object("Service", "web", body), &["TYPE"]);
    for (object, field) in [(number, "stringData.pin"), (service, "spec.type")] {
        site.declare_objects(&[object]);
        for command in [
            "kubeapply",
            "kubeapply --dry-run",
            "kubeapply --output json",
            "clusterdiff",
        ] {
            let run = site.ekn(command).env("TYPE", "zq6").fails();
            run.says(field).never_says("73519").never_says("zq6");
        }
    }
}

#[test]
fn a_refused_change_to_a_pod_does_not_show_the_old_value() {
    let site = site!("pod");
    let env = json!([{ "name": "A", "value": "$ekn:env:A" }]);
    let spec = json!({ "containers": [{ "name": "web", "image": "web:1", "env": env }] });
    site.declare_objects(&[seeded(
        site.object("Pod", "web", json!({ "spec": spec })),
        &["A"],
    )]);
    site.ekn("kubeapply").env("A", "zq7").ok();
    let run = site.ekn("kubeapply").env("A", "zq8").fails();
    run.says("Pod pod/web").never_says("zq7").never_says("zq8");

    let spec = json!({ "containers": [{ "name": "web", "image": "web:1" }] });
    site.declare_objects(&[site.object("Pod", "web", json!({ "spec": spec }))]);
    site.ekn("kubeapply").fails().never_says("zq7");
}

#[test]
fn values_that_look_like_json_or_like_ekns_own_words_leave_the_result_whole() {
    let site = site!("short-values");
    let values = [
        "\"",
        "1",
        "true",
        "created",
        "Secret",
        "short-values",
        "\",\n  \"",
        "namespace",
    ];
    let data: serde_json::Value = (values.iter().enumerate())
        .map(|(i, v)| (format!("k{i}"), *v))
        .collect();
    site.declare_objects(&[site.object("Secret", "db", json!({ "stringData": data }))]);
    let run = site
        .ekn("kubeapply --output json")
        .ok()
        .never_says("<hidden>");
    assert!(run.json().to_string().contains("short-values"));
}

#[test]
fn a_clear_secret_is_masked_in_diff_and_explain_and_commit_warns_about_it() {
    let site = site!("clear");
    needs!("lib");
    let configure = |pin: &str| {
        site.configure(&format!(
            r#"deployment.deployBranch = "deploy";
               imports = [ {{ kubernetes.objects.clear.Secret.db.stringData.pin = lib.mkDefault "zq0"; }} ];
               kubernetes.objects.clear.Secret.db.stringData.pin = "{pin}";"#
        ));
    };
    configure("zq1");
    site.project.commit_all();
    let commit = site.ekn_on_modules("commit").ok();
    commit
        .says("warning:")
        .says("Secret clear/db")
        .never_says("zq1");

    configure("zq2");
    for words in [
        "diff",
        "explain clear/Secret/db",
        "explain clear/Secret/db stringData.pin",
    ] {
        let run = site.ekn_on_modules(words).ok().says("<hidden");
        run.never_says("zq0").never_says("zq1").never_says("zq2");
    }
    site.ekn_on_modules("render").ok().says("pin: zq2");
}

#[test]
fn a_source_snapshot_refuses_an_untracked_file_with_a_seed_or_a_key() {
    let site = site!("snapshot");
    let api = site.object(
        "Secret",
        "api",
        json!({ "stringData": { "token": "$ekn:env:TOKEN" } }),
    );
    let plain = site.object("ConfigMap", "plain", json!({}));
    site.declare(json!({
        "settings": { "deployment": { "deployBranch": "deploy", "sourceBranch": "source" } },
        "objects": crate::site::entries(&[plain, seeded(api, &["TOKEN"])]),
    }));
    site.project.commit_all();
    let commit = || site.ekn("commit").env("TOKEN", "t0ken-4711");

    site.project.write(".env", "TOKEN=t0ken-4711\n");
    commit()
        .fails()
        .says(".env")
        .says("the value of TOKEN")
        .says(".gitignore");
    site.project
        .write(".gitignore", ".env\n")
        .copy(site.key.file(), "key.txt");
    commit().fails().says("key.txt").says("an age private key");
    site.project.write(".gitignore", ".env\nkey.txt\n");
    commit().ok();
}
