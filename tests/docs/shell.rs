//! A reader's terminal: each command finds the folder, variables and functions that the last one left.

use std::env;

use crate::support::{Output, Project, checkout};

pub(crate) struct Shell {
    pub(crate) project: Project,
    home: Project,
}

impl Shell {
    /// Opens in a new git repository whose one module is `cluster.nix`.
    pub(crate) fn new() -> Self {
        let (project, home) = (Project::new(), Project::new());
        project.write(
            "default.nix",
            "import <ekn> { modules = [ ./cluster.nix ]; }\n",
        );
        project
            .git()
            .words("init --quiet --initial-branch=main")
            .ok();
        let nix_path = env::var("NIX_PATH").unwrap_or_default();
        let nix_path = format!("ekn={}:{nix_path}", checkout().display());
        home.write(".state", format!("export NIX_PATH={nix_path:?}\n"));
        Self { project, home }
    }

    /// Runs `script`, with its stderr in its stdout.
    pub(crate) fn run(&self, script: &str) -> Output {
        let state = self.home.join(".state");
        let script = format!(
            "exec 2>&1\n\
             source {state:?}\n\
             trap '{{ export -p; declare -f; printf \"cd %q\\n\" \"$PWD\"; }} >{state:?}' EXIT\n\
             set -o allexport -o errexit -o pipefail\n\
             {script}"
        );
        let bash = self.project.program("bash").env("HOME", self.home.path());
        bash.args(["-c", &script]).run()
    }
}
