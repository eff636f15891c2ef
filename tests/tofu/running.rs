//! `ekn tofu plan`, `apply` and `destroy`: which units run, and what reaches `tofu`.

use serde_json::json;

use crate::releases::RELEASES;
use crate::units::{Units, running, storing};

/// `app` needs `cluster`, which needs `network`. Each notes its name when it is created.
fn chain() -> Units {
    let mut units = Units::none();
    let noting = |name| running(&format!("echo {name} >> ../../../order"));
    units.declare("network", &[], noting("network"));
    units.declare("cluster", &["network"], noting("cluster"));
    units.declare("app", &["network", "cluster"], noting("app"));
    units
}

#[test]
fn dependencies_run_first_deepest_first_each_with_its_own_state() {
    needs!("tofu");
    let units = chain();
    let plan = units.tofu("plan --target app").ok();
    assert_eq!(plan.stdout.matches("1 to add").count(), 3);
    assert!(!units.join("order").exists());

    units.apply("app").ok();
    assert_eq!(units.read("order"), "network\ncluster\napp\n");
    for unit in ["network", "cluster", "app"] {
        assert_eq!(units.resources(unit), ["terraform_data.it"]);
    }
}

#[test]
fn a_failed_dependency_ends_the_run() {
    needs!("tofu");
    let mut units = chain();
    units.declare("network", &[], running("false"));
    (units.apply("app").fails())
        .says("`tofu apply` of \"network\" failed")
        .says("Not run: cluster, app.");
    assert!(!units.join("order").exists());
}

#[test]
fn destroy_takes_the_named_unit_alone_and_refuses_one_that_is_needed() {
    needs!("tofu");
    let mut units = chain();
    units.apply("cluster").ok();
    (units
        .tofu("destroy --auto-approve --target cluster")
        .fails())
    .says("while other units depend on it: app");
    assert_eq!(units.resources("cluster").len(), 1);

    units.declare("app", &[], storing("a"));
    units.tofu("destroy --auto-approve --target cluster").ok();
    assert_eq!(units.resources("cluster").len(), 0);
    assert_eq!(units.resources("network").len(), 1);
}

#[test]
fn opentofu_asks_before_it_changes_anything() {
    needs!("tofu");
    let units = Units::infra(storing("a"));
    let apply = || units.tofu("apply --target infra");
    apply().stdin("no\n").fails().says("Enter a value");
    assert_eq!(units.resources("infra").len(), 0);
    apply().stdin("yes\n").ok();
    assert_eq!(units.resources("infra").len(), 1);
    units.tofu("destroy --target infra").stdin("no\n").fails();
    assert_eq!(units.resources("infra").len(), 1);
}

#[test]
fn arguments_after_two_dashes_reach_the_named_units_tofu_alone() {
    needs!("tofu");
    let mut units = Units::none();
    let mut config = storing("${var.size}");
    config["variable"] = json!({ "size": {} });
    units.declare("base", &[], storing("a"));
    units.declare("infra", &["base"], config);
    // `base` declares no such variable, and would refuse it.
    units.apply("infra").args(["--", "-var", "size=x l"]).ok();
    assert_eq!(units.tofu("output --target infra value").ok().stdout, "x l");
}

#[test]
fn a_saved_plan_is_applied_and_a_detailed_exit_code_is_passed_on() {
    needs!("tofu");
    let units = Units::infra(storing("a"));
    let plan = || units.tofu("plan --target infra -- -detailed-exitcode -out=saved");
    plan().exits(2).never_says("error");
    units.tofu("apply --target infra -- saved").ok();
    plan().ok();
}

#[test]
fn the_environment_reaches_tofu_with_a_kubeconfig_path_for_its_providers() {
    needs!("tofu");
    let seen = |variables: &[(&str, &str)]| {
        let mut units = Units::infra(running(
            "echo \"$TOKEN $KUBE_CONFIG_PATH $(echo \"$PATH\" | cut -d: -f1)\" > ../../../seen",
        ));
        units.settings["units"]["infra"]["tofu"]["run"]["path"] = json!(["/tools"]);
        let apply = units.apply("infra").env("TOKEN", "t");
        (variables.iter())
            .fold(apply, |apply, (name, value)| apply.env(name, value))
            .ok();
        (units.read("seen")).replace(units.path().to_str().unwrap(), "HERE")
    };
    assert_eq!(seen(&[("KUBECONFIG", "a")]), "t HERE/a /tools\n");
    assert_eq!(seen(&[("KUBECONFIG", "a:b")]), "t  /tools\n");
    let both = [("KUBECONFIG", "a"), ("KUBE_CONFIG_PATH", "own")];
    assert_eq!(seen(&both), "t own /tools\n");
}

#[test]
fn a_target_must_be_one_opentofu_unit_and_prune_is_no_flag() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    units.settings["units"]["apps"] = json!({});
    (units.tofu("plan --target apps").fails()).says("ekn kubeapply --target apps");
    (units.tofu("output x --target apps").fails()).says("ekn kubeapply --target apps");
    (units.tofu("plan --target infr").fails()).says("has: apps, infra");
    units.tofu("plan").exits(2).says("--target");
    units.tofu("apply --target infra --prune").exits(2);
    assert!(!units.join(".ekn").exists());
    units.tofu("plan --target infra --skip-schema-check").ok();
}

#[test]
fn init_runs_only_when_something_has_changed() {
    needs!("tofu");
    let mut units = Units::infra(storing("a"));
    let plan = |units: &Units| units.tofu("plan --target infra").ok();
    plan(&units).says("infra: tofu init");
    plan(&units).never_says("tofu init");
    units.declare("infra", &[], storing("second"));
    plan(&units).says("infra: tofu init").says("second");
    units.write(".ekn/tofu/infra/config.tf.json", "{}");
    plan(&units).says("second");
}

#[test]
fn a_failed_init_is_run_again() {
    needs!("tofu");
    let units = Units::infra(json!({ "module": { "m": { "source": "../../../m" } } }));
    for _ in 0..2 {
        (units.tofu("plan --target infra").fails())
            .says("`tofu init` of \"infra\" failed")
            .says("Unreadable module directory");
    }
    units.write("m/main.tf.json", storing("a").to_string());
    units.tofu("plan --target infra").ok().says("1 to add");
}

#[test]
fn a_provider_that_is_not_selected_is_never_downloaded() {
    needs!("tofu");
    let units = Units::infra(json!({ "resource": { "random_pet": { "it": {} } } }));
    (units.tofu("plan --target infra").fails())
        .says("`tofu.providers` does not select registry.opentofu.org/hashicorp/random")
        .says("tofuRegistry.hashicorp.random.latest");
}

#[test]
fn a_provider_that_only_the_state_still_needs_is_explained() {
    needs!("tofu", "providers");
    let mut units = Units::infra(json!({ "resource": { "random_pet": { "it": {} } } }));
    units.select("infra", &[&RELEASES.random]);
    units.apply("infra").ok();

    units.declare("infra", &[], storing("a"));
    (units.apply("infra").fails()).says("the state still has resources of it: random_pet.it");
    units.select("infra", &[&RELEASES.random]);
    units.apply("infra").ok();
    units.declare("infra", &[], storing("a"));
    units.tofu("plan --target infra").ok().says("No changes");
}

#[test]
fn a_constraint_that_the_selected_version_misses_is_explained() {
    needs!("tofu", "providers");
    let required = json!({ "random": { "version": "< 1.0.0" } });
    let mut units = Units::infra(json!({ "terraform": { "required_providers": required } }));
    units.select("infra", &[&RELEASES.random]);
    (units.tofu("plan --target infra").fails()).says("is outside a constraint");
}

#[test]
fn the_users_cli_configuration_holds_and_cannot_keep_a_rebuilt_provider_stale() {
    needs!("tofu", "providers");
    let mut units = Units::infra(json!({ "resource": { "random_pet": { "it": {} } } }));
    units.write("cache/.keep", "");
    let cache = format!("plugin_cache_dir = {:?}\n", units.join("cache"));
    units.write("user.tofurc", cache);
    let plan = |units: &Units| {
        let plan = units.tofu("plan --target infra");
        plan.env("TF_CLI_CONFIG_FILE", units.join("user.tofurc"))
    };
    units.select("infra", &[&RELEASES.random]);
    plan(&units).ok();
    assert!(units.join("cache/registry.opentofu.org").exists());

    // The same version with other contents, as after a nixpkgs update.
    let version = &RELEASES.random.version;
    let mirror = format!("random{version}");
    std::fs::rename(units.join(mirror), units.join("rebuilt")).unwrap();
    let build = format!(
        "registry.opentofu.org/hashicorp/random/{version}/{}",
        crate::releases::platform()
    );
    let added = format!("rebuilt/libexec/terraform-providers/{build}/NOTICE");
    units.write(added, "new");
    units.settings["units"]["infra"]["tofu"]["run"]["mirror"] = json!(units.join("rebuilt"));
    plan(&units).ok();
    let used = format!(".ekn/tofu/infra/.terraform/providers/{build}/NOTICE");
    assert_eq!(units.read(used), "new");
}
