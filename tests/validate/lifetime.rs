//! However a validation ends, it leaves no process and no file.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::support::cluster::eventually;
use crate::support::{Cmd, Project, program, which};

const NAMESPACE: &str = "{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}";

/// A folder with a TMPDIR of its own, and wrappers that note the id of each server and of its
/// supervisor before they become the real program.
struct Watched(Project);

impl Watched {
    fn new() -> Self {
        Self::with_prelude("")
    }

    /// `prelude` runs in the wrapper of kube-apiserver.
    fn with_prelude(prelude: &str) -> Self {
        let project = Project::new();
        // Far too long for the absolute path of a socket.
        fs::create_dir(project.join("t".repeat(150))).unwrap();
        project.write("ids", "");
        for (name, prelude) in [("etcd", ""), ("kube-apiserver", prelude)] {
            let real = which(name).unwrap();
            let here = project.path().display();
            let script =
                format!("here={here}\necho $PPID $$ >>$here/ids\n{prelude}\nexec {real:?} \"$@\"");
            project.script(format!("bin/{name}"), &script);
        }
        Self(project)
    }

    fn ekn(&self, words: &str) -> Cmd {
        let ekn = self.0.ekn().first_on_path(self.0.join("bin")).words(words);
        ekn.env("TMPDIR", self.0.join("t".repeat(150)))
    }

    /// One that has its servers running, and waits for its input.
    fn waiting(&self) -> Child {
        let mut command = self.ekn("validate --manifests -").into_std();
        command.stderr(Stdio::null());
        let child = command
            .stdin(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        eventually("both servers run", || self.ids().len() == 4);
        assert_eq!(self.leftovers().len(), 5);
        child
    }

    fn ids(&self) -> Vec<String> {
        self.0
            .read("ids")
            .split_whitespace()
            .map(str::to_owned)
            .collect()
    }

    fn leftovers(&self) -> Vec<String> {
        let is_running = |id: &String| {
            let state = program("ps")
                .args(["-o", "stat=", "-p", id])
                .run()
                .trimmed();
            !state.is_empty() && !state.starts_with('Z')
        };
        let files = fs::read_dir(self.0.join("t".repeat(150))).unwrap();
        let files = files.map(|entry| entry.unwrap().path().display().to_string());
        files
            .chain(self.ids().into_iter().filter(is_running))
            .collect()
    }

    #[track_caller]
    fn assert_nothing_left(&self) {
        assert!(!self.ids().is_empty());
        assert_eq!(self.leftovers(), [""; 0]);
    }
}

#[test]
fn nothing_is_left_after_success_or_failure() {
    needs!("etcd", "kube-apiserver", "ps");
    for (name, code) in [("valid", 0), ("Not_Valid", 1)] {
        let watched = Watched::new();
        watched
            .ekn("validate --manifests -")
            .stdin(NAMESPACE.replace("NAME", name))
            .exits(code);
        watched.assert_nothing_left();
    }
}

#[test]
fn nothing_is_left_by_the_time_that_ctrl_c_or_sigterm_has_ended_it() {
    needs!("etcd", "kube-apiserver", "ps");
    for signal in [Signal::INT, Signal::TERM] {
        let watched = Watched::new();
        let mut child = watched.waiting();
        let _input = child.stdin.take();
        kill_process_group(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        watched.assert_nothing_left();
    }
}

#[test]
fn nothing_is_left_after_sigkill_to_its_whole_group() {
    needs!("etcd", "kube-apiserver", "ps");
    let watched = Watched::new();
    let mut child = watched.waiting();
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    eventually("all is gone", || watched.leftovers().is_empty());
}

#[test]
fn nothing_is_left_if_the_supervisor_itself_is_killed() {
    needs!("etcd", "kube-apiserver", "ps");
    let watched = Watched::new();
    let mut child = watched.waiting();
    let supervisor = Pid::from_raw(watched.ids()[0].parse().unwrap()).unwrap();
    kill_process(supervisor, Signal::KILL).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    eventually("all is gone", || watched.leftovers().is_empty());
}

#[test]
fn a_server_that_cannot_start_is_reported_in_its_own_words() {
    needs!("etcd", "kube-apiserver", "ps");
    let watched = Watched::new();
    let settings = json!({ "validation": { "serviceSubnet": "10.96.0.0/99" } });
    watched.0.write(
        "bundle.json",
        json!({ "formatVersion": 1, "settings": settings }).to_string(),
    );
    let failed = watched.ekn("validate --bundle bundle.json").fails();
    failed
        .says("kube-apiserver stopped")
        .says("service-cluster-ip-range");
    watched.assert_nothing_left();
}

#[test]
fn a_port_that_was_taken_meanwhile_is_given_up_for_another() {
    needs!("etcd", "kube-apiserver", "ps");
    let once = "mkdir $here/once 2>/dev/null && { echo 'bind: address already in use'; exit 1; }";
    let watched = Watched::with_prelude(once);
    watched
        .ekn("validate --manifests -")
        .stdin(NAMESPACE.replace("NAME", "a"))
        .ok();
    assert!(watched.0.join("once").exists());
    watched.assert_nothing_left();
}

#[test]
fn debug_shows_the_servers_output_and_keeps_their_folder() {
    needs!("etcd", "kube-apiserver", "ps");
    let watched = Watched::with_prelude("echo the server speaks");
    let settings = json!({ "validation": { "debug": true } });
    watched.0.write(
        "bundle.json",
        json!({ "formatVersion": 1, "settings": settings }).to_string(),
    );
    let run = watched
        .ekn("validate --bundle bundle.json")
        .ok()
        .says("the server speaks");
    let [folder] = watched.leftovers().try_into().unwrap();
    run.says(&format!("the servers' folder is kept: {folder}"));
    assert_eq!(
        fs::metadata(folder).unwrap().permissions().mode() & 0o777,
        0o700
    );
}

#[test]
fn a_missing_server_is_named_with_the_fix() {
    let validate = Project::new()
        .ekn()
        .dir("/")
        .words("validate --manifests -")
        .env("PATH", "");
    let failed = validate.stdin(NAMESPACE.replace("NAME", "a")).fails();
    failed.says("`etcd` was not found").says("nix shell");
}
