//! A configuration made from the bodies of modules, saved as `a.nix`, `b.nix` and so on.

use serde_json::Value;

use crate::support::{Output, Project};

pub(crate) struct Instance(pub(crate) Project);

/// Each body is the inside of a module's braces, and sees the usual arguments.
pub(crate) fn instance(bodies: &[&str]) -> Instance {
    let project = Project::new();
    let names: Vec<String> = ('a'..)
        .take(bodies.len())
        .map(|c| format!("{c}.nix"))
        .collect();
    for (name, body) in names.iter().zip(bodies) {
        project.write(
            name,
            format!("{{ config, ekn, lib, pkgs, ... }}: {{\n{body}\n}}\n"),
        );
    }
    project.instantiate(&names.iter().map(String::as_str).collect::<Vec<_>>());
    Instance(project)
}

impl Instance {
    pub(crate) fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.0.write(name, content);
        self
    }

    /// An expression over the result's attributes.
    #[track_caller]
    pub(crate) fn eval(&self, expression: &str) -> Value {
        self.0
            .eval(&format!("with import ./.; {expression}"))
            .ok()
            .json()
    }

    /// The rendered objects. The outputs take another way through the merge than `generated`, and
    /// the two must agree.
    #[track_caller]
    pub(crate) fn objects(&self) -> Vec<Value> {
        let both = self
            .eval("[ config.kubernetes.generated (map (e: e.object) config.internal.entries) ]");
        assert_eq!(both[0], both[1]);
        both[0].as_array().unwrap().clone()
    }

    #[track_caller]
    pub(crate) fn object(&self, kind: &str, name: &str) -> Value {
        let is_it = |object: &Value| object["kind"] == kind && object["metadata"]["name"] == name;
        self.objects()
            .into_iter()
            .find(is_it)
            .expect("no such object")
    }

    /// `namespace/Kind/name` of each rendered object.
    #[track_caller]
    pub(crate) fn names(&self) -> Vec<String> {
        self.objects().iter().map(name_of).collect()
    }

    /// What `ekn render` says as it fails.
    #[track_caller]
    pub(crate) fn refusal(&self) -> Output {
        let output = self.0.ekn().arg("render").exits(1);
        assert_eq!(output.stdout, "");
        output
    }
}

pub(crate) fn name_of(object: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("none").to_owned();
    let metadata = &object["metadata"];
    [&metadata["namespace"], &object["kind"], &metadata["name"]]
        .map(text)
        .join("/")
}

/// An object whose `spec` each of `specs` defines, in a file of its own.
pub(crate) fn with_specs(specs: &[&str]) -> Instance {
    let bodies: Vec<String> = specs
        .iter()
        .map(|spec| format!("kubernetes.objects.shop.Pod.web.spec = {spec};"))
        .collect();
    instance(&bodies.iter().map(String::as_str).collect::<Vec<_>>())
}

#[track_caller]
pub(crate) fn merged(specs: &[&str]) -> Value {
    with_specs(specs).object("Pod", "web")["spec"].take()
}
