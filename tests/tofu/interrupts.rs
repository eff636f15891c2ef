//! Signals during an apply, and a second run beside it.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::json;

use crate::support::Cmd;
use crate::units::{Units, running, storing};

/// `slow` creates one resource, then waits in a second until `go` exists. `after` needs `slow`.
fn slow() -> Units {
    let mut config = running(
        "touch ../../../started; for i in $(seq 600); do [ -e ../../../go ] && break; sleep 0.1; done",
    );
    let resources = &mut config["resource"]["terraform_data"];
    resources["first"] = json!({});
    resources["it"]["depends_on"] = json!(["terraform_data.first"]);
    let mut units = Units::none();
    units.declare("slow", &[], config);
    units.declare("after", &["slow"], storing("a"));
    units
}

fn spawn(command: Cmd) -> Child {
    let mut command = command.into_std();
    command.process_group(0).stdin(Stdio::piped());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn wait_until_started(units: &Units) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !units.join("started").exists() {
        assert!(Instant::now() < deadline, "the apply never started");
        sleep(Duration::from_millis(20));
    }
}

#[track_caller]
fn assert_stopped_gracefully(units: &Units, mut child: Child) {
    // Closing a terminal's input early would be a second reason to stop.
    let _input = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(1), "{said}");
    assert!(said.contains("Gracefully shutting down"), "{said}");
    assert!(!said.contains("Two interrupts received"), "{said}");
    assert!(said.contains("of \"slow\" was interrupted"), "{said}");
    assert!((units.resources("slow")).contains(&"terraform_data.first".into()));
    assert!(!units.join(".ekn/tofu/after").exists());
}

#[test]
fn a_signal_to_ekn_or_its_group_lets_tofu_save_its_state_and_ends_the_run() {
    needs!("tofu");
    let senders: [fn(Pid); 3] = [
        |ekn| kill_process_group(ekn, Signal::INT).unwrap(),
        |ekn| kill_process(ekn, Signal::TERM).unwrap(),
        // As `timeout` does it.
        |ekn| {
            kill_process(ekn, Signal::TERM).unwrap();
            let _ = kill_process_group(ekn, Signal::TERM);
        },
    ];
    for send in senders {
        let units = slow();
        let child = spawn(units.apply("after"));
        wait_until_started(&units);
        send(Pid::from_child(&child));
        assert_stopped_gracefully(&units, child);
    }
}

/// util-linux's `script` lends the terminal.
#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_the_prompt_and_ctrl_c_reach_tofu_once() {
    needs!("tofu", "script");
    let units = slow();
    units.save();
    let command = "exec ekn --bundle bundle.json tofu apply --target after";
    let mut child = spawn(units.program("script").args(["-qec", command, "/dev/null"]));
    let mut type_in = |keys: &[u8]| child.stdin.as_mut().unwrap().write_all(keys).unwrap();
    type_in(b"yes\n");
    wait_until_started(&units);
    type_in(b"\x03");
    assert_stopped_gracefully(&units, child);
}

#[test]
fn a_second_run_cannot_change_the_folder_under_the_first() {
    needs!("tofu");
    let mut units = slow();
    let first = spawn(units.apply("slow"));
    wait_until_started(&units);
    units.declare("slow", &[], storing("changed"));
    let second = units.tofu("plan --target slow").run();
    let config = units.read(".ekn/tofu/slow/config.tf.json");
    units.write("go", "");
    assert!(first.wait_with_output().unwrap().status.success());
    assert_eq!(second.says("another run is using").code, Some(1));
    assert!(!config.contains("changed"));
}
