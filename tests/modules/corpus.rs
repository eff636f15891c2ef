//! Real manifests through `importyaml`, against kubectl's own reading of them.

use std::collections::BTreeMap;

use serde_json::{Deserializer, Value, json};

use crate::instance::{Instance, instance, name_of};
use crate::support::{corpus, program};

const FILES: [&str; 3] = ["argo-cd.yaml", "flux.yaml", "kube-prometheus-stack.yaml"];

fn importing(files: &[&str], rest: &str) -> Instance {
    let import = |file: &&str| {
        format!(
            "importyaml.{file:?}.src = /. + {:?};",
            corpus().join(file).canonicalize().unwrap()
        )
    };
    instance(&[&files.iter().map(import).collect::<String>(), rest])
}

fn rendered(configured: &Instance) -> BTreeMap<String, Value> {
    let Value::Array(objects) = configured.eval("manifestAttrs.items") else {
        panic!("not a list")
    };
    objects
        .into_iter()
        .map(|object| (name_of(&object), object))
        .collect()
}

#[test]
fn each_file_comes_out_as_kubectl_reads_it() {
    needs!("lib", "kubectl", "corpus");
    for file in FILES {
        let read = program("kubectl")
            .words("patch --local --type merge -p {} -o json -f")
            .arg(corpus().join(file))
            .ok();
        let mut expected = BTreeMap::new();
        for object in Deserializer::from_str(&read.stdout).into_iter::<Value>() {
            let mut object = object.unwrap();
            let is_empty = |key: &str, value: &Value| {
                matches!(key, "labels" | "annotations") && (value.is_null() || *value == json!({}))
            };
            object["metadata"]
                .as_object_mut()
                .unwrap()
                .retain(|key, value| !is_empty(key, value));
            expected.insert(name_of(&object), object);
        }
        let got = rendered(&importing(&[file], "kubernetes.helmHooks.enable = false;"));
        assert!(expected.len() > 20);
        assert_eq!(
            got.keys().collect::<Vec<_>>(),
            expected.keys().collect::<Vec<_>>()
        );
        for (name, object) in &expected {
            assert!(got[name] == *object, "{name} of {file} differs");
        }
    }
}

#[test]
fn overrides_change_their_fields_and_nothing_else_and_the_whole_validates() {
    needs!("lib", "corpus", "etcd", "kube-apiserver");
    let patches = r#"
      validation.prerequisites.none.Namespace = { argocd = { }; monitoring = { }; };
      kubernetes.objects.flux-system.Deployment.source-controller.spec.template.spec.containers = lib.mkNamedList {
        manager = {
          image = lib.mkForce "mirror.example/source-controller:1";
          args = lib.mkReplaceList { "--log-level=" = "--log-level=debug"; };
          env = lib.mkNamedList { TUF_ROOT.value = lib.mkForce "/tmp/tuf"; };
        };
      };
      kubernetes.objects.none.CustomResourceDefinition = lib.genAttrs [ "applications.argoproj.io" "probes.monitoring.coreos.com" ] (_: {
        spec.names.shortNames = lib.mkForce [ ];
      });"#;
    let mut expected = rendered(&importing(&FILES, ""));
    let manager = &mut expected
        .get_mut("flux-system/Deployment/source-controller")
        .unwrap()["spec"]["template"]["spec"]["containers"][0];
    manager["image"] = "mirror.example/source-controller:1".into();
    let mut replace = |list: &str, old: Value, new: Value| {
        *manager[list]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .find(|each| **each == old)
            .unwrap() = new
    };
    replace(
        "args",
        "--log-level=info".into(),
        "--log-level=debug".into(),
    );
    replace(
        "env",
        json!({ "name": "TUF_ROOT", "value": "/tmp/.sigstore" }),
        json!({ "name": "TUF_ROOT", "value": "/tmp/tuf" }),
    );
    for name in ["applications.argoproj.io", "probes.monitoring.coreos.com"] {
        expected
            .get_mut(&format!("none/CustomResourceDefinition/{name}"))
            .unwrap()["spec"]["names"]["shortNames"] = json!([]);
    }
    let patched = importing(&FILES, patches);
    assert!(rendered(&patched) == expected);
    patched.0.ekn().arg("validate").ok();
}
