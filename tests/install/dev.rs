//! `./dev`, on the cache and the binaries that this test run already uses.

use std::env;
use std::os::unix::fs::symlink;

use crate::support::{Cmd, Project, checkout, program, which};

/// Unlike other programs under test it gets our environment, as cargo rebuilds when that differs.
fn dev(arguments: &str) -> Cmd {
    let set_for_tests = |name: &str| {
        [
            "CARGO_PKG_",
            "CARGO_MANIFEST_",
            "CARGO_BIN_",
            "OUT_DIR",
            "EKN_TEST_STRICT",
            "EKN_SKIP_LOG",
        ]
        .iter()
        .any(|start| name.starts_with(start))
    };
    let inherited = env::vars().filter(|(name, _)| !set_for_tests(name));
    let dev = program(checkout().join("dev")).words(arguments);
    let dev = inherited.fold(dev, |dev, (name, value)| dev.env(name, value));
    dev.env("EKN_PROFILE", "dev")
}

fn without_lib(arguments: &str) -> Cmd {
    dev(arguments).env("EKN_NIXPKGS_LIB", "none")
}

#[test]
fn run_leaves_the_folder_the_streams_and_the_exit_code_to_its_command() {
    needs!("nix");
    let project = Project::new();
    project.write("file", "from the folder\n");
    let script = "cat file -; ekn-build --version >&2; exit 7";
    let output = dev("run sh -c")
        .arg(script)
        .dir(project.path())
        .stdin("from stdin\n")
        .exits(7);
    assert_eq!(
        output.says("ekn-build ").stdout,
        "from the folder\nfrom stdin\n"
    );
}

#[test]
fn a_missing_or_unknown_command_is_a_usage_error() {
    for arguments in ["", "dmeo"] {
        dev(arguments).exits(2).says("usage: ./dev COMMAND");
    }
}

#[test]
fn demo_says_where_the_manifests_are_and_validates_them() {
    needs!("lib");
    dev("demo")
        .ok()
        .says("The demo's manifests: /nix/store/")
        .says("kube-apiserver");
}

#[test]
fn without_lib_demo_validates_the_chart_alone_and_says_how_to_get_the_rest() {
    needs!("cache");
    without_lib("demo")
        .ok()
        .says("set EKN_NIXPKGS_LIB")
        .says("The demo's chart, rendered without the modules: /nix/store/")
        .says("kube-apiserver");
}

#[test]
fn without_lib_test_lists_the_module_tests_as_skipped_or_fails_when_strict() {
    needs!("cache");
    let test = || without_lib("test --test docs the_runner_refuses_an_open_fence");
    let output = test()
        .ok()
        .says("skipped: docs::the_runner_refuses_an_open_fence (needs lib)");
    assert_eq!(
        output.stdout.lines().last(),
        Some("0 passed, 0 failed, 1 skipped")
    );

    let output = test().env("EKN_TEST_STRICT", "1").fails();
    assert_eq!(
        output.stdout.lines().last(),
        Some("0 passed, 1 failed, 0 skipped")
    );
}

#[test]
fn doctor_lists_versions_and_fails_for_what_is_missing() {
    needs!("cache");
    let output = without_lib("doctor").fails().says("set EKN_NIXPKGS_LIB");
    let etcd = output.stdout.lines().find(|line| line.starts_with("etcd "));
    assert!(etcd.is_some_and(|line| line.contains(" 3.")), "{output}");
}

#[test]
fn without_micromamba_one_line_says_how_to_get_it() {
    needs!("cache");
    let machine = Project::new();
    for tool in ["bash", "cksum", "dirname", "readlink"] {
        symlink(which(tool).unwrap(), machine.join(tool)).unwrap();
    }
    let demo = dev("demo")
        .env("PATH", machine.path())
        .env("EKN_CACHE", machine.join("cache"));
    let output = demo
        .fails()
        .says("micromamba is missing; install it from https://");
    assert_eq!(output.stderr.lines().count(), 1, "{output}");
}

#[test]
fn nobody_is_told_to_take_over_the_store_of_a_nix_daemon() {
    let machine = Project::new();
    machine.write("nix/store/file", "");
    // Root may write anywhere, so `test` answers as it would to another user.
    let script =
        r#"root=$0; source "$root/scripts/environment.sh"; test() { false; }; claim_store nix"#;
    let claim = program("bash").args(["-c", script]).arg(checkout());
    let output = claim.dir(machine.path()).fails();
    output.says("nix develop").never_says("sudo");
}
