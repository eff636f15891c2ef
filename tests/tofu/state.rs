//! The working directories: keeping state private, found and unharmed.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{FileServer, Project};
use crate::units::{Units, storing};

fn with_backend(backend: Value) -> Value {
    let mut config = storing("a");
    config["terraform"] = json!({ "backend": backend });
    config
}

#[test]
fn the_working_directory_is_private_and_ignores_itself_in_git() {
    needs!("tofu", "git");
    let units = Units::infra(storing("a"));
    units.save();
    units.commit_all();
    // As an earlier tool left it.
    fs::create_dir_all(units.join(".ekn/tofu/infra")).unwrap();
    units.apply("infra").ok();

    assert!(units.join(".ekn/tofu/infra/.terraform").is_dir());
    assert_eq!(units.resources("infra").len(), 1);
    for folder in [".ekn/tofu", ".ekn/tofu/infra"] {
        let mode = units.join(folder).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700);
    }
    assert_eq!(units.git().words("status --porcelain").ok().stdout, "");
}

#[test]
fn every_run_says_where_the_state_is() {
    needs!("tofu");
    let units = Units::infra(storing("a"));
    for (index, command) in [
        "plan",
        "apply --auto-approve",
        "output value",
        "destroy --auto-approve",
    ]
    .into_iter()
    .enumerate()
    {
        let run = units.tofu(command).words("--target infra").ok();
        let line = "infra: state is in the local file .ekn/tofu/infra/terraform.tfstate\n";
        assert!(run.stderr.contains(line), "{run}");
        assert_eq!(run.stderr.contains("to adopt"), index == 0, "{run}");
    }
}

#[test]
fn a_remote_backend_is_named_without_its_settings_and_may_outlive_its_unit() {
    needs!("tofu");
    let mut units = Units::none();
    let server = FileServer::serve(units.join("empty"));
    let address = format!("{}/state", server.url());
    let backend = json!({ "http": { "address": address, "username": "u", "password": "hunter2" } });
    units.declare("infra", &[], with_backend(backend));
    (units.tofu("plan --target infra").ok())
        .says("infra: state is in the http backend")
        .never_says("hunter2");
    assert!(server.requests().contains(&"/state".into()));

    units.settings["units"] = json!({});
    (units.tofu("plan --target infra").fails())
        .says("its state in the http backend may list resources");
}

#[test]
fn state_whose_unit_is_gone_is_warned_about_and_cannot_be_destroyed() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    units.declare("old", &[], storing("b"));
    units.apply("old").ok();
    (units.apply("infra").ok())
        .says("has its unit (1 checked; remote backends are not searched)")
        .never_says("warning");

    let declared = units.settings.clone();
    units.settings["units"] = json!({ "infra": declared["units"]["infra"] });
    let warning =
        "warning: .ekn/tofu/old belongs to no OpenTofu unit, but its state lists 1 resource,";
    for command in ["plan", "apply", "output value"] {
        (units.tofu(command).words("--target infra").ok()).says(warning);
    }
    (units.tofu("destroy --target old").fails())
        .says(warning)
        .says("there is no unit \"old\"");

    let without = std::mem::replace(&mut units.settings, declared);
    units.tofu("destroy --auto-approve --target old").ok();
    units.settings = without;
    (units.tofu("output --target infra value").ok()).says("lists no resource\n  Delete it.");
}

#[test]
fn a_changed_backend_stops_every_run_until_the_state_is_moved() {
    needs!("tofu");
    let at = |path| with_backend(json!({ "local": { "path": path } }));
    let mut units = Units::infra(at("first.tfstate"));
    (units.apply("infra").ok()).says("local file .ekn/tofu/infra/first.tfstate");

    units.declare("infra", &[], at("second.tfstate"));
    // A second run that forgot the old backend would build everything again.
    for _ in 0..2 {
        (units.apply("infra").fails()).says("TF_CLI_ARGS_init=-force-copy");
    }
    let plan = units.tofu("plan --target infra");
    (plan.env("TF_CLI_ARGS_init", "-force-copy").ok()).says("No changes");
    units.tofu("plan --target infra").ok().says("No changes");
}

#[test]
fn a_first_backend_does_not_abandon_the_local_state() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    units.apply("infra").ok();
    let backend = json!({ "local": { "path": "moved.tfstate" } });
    units.declare("infra", &[], with_backend(backend));
    (units.apply("infra").fails()).says("TF_CLI_ARGS_init=-force-copy");
    assert_eq!(units.resources("infra").len(), 1);
}

#[test]
fn one_environment_is_not_applied_over_anothers_state() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    units.settings["environment"] = json!("staging");
    units.apply("infra").ok();

    units.settings["environment"] = json!("production");
    units.declare("infra", &[], json!({}));
    (units.apply("infra").fails())
        .says("holds the state of the environment \"staging\", and this is \"production\"");
    assert_eq!(units.resources("infra").len(), 1);

    fs::remove_file(units.join(".ekn/tofu/infra/.ekn-environment")).unwrap();
    units.tofu("plan --target infra").ok().says("1 to destroy");
}

#[test]
fn another_environment_with_a_backend_of_its_own_is_not_offered_the_firsts_state() {
    needs!("tofu");
    let served = Project::new();
    let server = FileServer::serve(served.path());
    let local = |name: &str| json!({ "local": { "path": name } });
    let remote = |name: &str| json!({ "http": { "address": format!("{}/{name}", server.url()) } });
    // The server cannot store a state, so a remote one is only planned.
    for (command, first, second) in [
        ("apply --auto-approve", local("a"), local("b")),
        ("apply --auto-approve", local("a"), remote("b")),
        ("plan", remote("a"), remote("b")),
        ("plan", remote("a"), remote("a")),
    ] {
        let mut units = Units::none();
        let mut run = |environment: &str, backend: &Value| {
            units.settings["environment"] = json!(environment);
            units.declare("infra", &[], with_backend(backend.clone()));
            units.tofu(command).words("--target infra")
        };
        run("staging", &first).ok();
        (run("production", &second).fails())
            .says("the environment \"staging\", and this is \"production\"")
            .never_says("-force-copy");
        run("staging", &first).ok();
    }
}

#[test]
fn environments_may_share_a_folder_with_a_workspace_each() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    let mut apply = |environment: &str, workspace: &str| {
        units.settings["environment"] = json!(environment);
        units.apply("infra").env("TF_WORKSPACE", workspace)
    };
    apply("staging", "default").ok().says("1 added");
    apply("production", "blue").ok().says("1 added");
    (apply("production", "default").fails()).says("the environment \"staging\"");
    apply("staging", "default").ok().says("0 added");
}

#[test]
fn a_folder_whose_state_is_in_an_unusual_place_is_not_called_empty() {
    needs!("tofu");
    let mut units = Units::none();
    let local = |settings| with_backend(json!({ "local": settings }));
    units.declare("moved", &[], local(json!({ "path": "first.tfstate" })));
    units.apply("moved").ok();
    units.declare("moved", &[], local(json!({ "path": "second.tfstate" })));
    units.apply("moved").fails();
    units.declare("spaces", &[], local(json!({ "workspace_dir": "w" })));
    units.apply("spaces").env("TF_WORKSPACE", "blue").ok();

    units.settings["units"] = json!({});
    (units.tofu("plan --target moved").fails())
        .says("moved belongs to no OpenTofu unit, but its state lists 1 resource,")
        .says("spaces belongs to no OpenTofu unit, but its state lists 1 resource,");
}

#[test]
fn a_renamed_unit_keeps_its_state_once_its_folder_is_renamed() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    units.apply("infra").ok();
    units.settings["units"] = json!({ "core": units.settings["units"]["infra"] });
    fs::rename(units.join(".ekn/tofu/infra"), units.join(".ekn/tofu/core")).unwrap();
    (units.tofu("plan --target core").ok())
        .says("No changes")
        .never_says("warning");
}

#[test]
fn units_share_no_data_folder_and_follow_the_chosen_workspace() {
    needs!("tofu");
    let units = Units::infra(storing("a"));
    let file = ".ekn/tofu/infra/terraform.tfstate.d/blue/terraform.tfstate";
    let apply = units.apply("infra").env("TF_WORKSPACE", "blue");
    (apply.env("TF_DATA_DIR", units.join("shared")).ok()).says(file);
    assert!(units.read(file).contains("terraform_data"));
    assert!(!units.join("shared").exists());
}

#[test]
fn a_unit_name_cannot_leave_the_working_directories() {
    needs!("tofu");
    let mut units = Units::none();
    for name in ["..", "../out"] {
        units.declare(name, &[], storing("a"));
        units.apply(name).fails().says("Rename the unit");
    }
    assert!(!units.join(".ekn").exists());
}

#[test]
fn a_flake_that_nix_would_copy_with_its_state_is_warned_about() {
    needs!("tofu", "git");
    let units = Units::infra(storing("a"));
    units.write("flake.nix", "{ outputs = _: { }; }");
    (units.tofu("plan --target infra").ok()).says("where every user can read it");
    units.commit_all();
    units.tofu("plan --target infra").ok().never_says("warning");
}
