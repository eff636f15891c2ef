//! The `tofu.*` options, and the split between the two classes of module.

use serde_json::json;

use crate::configuration::{configuration, evaluate, set_infra, set_parent};
use crate::support::{Project, checkout};

#[test]
fn every_block_renders_and_merges_as_modules_do() {
    needs!("lib");
    let project = configuration(
        r#"{
          imports = [ { tofu.resource.t.r = { a = lib.mkForce 2; b = lib.mkIf false 1; c = 3; }; tofu.moved = [ { from = "a"; } ]; } ];
          tofu = {
            resource.t.r.a = 1;
            terraform.required_version = ">= 1";
            provider.p = [ { } { alias = "other"; } ];
            data.t.d = { };
            output.o.value = ekn.lib.tf.ref "t.r.id";
            module.m.source = "./m";
            variable.v = { };
            locals.environment = parent.ekn.environment;
            check.c.assert' = 1;
            ephemeral.t.e = { };
            import = [ { id = "1"; } ];
            moved = lib.mkAfter [ { from = "b"; } ];
            removed = [ { from = "c"; } ];
          };
        }"#,
    );
    let expected = json!({
        "resource": { "t": { "r": { "a": 2, "c": 3 } } },
        "terraform": { "required_version": ">= 1" },
        "provider": { "p": [{}, { "alias": "other" }] },
        "data": { "t": { "d": {} } },
        "output": { "o": { "value": "${t.r.id}" } },
        "module": { "m": { "source": "./m" } },
        "variable": { "v": {} },
        "locals": { "environment": "test" },
        "check": { "c": { "assert'": 1 } },
        "ephemeral": { "t": { "e": {} } },
        "import": [{ "id": "1" }],
        "moved": [{ "from": "a" }, { "from": "b" }],
        "removed": [{ "from": "c" }],
    });
    assert_eq!(evaluate(&project, "tofu.generated").ok().json(), expected);
}

#[test]
fn nulls_and_empty_blocks_are_left_out_and_there_is_no_default_backend() {
    needs!("lib");
    let project = configuration(
        r#"{
          tofu.locals = { gone = null; list = [ null 1 { a = null; } ]; package = pkgs.opentofu; };
          tofu.output.gone = null;
        }"#,
    );
    let found = evaluate(&project, "[ tofu.generated tofu.package ]");
    let found = found.ok().json();
    let locals = json!({ "list": [1, {}], "package": found[1] });
    assert_eq!(found[0], json!({ "locals": locals }));
}

#[test]
fn a_module_of_the_other_class_fails_at_its_import_naming_both() {
    needs!("lib");
    let project = configuration("{ imports = [ ./web.nix ]; }");
    project.write("web.nix", r#"{ _class = "kubernetes"; }"#);
    let plan = || project.ekn().words("tofu plan --target infra").fails();
    (plan().says("web.nix").says("\"kubernetes\"")).says("\"tf\"");

    set_infra(&project, r#"{ _class = "tf"; }"#);
    set_parent(&project, "imports = [ ./infra.nix ];");
    (plan().says("infra.nix").says("\"kubernetes\"")).says("\"tf\"");
}

#[test]
fn a_module_that_states_no_class_is_refused_once_naming_both() {
    needs!("lib");
    let project = configuration("{ imports = [ ./web.nix ]; }");
    project.write("web.nix", "{ kubernetes.objects.a.ConfigMap.b = { }; }");
    let plan = || project.ekn().words("tofu plan --target infra").fails();
    (plan().says("web.nix").says("\"kubernetes\"")).says("\"tf\"");

    set_infra(&project, "{ tofu.locals.a = 1; }");
    set_parent(&project, "imports = [ ./net.nix ];");
    project.write("net.nix", "{ tofu.locals.a = 1; }");
    (plan().says("net.nix").says("\"kubernetes\"")).says("\"tf\"");
}

#[test]
fn a_dependency_cannot_cross_classes() {
    needs!("lib");
    let project = configuration("{ }");
    let apps = r#"deployment.units.apps.dependencies = [ "infra" ];"#;
    set_parent(&project, apps);
    (project.ekn().words("tofu plan --target infra").fails()).says("cannot cross classes");
}

#[test]
fn what_is_wrong_in_a_unit_is_reported_together() {
    needs!("lib");
    let project = configuration(
        r#"{
          assertions = [ { assertion = false; message = "The user's own."; } ];
          tofu.schemaCheck = null;
          tofu.terraform.required_providers.dns.source = "registry.terraform.io/acme/dns";
        }"#,
    );
    (project.ekn().words("tofu plan --target infra").fails())
        .says("The user's own.")
        .says("`tofu.schemaCheck`")
        .says("Write \"registry.opentofu.org/acme/dns\"");
    for option in ["providerSchemas", "jsonSchema"] {
        (evaluate(&project, &format!("tofu.{option}")).fails()).says("not supported");
    }
}

#[test]
fn the_built_files_and_the_wrapped_tofu_work_without_ekn() {
    needs!("lib", "git");
    let project = Project::new();
    let example = checkout().join("examples/tofu");
    project.write("default.nix", format!("import {example:?} {{ }}"));
    let files = project.build("config.deployment.tofuUnits.names.configFile");
    assert_eq!(std::fs::read_dir(&files).unwrap().count(), 2);

    project.commit_all().ekn().arg("commit").ok();
    for file in ["config.tf.json", "providers.json"] {
        let committed = project.git().arg("show");
        let committed = committed.arg(format!("deploy:names/{file}")).ok();
        assert_eq!(project.read(files.join(file)), committed.stdout);
    }

    project.copy(files.join("config.tf.json"), "config.tf.json");
    let tofu = project.build("config.deployment.tofuUnits.names.tofu");
    let tofu = || project.program(tofu.join("bin/tofu"));
    tofu().arg("init").ok();
    tofu().words("plan -no-color").ok().says("1 to add");
}

#[test]
fn the_derived_requirements_neither_beat_a_default_nor_yield_to_a_forced_block() {
    needs!("lib", "providers");
    let backend = r#"backend.local.path = "kept";"#;
    for definition in [
        format!(r#"= lib.mkDefault {{ {backend} required_providers.random.version = "> 1"; }}"#),
        format!(r#"= lib.mkForce {{ {backend} required_providers.random.version = "> 1"; }}"#),
        format!(
            r#"= {{ {backend} required_providers = lib.mkDefault {{ random.version = "> 1"; }}; }}"#
        ),
        format!(
            r#"= {{ {backend} required_providers.random = lib.mkDefault {{ version = "> 1"; }}; }}"#
        ),
        format!(r#"= {{ {backend} required_providers = [ {{ random.version = "> 1"; }} ]; }}"#),
    ] {
        let project = configuration(&format!(
            "{{ tofu.providers = p: [ p.hashicorp_random ]; tofu.terraform {definition}; }}"
        ));
        let random =
            json!({ "source": "registry.opentofu.org/hashicorp/random", "version": "> 1" });
        assert_eq!(
            evaluate(&project, "tofu.generated.terraform").ok().json(),
            json!({ "backend": { "local": { "path": "kept" } }, "required_providers": { "random": random } }),
            "{definition}"
        );
    }
}

#[test]
fn a_seed_is_refused_before_it_becomes_a_password() {
    needs!("lib");
    let project = configuration(
        r#"{ tofu.resource.terraform_data.db.input = [ { password = ekn.envSeed "DB"; } ]; }"#,
    );
    (project.ekn().words("tofu plan --target infra").fails())
        .says("tofu.resource.terraform_data.db.input.password")
        .says("TF_VAR_NAME");
}

#[test]
fn every_top_level_option_of_the_kubernetes_class_is_known_as_such() {
    needs!("lib");
    let project = configuration("{ }");
    let unknown =
        "builtins.attrNames (removeAttrs (import ./.).options (builtins.attrNames unit.options))";
    assert_eq!(evaluate(&project, unknown).ok().json(), json!([]));
}

#[test]
fn a_type_with_nothing_left_and_a_default_of_null_are_as_tofu_wants_them() {
    needs!("lib", "tofu");
    let project = configuration(
        r#"{
          tofu.resource.terraform_data.off = lib.mkIf false { };
          tofu.data.terraform_remote_state.off = null;
          tofu.terraform.backend.s3 = lib.mkIf false { bucket = "b"; };
          tofu.variable.size = { type = "number"; default = null; description = null; };
          tofu.output.unset.value = ekn.lib.tf.ref "var.size == null";
        }"#,
    );
    project
        .ekn()
        .words("tofu apply --target infra --auto-approve")
        .ok();
    let output = project.ekn().words("tofu output --target infra unset").ok();
    assert_eq!(output.stdout, "true");
}
