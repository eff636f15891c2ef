//! `substituteFrom` and `by = "flux"` on a real API server.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Cmd, Project};
use crate::{encrypt, objects};

/// A namespace of the shared cluster, and a bundle whose environment has the same name.
struct Site {
    namespace: &'static str,
    project: Project,
    bundle: Value,
}

impl Site {
    /// `post_build` takes its sources from the namespace.
    fn new(namespace: &'static str, mut post_build: Value) -> Self {
        let cluster = Cluster::shared();
        cluster.create_namespace(namespace);
        post_build["enable"] = true.into();
        let sources = post_build
            .get_mut("substituteFrom")
            .and_then(Value::as_array_mut);
        for source in sources.into_iter().flatten() {
            source["namespace"] = namespace.into();
        }
        let settings =
            json!({ "environment": namespace, "clusterUid": cluster.uid, "postBuild": post_build });
        Self {
            namespace,
            project: Project::new(),
            bundle: json!({ "formatVersion": 1, "settings": settings, "objects": [] }),
        }
    }

    /// A ConfigMap or a Secret with these values.
    fn object(&self, kind: &str, name: &str, values: Value) -> Value {
        let field = if kind == "Secret" {
            "stringData"
        } else {
            "data"
        };
        let metadata = json!({ "name": name, "namespace": self.namespace });
        json!({ "apiVersion": "v1", "kind": kind, "metadata": metadata, field: values })
    }

    fn declare(&mut self, kind: &str, name: &str, values: Value) {
        let entry = json!({ "object": self.object(kind, name, values) });
        self.bundle["objects"].as_array_mut().unwrap().push(entry);
    }

    fn provide(&self, kind: &str, name: &str, values: Value) {
        Cluster::shared().apply("test", &self.object(kind, name, values));
    }

    fn ekn(&self, words: &str) -> Cmd {
        self.project.write("bundle.json", self.bundle.to_string());
        let ekn = Cluster::shared().ekn().dir(self.project.path());
        ekn.words("--bundle bundle.json").words(words)
    }

    fn live(&self, plural: &str, name: &str) -> Option<Value> {
        let path = format!("/api/v1/namespaces/{}/{plural}/{name}", self.namespace);
        Cluster::shared()
            .get(&path)
            .map(|mut object| object["data"].take())
    }
}

fn from(kind: &str, name: &str) -> Value {
    json!({ "kind": kind, "name": name })
}

#[test]
fn variables_come_from_the_cluster_with_fluxs_precedence() {
    needs!("etcd", "kube-apiserver");
    let optional = json!({ "kind": "ConfigMap", "name": "absent", "optional": true });
    let sources = [
        from("ConfigMap", "first"),
        from("Secret", "second"),
        optional,
    ];
    let mut site = Site::new(
        "precedence",
        json!({ "substitute": { "c": "inline" }, "substituteFrom": sources }),
    );
    site.declare(
        "ConfigMap",
        "app-${a}",
        json!({ "all": "${a} ${b} ${c}", "pem": "${pem}" }),
    );

    site.provide(
        "ConfigMap",
        "first",
        json!({ "a": "one", "b": "one", "c": "one", "pem": "l1\nl2\n" }),
    );
    site.ekn("kubeapply")
        .fails()
        .says("Secret precedence/second")
        .says("optional = true");
    assert_eq!(site.live("configmaps", "app-one"), None);

    site.provide("Secret", "second", json!({ "b": "two", "c": "two" }));
    site.ekn("kubeapply").ok();
    let expected = json!({ "all": "one two inline", "pem": "l1\nl2\n" });
    assert_eq!(site.live("configmaps", "app-one"), Some(expected));
    site.ekn("clusterdiff --exit-code").ok();
}

#[test]
fn sources_are_read_only_after_the_cluster_check() {
    needs!("etcd", "kube-apiserver");
    let mut site = Site::new(
        "fenced",
        json!({ "substituteFrom": [from("Secret", "absent")] }),
    );
    site.declare("ConfigMap", "app", json!({ "a": "${a}" }));
    site.bundle["settings"]["clusterUid"] = "00000000-0000-0000-0000-000000000000".into();
    site.ekn("kubeapply")
        .fails()
        .says("00000000-0000")
        .never_says("fenced/absent");
}

#[test]
fn all_unset_variables_are_listed_before_the_first_write() {
    needs!("etcd", "kube-apiserver");
    let mut site = Site::new(
        "unset",
        json!({ "substituteFrom": [from("ConfigMap", "vars")] }),
    );
    site.provide("ConfigMap", "vars", json!({ "set": "yes" }));
    site.declare("ConfigMap", "fine", json!({ "a": "${set}" }));
    site.declare("ConfigMap", "one", json!({ "a": "${first}" }));
    site.declare("Secret", "two", json!({ "b": "${second:0:2}" }));
    let output = site.ekn("kubeapply").fails();
    output
        .says("data.a: variable \"first\"")
        .says("stringData.b: variable \"second\"");
    assert_eq!(site.live("configmaps", "fine"), None);
}

#[test]
fn a_value_from_a_secret_is_shown_nowhere() {
    needs!("etcd", "kube-apiserver");
    let mut site = Site::new(
        "masked",
        json!({ "substituteFrom": [from("Secret", "vars")] }),
    );
    site.declare(
        "ConfigMap",
        "app",
        json!({ "url": "db://${token}@host", "loud": "${token^^}", "pin": "<${pin}>" }),
    );
    let quiet = |output: crate::support::Output| {
        let secrets = ["zebra", "ZEBRA", "walrus", "WALRUS", "<71>", "<93>"];
        secrets
            .into_iter()
            .fold(output, |output, secret| output.never_says(secret))
    };
    site.provide(
        "Secret",
        "vars",
        json!({ "token": "zebra crossing", "pin": "71" }),
    );
    quiet(site.ekn("clusterdiff").ok()).says("url");
    quiet(site.ekn("kubeapply").ok());
    assert_eq!(
        site.live("configmaps", "app").unwrap()["loud"],
        "ZEBRA CROSSING"
    );

    site.provide(
        "Secret",
        "vars",
        json!({ "token": "walrus moustache", "pin": "93" }),
    );
    quiet(site.ekn("clusterdiff --exit-code").exits(1)).says("url");
    site.bundle["objects"][0]["object"]["metadata"]["labels"] = json!({ "invalid": "${token^^}" });
    quiet(site.ekn("kubeapply").fails()).says("metadata.labels");
}

#[test]
fn pruning_follows_a_name_that_a_variable_changed() {
    needs!("etcd", "kube-apiserver");
    let mut site = Site::new(
        "renamed",
        json!({ "substituteFrom": [from("ConfigMap", "vars")] }),
    );
    site.declare("ConfigMap", "app-${colour}", json!({}));
    for colour in ["blue", "green"] {
        site.provide("ConfigMap", "vars", json!({ "colour": colour }));
        site.ekn("kubeapply --prune --yes").ok();
    }
    assert!(site.live("configmaps", "app-green").is_some());
    assert!(site.live("configmaps", "app-blue").is_none());
}

#[test]
fn pruning_one_unit_keeps_what_moved_to_another_under_an_unresolved_name() {
    needs!("etcd", "kube-apiserver");
    let mut site = Site::new(
        "moved",
        json!({ "substituteFrom": [from("ConfigMap", "vars")] }),
    );
    site.provide("ConfigMap", "vars", json!({ "colour": "blue" }));
    for unit in ["old", "new"] {
        let stamp = json!({ "labels": { "ekn.dev/deployment-unit": unit } });
        let post_build = site.bundle["settings"]["postBuild"].clone();
        site.bundle["settings"]["units"][unit] = json!({ "stamp": stamp, "postBuild": post_build });
    }
    for (position, name) in ["app-${colour}", "stays", "goes"].into_iter().enumerate() {
        site.declare("ConfigMap", name, json!({}));
        site.bundle["objects"][position]["unit"] = "old".into();
    }
    site.ekn("kubeapply").ok();
    site.bundle["objects"][0]["unit"] = "new".into();
    site.bundle["objects"].as_array_mut().unwrap().pop();
    site.ekn("kubeapply --target old --prune --yes").ok();
    assert!(site.live("configmaps", "app-blue").is_some());
    assert!(site.live("configmaps", "goes").is_none());
}

#[test]
fn only_flux_substitutes_in_decrypted_values_and_ekn_warns_of_it() {
    needs!("etcd", "kube-apiserver", "sops", "age-keygen");
    for (by, expected) in [("ekn", "pa$$word-${v}"), ("flux", "pa$word-x")] {
        let mut site = Site::new(
            by,
            json!({ "by": by, "substitute": { "v": "x", "place": by } }),
        );
        let clear = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: ${place}\n\
            stringData:\n  password: pa$$word-${v}\n";
        let text = encrypt(&site.project, clear);
        site.bundle["objects"] = json!([{ "object": objects(&text)[0] }]);
        site.bundle["encryptedFiles"] = json!([{ "name": "db.yaml", "text": text }]);
        let output = site
            .ekn("kubeapply")
            .env("SOPS_AGE_KEY_FILE", "age.key")
            .ok()
            .never_says("word-");
        assert_eq!(
            output.stderr.contains("makes `$$` one `$`"),
            by == "flux",
            "{output}"
        );
        assert_eq!(
            site.live("secrets", "db").unwrap()["password"],
            STANDARD.encode(expected)
        );
    }
}

#[test]
fn validation_checks_what_flux_would_apply_with_the_sources_that_it_can_find() {
    needs!("etcd", "kube-apiserver");
    let post_build = |name| {
        let source = json!({ "kind": "ConfigMap", "name": name, "namespace": "default" });
        json!({ "postBuild": { "enable": true, "by": "flux", "substituteFrom": [source] } })
    };
    let config_map = |name: &str, port: &str| {
        let metadata = json!({ "name": name, "namespace": "default" });
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": { "port": port } })
    };
    let units = json!({ "declared": post_build("own"), "given": post_build("there"), "unknown": post_build("nowhere") });
    let bundle = json!({
        "formatVersion": 1,
        "settings": { "environment": "test", "units": units },
        "prerequisites": [{ "object": config_map("there", "80") }],
        "objects": [
            { "object": config_map("own", "http") },
            { "object": config_map("accepted", "${port}"), "unit": "declared" },
            { "object": config_map("retyped", "${port}"), "unit": "given" },
            { "object": config_map("skipped", "${port}"), "unit": "unknown" },
        ],
    });
    let project = Project::new();
    project.write("bundle.json", bundle.to_string());
    let output = project.ekn().words("--bundle bundle.json validate").fails();
    output
        .says("ConfigMap default/retyped")
        .says("data.port: Flux makes this a number, not a string")
        .says("ConfigMap default/skipped")
        .says("ConfigMap default/nowhere, which is not in the configuration")
        .never_says("default/accepted");
}
