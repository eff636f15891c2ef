//! A user's project with an age key, and a namespace of its own on the shared API server.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{Cmd, Project};

/// An age key, kept outside the project.
pub(crate) struct Key {
    folder: Project,
    pub(crate) recipient: String,
}

impl Key {
    pub(crate) fn new() -> Self {
        let folder = Project::new();
        let recipient = folder.age_key("key.txt");
        Self { folder, recipient }
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.folder.join("key.txt")
    }

    /// Encrypts the values of a YAML stream, as a user would.
    pub(crate) fn encrypt(&self, yaml: &str) -> String {
        self.encrypt_with("--encrypted-regex ^(data|stringData|spec)$", yaml)
    }

    pub(crate) fn encrypt_with(&self, flags: &str, text: &str) -> String {
        let format = if text.starts_with('{') {
            "json"
        } else {
            "yaml"
        };
        let sops = self.folder.program("sops").words("--encrypt --age");
        let sops = sops.arg(&self.recipient).words(flags);
        let sops = sops.args(["--input-type", format, "--output-type", format]);
        sops.arg("/dev/stdin").stdin(text).ok().stdout
    }
}

pub(crate) struct Site {
    pub(crate) project: Project,
    pub(crate) key: Key,
    pub(crate) cluster: &'static Cluster,
    /// Both its namespace and its environment.
    pub(crate) name: &'static str,
}

/// A [`Site`], or the test is skipped.
macro_rules! site {
    ($name:literal) => {{
        needs!("sops", "age-keygen", "etcd", "kube-apiserver");
        crate::site::Site::new($name)
    }};
}
pub(crate) use site;

impl Site {
    pub(crate) fn new(name: &'static str) -> Self {
        let cluster = Cluster::shared();
        cluster.create_namespace(name);
        Self {
            project: Project::new(),
            key: Key::new(),
            cluster,
            name,
        }
    }

    /// A core object in this site's namespace.
    pub(crate) fn object(&self, kind: &str, name: &str, body: Value) -> Value {
        let metadata = json!({ "name": name, "namespace": self.name });
        let mut object = json!({ "apiVersion": "v1", "kind": kind, "metadata": metadata });
        (object.as_object_mut().unwrap()).extend(body.as_object().unwrap().clone());
        object
    }

    /// The same as YAML, with `body` as it is written.
    pub(crate) fn yaml(&self, kind: &str, name: &str, body: &str) -> String {
        let namespace = self.name;
        format!(
            "apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n  namespace: {namespace}\n{body}\n"
        )
    }

    /// A raw file's entry in a bundle.
    pub(crate) fn encrypted(&self, file: &str, yaml: &str) -> Value {
        json!({ "name": file, "text": self.key.encrypt(yaml) })
    }

    /// Writes `bundle` for the commands that follow, with this site's environment and cluster.
    pub(crate) fn declare(&self, mut bundle: Value) {
        bundle["formatVersion"] = 1.into();
        bundle["settings"]["environment"] = self.name.into();
        bundle["settings"]["clusterUid"] = self.cluster.uid.as_str().into();
        self.project.write("bundle.json", bundle.to_string());
    }

    pub(crate) fn declare_objects(&self, objects: &[Value]) {
        self.declare(json!({ "objects": entries(objects) }));
    }

    /// Writes a configuration of one module, for [`Self::ekn_on_modules`].
    pub(crate) fn configure(&self, body: &str) {
        let (name, uid) = (self.name, &self.cluster.uid);
        let head = format!("ekn.environment = \"{name}\"; ekn.clusterUid = \"{uid}\";");
        let module = format!("{{ ekn, lib, ... }}: {{\n{head}\n{body}\n}}\n");
        self.project.write("cluster.nix", module);
        self.project.instantiate(&["cluster.nix"]);
    }

    /// `ekn` with the key and the cluster, on the bundle.
    pub(crate) fn ekn(&self, words: &str) -> Cmd {
        self.ekn_on_modules("--bundle bundle.json").words(words)
    }

    pub(crate) fn ekn_on_modules(&self, words: &str) -> Cmd {
        let ekn = self.cluster.ekn().dir(self.project.path());
        ekn.env("SOPS_AGE_KEY_FILE", self.key.file()).words(words)
    }

    /// The live core object, such as `secrets/db`.
    pub(crate) fn live(&self, path: &str) -> Option<Value> {
        (self.cluster).get(&format!("/api/v1/namespaces/{}/{path}", self.name))
    }

    /// The bytes of each key of a live Secret.
    #[track_caller]
    pub(crate) fn bytes(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        let secret = self.live(&format!("secrets/{name}")).expect("the Secret");
        let data = secret["data"].as_object().unwrap().iter();
        data.map(|(key, v)| (key.clone(), STANDARD.decode(v.as_str().unwrap()).unwrap()))
            .collect()
    }

    /// The same as a JSON map of text.
    #[track_caller]
    pub(crate) fn text(&self, name: &str) -> Value {
        let entries = self.bytes(name).into_iter();
        (entries.map(|(key, bytes)| (key, String::from_utf8(bytes).unwrap()))).collect()
    }
}

pub(crate) fn entries(objects: &[Value]) -> Value {
    let entry = |object| json!({ "object": object, "files": ["app.nix"] });
    objects.iter().map(entry).collect()
}

/// `object` as `ekn.envSeeded` marks it.
pub(crate) fn seeded(mut object: Value, variables: &[&str]) -> Value {
    for (index, variable) in variables.iter().enumerate() {
        object["metadata"]["annotations"][format!("ekn.dev/env-{index}")] = (*variable).into();
    }
    object
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

/// A PodTemplate, the simplest core kind with containers.
pub(crate) fn pod_template(site: &Site, mut container: Value) -> Value {
    container["name"] = "web".into();
    container["image"] = "web:1".into();
    let template = json!({ "spec": { "containers": [container] } });
    site.object("PodTemplate", "web", json!({ "template": template }))
}
