//! What a validation accepts, rejects and leaves unchecked.

use std::net::TcpListener;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Project, ekn};

#[test]
fn every_fault_is_reported_in_one_run_and_two_runs_can_overlap() {
    needs!("etcd", "kube-apiserver");
    let validate = |flags| {
        let folder = crate::support::checkout().join("tests/validate");
        ekn()
            .dir(folder)
            .words("validate --manifests faulty.yaml")
            .words(flags)
            .fails()
    };
    let (text, json) = thread::scope(|scope| {
        let json = scope.spawn(|| validate("--output json").json());
        (validate(""), json.join().unwrap())
    });
    let version = json["server"].as_str().unwrap();
    // `./dev test` names the server that it means to test on.
    let meant = std::env::var("EKN_TEST_SERVER").unwrap_or_default();
    assert!(version.starts_with(&format!("v{meant}")), "{version}");
    assert_eq!(
        text.stderr.replace(version, "VERSION"),
        include_str!("faulty.txt")
    );
    assert_eq!(text.stdout, "");

    assert_eq!(
        (
            &json["accepted"],
            json["rejected"].as_array().unwrap().len()
        ),
        (&json!(3), 9)
    );
    let expected = json!({
        "apiVersion": "v1", "kind": "Secret", "namespace": "default", "name": "pin",
        "files": ["faulty.yaml:33"],
        "faults": [{ "field": "stringData.pin", "message": "expected string, got a number" }],
    });
    assert!(
        json["rejected"].as_array().unwrap().contains(&expected),
        "{json:#}"
    );
    assert_eq!(json["warnings"][0]["name"], "fractional");
}

#[test]
fn it_dials_nothing_and_says_what_that_leaves_unchecked() {
    needs!("etcd", "kube-apiserver");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let text = include_str!("needs-a-cluster.yaml").replace("LISTENER", &address);
    let objects = ekn::manifest::read("objects", text.as_bytes())
        .unwrap()
        .documents;
    let mut entries: Vec<Value> = objects
        .iter()
        .map(|d| json!({ "object": d.object }))
        .collect();
    let exempt =
        json!({ "apiVersion": "v1", "kind": "Nonsense", "metadata": { "name": "exempt" } });
    entries.push(json!({ "object": exempt, "novalidate": true }));
    // The webhook goes first, so that it could intercept the rest.
    let order = json!({ "MutatingWebhookConfiguration": 1, "CustomResourceDefinition": 2 });
    let bundle = json!({ "formatVersion": 1, "settings": { "resourcePriority": order }, "objects": entries });
    let kubeconfig = json!({
        "clusters": [{ "name": "c", "cluster": { "server": format!("http://{address}") } }],
        "contexts": [{ "name": "c", "context": { "cluster": "c" } }],
        "current-context": "c",
    });
    let project = Project::new();
    project
        .write("bundle.json", bundle.to_string())
        .write("config", kubeconfig.to_string());

    let validate = project.ekn().words("validate --bundle bundle.json");
    let validate = validate
        .env("KUBECONFIG", "config")
        .env("ETCD_NAME", "ambient");
    let proxies = ["HTTPS_PROXY", "ALL_PROXY"].into_iter();
    let validate = proxies.fold(validate, |cmd, name| {
        cmd.env(name, format!("http://{address}"))
    });
    validate
        .ok()
        .says("6 objects were accepted by kube-apiserver v1.")
        .says("MutatingWebhookConfiguration everything\n    its webhooks were not called")
        .says("widgets.example.org\n    its conversion webhook was not called")
        .says("APIService v1.aggregated.example.org\n    it was only dry-run")
        .says("Thing aggregated\n    its kind is served by an APIService")
        .says("Nonsense exempt\n    it has `ekn.novalidate` set");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "something connected");
}

#[test]
fn render_validates_the_crds_that_it_leaves_out_and_prints_nothing_on_failure() {
    needs!("etcd", "kube-apiserver");
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n";
    let map = "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
    let render = || ekn().words("render --validate --skip-crds --manifests -");
    let failed = render()
        .stdin(format!("{crd}{map}"))
        .fails()
        .says("CustomResourceDefinition a");
    assert_eq!(failed.stdout, "");
    assert_eq!(
        render()
            .stdin(map)
            .ok()
            .says("1 object was accepted")
            .stdout,
        map
    );
}

#[test]
fn empty_input_is_not_a_success() {
    ekn()
        .words("validate --manifests -")
        .fails()
        .says("no object to validate");
}
