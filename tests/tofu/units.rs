//! OpenTofu units in a bundle that the test writes, for where Nix is not the subject.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::releases::Release;
use crate::support::{Cmd, Project, which};

pub(crate) struct Units {
    project: Project,
    pub(crate) settings: Value,
}

impl Units {
    /// One unit, `infra`, with no provider.
    pub(crate) fn infra(config: Value) -> Self {
        let mut units = Self::none();
        units.declare("infra", &[], config);
        units
    }

    pub(crate) fn none() -> Self {
        let units = Self {
            project: Project::new(),
            settings: json!({ "units": {} }),
        };
        units.mirror("empty", &[]);
        units
    }

    /// `dependencies` is the whole closure, deepest first.
    pub(crate) fn declare(&mut self, name: &str, dependencies: &[&str], config: Value) {
        self.settings["units"][name] = json!({
            "class": "tf",
            "path": name,
            "dependencies": dependencies,
            "tofu": {
                "files": { "config": config, "providers": [] },
                "run": { "tofu": which("tofu"), "mirror": self.join("empty") },
            },
        });
    }

    /// Gives `unit` a mirror of its own, named after what it holds.
    pub(crate) fn select(&mut self, unit: &str, releases: &[&Release]) {
        let names: Vec<String> = (releases.iter())
            .map(|release| format!("{}{}", release.name, release.version))
            .collect();
        let folder = names.join("-");
        self.mirror(&folder, releases);
        self.settings["units"][unit]["tofu"]["run"]["mirror"] = json!(self.join(folder));
    }

    fn mirror(&self, folder: &str, releases: &[&Release]) {
        let providers: Vec<Value> = releases.iter().map(|release| release.listed()).collect();
        let step = self.ekn_build().args(["tofu-mirror", "-o", folder]);
        step.stdin(json!({ "providers": providers }).to_string())
            .ok();
    }

    pub(crate) fn save(&self) {
        let bundle = json!({ "formatVersion": 1, "settings": self.settings });
        self.write("bundle.json", bundle.to_string());
    }

    /// `ekn tofu WORDS` on the units as they are now.
    pub(crate) fn tofu(&self, words: &str) -> Cmd {
        self.save();
        self.ekn().words("--bundle bundle.json tofu").words(words)
    }

    pub(crate) fn apply(&self, unit: &str) -> Cmd {
        self.tofu("apply --auto-approve --target").arg(unit)
    }

    /// The resources in a unit's local state, as `type.name`.
    pub(crate) fn resources(&self, unit: &str) -> Vec<String> {
        let file = self.join(format!(".ekn/tofu/{unit}/terraform.tfstate"));
        let state = std::fs::read(file).unwrap_or_default();
        let state: Value = serde_json::from_slice(&state).unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        (state["resources"].as_array().into_iter().flatten())
            .map(|resource| format!("{}.{}", text(&resource["type"]), text(&resource["name"])))
            .collect()
    }
}

impl Deref for Units {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

/// One resource of OpenTofu's built-in provider, and its value as the output `value`.
pub(crate) fn storing(value: &str) -> Value {
    json!({
        "resource": { "terraform_data": { "it": { "input": value } } },
        "output": { "value": { "value": "${terraform_data.it.output}" } },
    })
}

/// One resource whose creation runs `command` in the unit's working directory.
pub(crate) fn running(command: &str) -> Value {
    let provisioner = json!([{ "local-exec": { "command": command } }]);
    json!({ "resource": { "terraform_data": { "it": { "provisioner": provisioner } } } })
}
