//! A repository with a bundle in it, and the parts that bundles are made of.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::{Cmd, Output, Project, which};

pub(crate) struct Repo {
    project: Project,
}

impl Deref for Repo {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Repo {
    /// With one commit on `main`, and the bundle [`version`] 1.
    pub(crate) fn new() -> Self {
        let project = Project::new();
        project.write("cluster.nix", "{ }\n").commit_all();
        Self::of(project)
    }

    pub(crate) fn of(project: Project) -> Self {
        let repo = Self { project };
        repo.set(&version(1));
        repo
    }

    pub(crate) fn with(bundle: &Value) -> Self {
        let repo = Self::new();
        repo.set(bundle);
        repo
    }

    /// The bundle is kept where it is neither in the working copy nor in a snapshot.
    pub(crate) fn set(&self, bundle: &Value) -> &Self {
        self.write(".git/bundle.json", bundle.to_string());
        self
    }

    pub(crate) fn command(&self, words: &str) -> Cmd {
        let bundle = self.join(".git/bundle.json");
        self.ekn().arg("--bundle").arg(bundle).words(words)
    }

    /// Commits `bundle`, and gives the new tip.
    #[track_caller]
    pub(crate) fn deploy(&self, bundle: &Value) -> String {
        let outcome = self.set(bundle).command("commit --output json").ok().json();
        outcome["commit"].as_str().unwrap().to_owned()
    }

    /// What a git command prints.
    #[track_caller]
    pub(crate) fn ask(&self, words: &str) -> String {
        self.git().words(words).ok().trimmed()
    }

    #[track_caller]
    pub(crate) fn id(&self, revision: &str) -> String {
        self.ask(&format!("rev-parse --verify {revision}"))
    }

    pub(crate) fn refs(&self) -> String {
        self.ask("for-each-ref")
    }

    #[track_caller]
    pub(crate) fn files(&self, revision: &str) -> Vec<String> {
        let listing = self.ask(&format!("ls-tree -r -z --name-only {revision}"));
        listing.split_terminator('\0').map(str::to_owned).collect()
    }

    #[track_caller]
    pub(crate) fn show(&self, file: &str) -> String {
        self.git().arg("show").arg(file).ok().stdout
    }

    /// Runs a command that must fail and move nothing.
    #[track_caller]
    pub(crate) fn refuses(&self, words: &str) -> Output {
        let before = self.refs();
        let output = self.command(words).fails();
        assert_eq!(self.refs(), before);
        output
    }

    /// Puts a commit with just these files on `branch`, as another tool or a person would.
    pub(crate) fn commit_by_hand(
        &self,
        branch: &str,
        message: &str,
        files: &[(&str, &str)],
    ) -> String {
        let mut stream = format!(
            "commit refs/heads/{branch}\ncommitter T <t@example.org> 1 +0000\ndata {}\n{message}\n",
            message.len()
        );
        if !self.ask(&format!("branch --list {branch}")).is_empty() {
            stream += &format!("from {}\n", self.id(branch));
        }
        stream += "deleteall\n";
        for (path, text) in files {
            stream += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
        }
        self.git().words("fast-import --quiet").stdin(stream).ok();
        self.id(branch)
    }

    /// A checkout of the deploy branch.
    pub(crate) fn export(&self) -> Project {
        let copy = Project::new();
        let clone = copy.git().words("clone --quiet --branch deploy");
        clone.arg(self.path()).arg(".").ok();
        copy
    }

    /// Gives `command` a `git` on PATH that runs `prelude` in a shell, then the real `$GIT`.
    pub(crate) fn with_git(&self, command: Cmd, prelude: &str) -> Cmd {
        let real = which("git").unwrap();
        let body = format!("GIT={real:?}\n{prelude}\nexec $GIT \"$@\"");
        self.script(".git/bin/git", &body);
        command.first_on_path(self.join(".git/bin"))
    }

    pub(crate) fn command_with_git(&self, words: &str, prelude: &str) -> Cmd {
        self.with_git(self.command(words), prelude)
    }
}

pub(crate) fn object(api_version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Value {
    let mut object =
        json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": name } });
    if let Some(namespace) = namespace {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

pub(crate) fn config_map(name: &str, value: &str) -> Value {
    let mut object = object("v1", "ConfigMap", Some("shop"), name);
    object["data"] = json!({ "value": value });
    object
}

pub(crate) fn secret(name: &str, data: Value) -> Value {
    let mut object = object("v1", "Secret", Some("shop"), name);
    object["stringData"] = data;
    object
}

/// A bundle of the environment `prod` and the branch `deploy`, with objects of no unit.
pub(crate) fn bundle(objects: impl IntoIterator<Item = Value>) -> Value {
    let entry = |object| json!({ "object": object, "files": ["cluster.nix"] });
    json!({
        "formatVersion": 1,
        "settings": { "environment": "prod", "deployment": { "deployBranch": "deploy" }, "units": {} },
        "objects": objects.into_iter().map(entry).collect::<Vec<_>>(),
    })
}

/// Declares a unit, and routes `objects` to it.
pub(crate) fn add_unit(bundle: &mut Value, name: &str, path: &str, objects: &[Value]) {
    bundle["settings"]["units"][name] = json!({
        "path": path,
        "stamp": { "labels": { "ekn.dev/deployment-unit": name } },
    });
    let entries = objects
        .iter()
        .map(|object| json!({ "object": object, "unit": name }));
    bundle["objects"].as_array_mut().unwrap().extend(entries);
}

pub(crate) fn add_tofu_unit(bundle: &mut Value, name: &str, path: &str, provider: &str) {
    bundle["settings"]["units"][name] = json!({
        "class": "tf",
        "path": path,
        "handApplied": true,
        "tofu": { "files": {
            "config": { "output": { "provider": { "value": provider } } },
            "providers": [{ "name": "terraform-provider-acme-dns", "path": provider, "version": "1.2.3" }],
        } },
    });
}

/// The one file that differs between versions.
pub(crate) const WEB: &str = "shop/ConfigMap/web.yaml";

pub(crate) fn version(number: u32) -> Value {
    bundle([
        config_map("web", &format!("version-{number}")),
        config_map("fixed", "same"),
    ])
}

/// The same, with the source branch `source`.
pub(crate) fn with_source(mut bundle: Value) -> Value {
    bundle["settings"]["deployment"]["sourceBranch"] = "source".into();
    bundle
}

/// The files of a branch that easykubenix wrote.
pub(crate) const UPSTREAM: &[(&str, &str)] = &[
    (
        "kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n- shop/ConfigMap/web.yaml\n",
    ),
    (
        WEB,
        "apiVersion: v1\ndata:\n  value: version-0\nkind: ConfigMap\nmetadata:\n  name: web\n  namespace: shop\n",
    ),
];
