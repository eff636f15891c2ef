//! Seeded fields on their way to a cluster, and `ekn secrets`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::{Value, json};

use crate::site::{Site, base64, entries, pod_template, seeded, site};

fn api(site: &Site, region: &str) -> Value {
    let data = json!({ "id": "$ekn:env:ID", "token": "$ekn:env:TOKEN", "region": region });
    let secret = site.object("Secret", "api", json!({ "stringData": data }));
    seeded(secret, &["ID", "TOKEN"])
}

#[test]
fn an_unset_or_empty_variable_keeps_its_live_value_while_the_rest_changes() {
    let site = site!("kept");
    site.declare_objects(&[api(&site, "north")]);
    site.ekn("kubeapply")
        .env("ID", "1")
        .env("TOKEN", "first\n")
        .ok();

    site.declare_objects(&[api(&site, "south")]);
    let run = site
        .ekn("kubeapply --prune")
        .env("ID", "2")
        .env("TOKEN", "")
        .ok();
    run.says("TOKEN is not set, so Secret kept/api keeps its live stringData.token");
    let expected = json!({ "id": "2", "token": "first\n", "region": "south" });
    assert_eq!(site.text("api"), expected);

    let before = site.live("secrets/api");
    site.ekn("clusterdiff --exit-code").ok();
    site.ekn("kubeapply --prune").ok();
    assert_eq!(site.live("secrets/api"), before);
}

#[test]
fn an_unset_variable_stops_the_run_if_its_field_is_not_live() {
    let site = site!("unset");
    let live = json!({ "stringData": { "id": "$ekn:env:ID", "other": "x" } });
    site.cluster
        .apply("kubectl", &site.object("Secret", "api", live));
    site.declare_objects(&[
        site.object("ConfigMap", "plain", json!({})),
        api(&site, "north"),
    ]);
    let run = site.ekn("kubeapply").env("TOKEN", "").fails();
    run.says("stringData.id: ID is unset or empty")
        .says("stringData.token: TOKEN is unset");
    assert_eq!(site.live("configmaps/plain"), None);
}

#[test]
fn a_seed_in_a_list_keeps_the_value_of_its_own_element() {
    let site = site!("lists");
    let variable = |name: &str| json!({ "name": name, "value": format!("$ekn:env:{name}") });
    let declare = |env: Value, args: Value| {
        let template = pod_template(&site, json!({ "env": env, "args": args }));
        site.declare_objects(&[seeded(template, &["A", "B", "ARG"])]);
    };
    let args = json!(["--key", "$ekn:env:ARG"]);
    declare(json!([variable("A"), variable("B")]), args.clone());
    site.ekn("kubeapply")
        .env("A", "a")
        .env("B", "b")
        .env("ARG", "k")
        .ok();

    declare(
        json!([{ "name": "NEW", "value": "n" }, variable("B"), variable("A")]),
        args,
    );
    site.ekn("kubeapply").ok();
    let container = &site.live("podtemplates/web").unwrap()["template"]["spec"]["containers"][0];
    let env = container["env"].as_array().unwrap().iter();
    assert_eq!(
        env.map(|e| &e["value"]).collect::<Vec<_>>(),
        ["n", "b", "a"]
    );
    assert_eq!(container["args"], json!(["--key", "k"]));

    declare(
        json!([variable("A"), variable("B")]),
        json!(["$ekn:env:ARG", "--verbose"]),
    );
    site.ekn("kubeapply").fails().says("args[0]: ARG is unset");
}

#[test]
fn a_variable_holds_the_plain_bytes_wherever_the_field_wants_base64() {
    let site = site!("binary");
    let body = json!({
        "data": { "direct": "$ekn:env:TEXT", "from-a-chart": base64("$ekn:env:TEXT") },
        "stringData": { "bytes": "$ekn:env:BYTES" },
    });
    site.declare_objects(&[seeded(
        site.object("Secret", "api", body),
        &["TEXT", "BYTES"],
    )]);
    let bytes = OsStr::from_bytes(b"\xff\xfe");
    site.ekn("kubeapply")
        .env("TEXT", "abcd")
        .env("BYTES", bytes)
        .ok();
    site.ekn("kubeapply").ok();
    let live = site.bytes("api");
    assert_eq!(live["direct"], b"abcd");
    assert_eq!(live["from-a-chart"], b"abcd");
    assert_eq!(live["bytes"], b"\xff\xfe");

    let text = site.object(
        "ConfigMap",
        "text",
        json!({ "data": { "k": "$ekn:env:BYTES" } }),
    );
    site.declare_objects(&[seeded(text, &["BYTES"])]);
    let run = site.ekn("kubeapply").env("BYTES", bytes).fails();
    run.says("data.k: BYTES is not UTF-8 text");
}

#[test]
fn one_unit_is_seeded_again_on_its_own() {
    let site = site!("reseed");
    needs!("lib");
    site.configure(
        r#"deployment.units.credentials = {
             path = "credentials";
             modules = [ ({ ekn, ... }: {
               kubernetes.objects.reseed.Secret.api = ekn.envSeeded { stringData.token = ekn.envSeed "TOKEN"; };
             }) ];
           };
           deployment.units.bootstrap = {
             path = "bootstrap";
             dependencies = [ "credentials" ];
             modules = [ { kubernetes.objects.reseed.ConfigMap.engine.data.a = "1"; } ];
           };"#,
    );
    let apply = |unit, token| {
        let ekn = site.ekn_on_modules("kubeapply --prune --target").arg(unit);
        ekn.env("TOKEN", token).ok();
        assert_eq!(site.text("api"), json!({ "token": token }));
    };
    apply("bootstrap", "first");
    let engine = site.live("configmaps/engine").unwrap();
    apply("credentials", "second");
    assert_eq!(site.live("configmaps/engine").unwrap(), engine);
    site.ekn_on_modules("secrets --target bootstrap")
        .ok()
        .says("Secret reseed/api");
}

#[test]
fn a_reference_that_would_not_be_filled_is_refused_by_every_command() {
    let site = site!("unmarked");
    let secret = |name, body| site.object("Secret", name, body);
    let token = json!({ "stringData": { "a": "$ekn:env:A" } });
    let two = json!({ "stringData": { "a": "$ekn:env:A", "b": "$ekn:env:B", "url": "x://$ekn:env:A@h" } });
    site.declare(json!({
        "settings": { "deployment": { "deployBranch": "deploy" } },
        "objects": entries(&[
            secret("bare", token),
            secret("chart", json!({ "data": { "a": base64("$ekn:env:A") } })),
            secret("key", json!({ "stringData": { "$ekn:env:A": "x" } })),
            seeded(secret("partly", two), &["A"]),
        ]),
    }));
    site.project.commit_all();
    for command in [
        "render",
        "validate",
        "diff",
        "commit",
        "kubeapply",
        "clusterdiff",
        "secrets",
    ] {
        let run = site.ekn(command).env("A", "a").env("B", "b").fails();
        assert_eq!(run.stdout, "", "{command}");
        run.says("Secret unmarked/bare   (app.nix)\n    stringData.a: refers to A; wrap")
            .says("Secret unmarked/chart   (app.nix)\n    data.a: refers to A")
            .says("stringData: `ekn.envSeed` can be a value, not a key")
            .says("stringData.b: refers to B, which `ekn.envSeeded` did not see")
            .says("stringData.url: `ekn.envSeed` must be the whole value");
    }
}

#[test]
fn the_secrets_command_says_what_is_set_and_what_is_live() {
    let site = site!("survey");
    let live = site.object("Secret", "api", json!({ "stringData": { "id": "7" } }));
    site.cluster.apply("kubectl", &live);
    site.declare_objects(&[api(&site, "north")]);
    let run = site.ekn("secrets").env("TOKEN", "t").ok();
    let table = "\
VARIABLE  OBJECT             FIELD             SET  IN CLUSTER
ID        Secret survey/api  stringData.id     no   yes
TOKEN     Secret survey/api  stringData.token  yes  no
";
    assert_eq!(run.stdout, table);

    let rows = site.ekn("secrets --output json").ok().json();
    let row = json!({
        "variable": "ID", "object": "Secret survey/api", "field": "stringData.id",
        "set": false, "inCluster": true,
    });
    assert_eq!(rows["seeds"][0], row);
}

#[test]
fn the_secrets_command_works_with_no_cluster_and_refuses_a_wrong_one() {
    let site = site!("fence");
    site.declare_objects(&[api(&site, "north")]);
    let run = site
        .ekn("secrets")
        .env("KUBECONFIG", site.project.join("absent"))
        .ok();
    run.says("stringData.id     no   ?");

    let other = "00000000-0000-4000-8000-000000000000";
    let bundle = site
        .project
        .read("bundle.json")
        .replace(&site.cluster.uid, other);
    site.project.write("bundle.json", bundle);
    site.ekn("secrets")
        .fails()
        .says(other)
        .never_says("VARIABLE");
}

#[test]
fn a_reference_in_a_charts_values_is_refused_until_its_object_is_marked() {
    let site = site!("chart");
    needs!("lib", "helm");
    let template = site.yaml(
        "Secret",
        "api",
        "data:\n  token: {{ .Values.token | b64enc }}",
    );
    site.project.write("chart/templates/secret.yaml", template);
    site.project.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: api\nversion: 1.0.0\n",
    );
    let release =
        r#"helm.releases.api = { chart = ./chart; values.token = ekn.envSeed "TOKEN"; };"#;
    let apply = || site.ekn_on_modules("kubeapply").env("TOKEN", "t0ken");
    site.configure(release);
    apply().fails().says("data.token: refers to TOKEN");

    let mark =
        r#"kubernetes.objects.chart.Secret.api.metadata.annotations."ekn.dev/env-0" = "TOKEN";"#;
    site.configure(&format!("{release}\n{mark}"));
    apply().ok();
    assert_eq!(site.text("api"), json!({ "token": "t0ken" }));
}

#[test]
fn a_field_stays_masked_for_as_long_as_it_is_live() {
    let site = site!("lasting");
    let map = |data| site.object("ConfigMap", "app", json!({ "data": data }));
    site.declare_objects(&[seeded(map(json!({ "pin": "$ekn:env:PIN" })), &["PIN"])]);
    site.ekn("kubeapply").env("PIN", "qzx").ok();
    let path = "/api/v1/namespaces/lasting/configmaps/app";
    let rotate = |pin: Value| {
        site.cluster
            .patch("person", path, &json!({ "data": { "pin": pin } }))
    };
    rotate("wvk".into());

    site.declare_objects(&[map(json!({ "plain": "1" }))]);
    site.ekn("kubeapply").ok();
    site.ekn("kubeapply").ok().says("1 unchanged");
    site.declare_objects(&[map(json!({ "plain": "2" }))]);
    site.ekn("clusterdiff").ok().says("pin: ").never_says("wvk");

    rotate(Value::Null);
    site.ekn("kubeapply").ok();
    let live = site.live("configmaps/app").unwrap();
    let annotations = live["metadata"]["annotations"].as_object().unwrap();
    assert_eq!(Vec::from_iter(annotations.keys()), ["ekn.dev/added"]);
}

#[test]
fn a_seeded_label_is_masked_in_the_diff_of_a_prune() {
    let site = site!("seeded-label");
    let mut map = site.object("ConfigMap", "app", json!({}));
    map["metadata"]["labels"] = json!({ "pin": "$ekn:env:PIN" });
    site.declare_objects(&[seeded(map, &["PIN"])]);
    site.ekn("kubeapply").env("PIN", "qzx").ok();
    site.declare_objects(&[]);
    let diff = site.ekn("clusterdiff --prune --allow-empty").ok();
    diff.says("pin: ").never_says("qzx");
}
