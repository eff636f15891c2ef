//! `deploymentScript`, with a `kluctl.package` that only prints its arguments.

use std::path::Path;

use crate::support::Project;

const MODULE: &str = r#"{ pkgs, ... }: {
  ekn.environment = "shop";
  kluctl = {
    package = pkgs.writeShellScriptBin "kluctl" ''printf '%s\n' "$@"; exit "$KLUCTL_STATUS"'';
    preDeployScript = ''echo before; test -z "$STOP"'';
    postDeployScript = "echo after";
  };
}"#;

#[test]
fn the_script_deploys_the_project_between_its_hooks_and_stops_at_a_failure() {
    needs!("lib");
    let project = Project::with_module(MODULE);
    let script = project.build("deploymentScript").join("bin/kubenixDeploy");
    let deploy = |status| project.program(&script).env("KLUCTL_STATUS", status);

    let output = deploy("0").args(["--yes", "two words"]).ok();
    let mut lines: Vec<&str> = output.stdout.lines().collect();
    let folder = std::mem::replace(&mut lines[8], "PROJECT");
    assert_eq!(
        lines.join("|"),
        "before|deploy|--no-update-check|--target|local|--discriminator|shop|--project-dir|PROJECT\
         |--yes|two words|after"
    );
    assert!(Path::new(folder).join(".kluctl.yaml").is_file());

    deploy("7").exits(7).never_says("after");
    assert_eq!(deploy("0").env("STOP", "1").fails().stdout, "before\n");
}
