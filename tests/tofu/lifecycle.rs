//! From modules to real resources and back, through mirrors that Nix built.

use serde_json::{Value, json};

use crate::configuration::{configuration, set_infra, set_parent};
use crate::releases::RELEASES;
use crate::support::{self, FileServer, Project, checkout};

const PET_IN_A_FILE: &str = r#"{
  tofu.providers = _: [ tofuRegistry.hashicorp.random.latest tofuRegistry.hashicorp.local.latest ];
  tofu.resource.random_pet.it.prefix = "pet";
  tofu.resource.local_file.it = { filename = "pet.txt"; content = ekn.lib.tf.ref "random_pet.it.id"; };
  tofu.output.name.value = ekn.lib.tf.ref "random_pet.it.id";
}"#;

fn committed(project: &Project, file: &str) -> Value {
    let show = project.git().arg("show");
    show.arg(format!("deploy:infra/{file}")).ok().json()
}

#[test]
fn a_unit_is_planned_applied_read_and_destroyed_with_no_network() {
    needs!("lib", "providers", "unshare");
    if support::program("unshare").words("-rn true").run().code != Some(0) {
        needs!("unprivileged network namespaces");
    }
    let project = configuration(PET_IN_A_FILE);
    let releases = [&RELEASES.random, &RELEASES.local];
    RELEASES.publish(&project, "opentofu-registry", &releases);
    let bundle = project.build("bundle");
    let offline = |words| {
        let ekn = project.program("unshare").words("-rn ekn --bundle");
        (ekn.arg(&bundle).arg("tofu").words(words)).words("--target infra")
    };

    offline("plan").ok().says("tofu init").says("2 to add");
    offline("apply --auto-approve").ok();
    let name = offline("output name").ok().stdout;
    assert!(name.starts_with("pet-"), "{name}");
    assert_eq!(project.read(".ekn/tofu/infra/pet.txt"), name);
    offline("destroy --auto-approve").ok();
    assert!(!project.join(".ekn/tofu/infra/pet.txt").exists());
}

#[test]
fn a_moved_pin_works_at_the_next_run_and_shows_in_providers_json() {
    needs!("lib", "providers", "git");
    let project = configuration(
        r#"{
          tofu.providers = _: [ (tofuRegistry.hashicorp.random.latestWhere (v: lib.versionOlder v "99")) ];
          tofu.terraform.required_providers.random.version = ">= 3";
          tofu.resource.random_pet.it = { };
        }"#,
    );
    let upstream = Project::new();
    let server = FileServer::serve(upstream.path());
    let pin = || {
        let pin = project.ekn().words("pin provider hashicorp/random");
        pin.arg("--registry-url").arg(server.url()).ok();
    };
    let tofu = |words| project.ekn().arg("tofu").words(words).ok();
    let locked = || project.read(".ekn/tofu/infra/.terraform.lock.hcl");
    let (old, new) = (&RELEASES.older_random, &RELEASES.random);

    RELEASES.publish(&upstream, ".", &[old]);
    pin();
    tofu("apply --auto-approve --target infra");
    assert!(locked().contains(&old.version));
    project.commit_all().ekn().arg("commit").ok();
    let provider = &committed(&project, "providers.json")[0];
    assert_eq!(provider["name"], "terraform-provider-hashicorp-random");
    assert_eq!(provider["version"], old.version);

    // With a loose constraint config.tf.json stays the same, and only providers.json tells.
    RELEASES.publish(&upstream, ".", &[new, old]);
    pin();
    (project.ekn().arg("diff").ok())
        .says(&format!("-    \"version\": \"{}\"", old.version))
        .says(&format!("+    \"version\": \"{}\"", new.version))
        .never_says("config.tf.json");
    tofu("plan --target infra").says("No changes");
    assert!(locked().contains(&new.version));
}

/// Every string of up to four of the characters that matter, each on a line.
fn awkward_lines() -> String {
    let mut level = vec![String::new()];
    let mut lines = String::new();
    for _ in 0..4 {
        level = (level.iter())
            .flat_map(|start| "$%{}~".chars().map(move |c| format!("{start}{c}")))
            .collect();
        lines += &(level.join("\n") + "\n");
    }
    lines
}

#[test]
fn an_escaped_script_passes_through_tofu_unchanged_and_a_bare_one_does_not() {
    needs!("lib");
    let script = format!(
        "#!/bin/sh\necho \"${{x}} $${{y}} %{{z}} %%{{w}} $$ \\${{v}}\"\n{}",
        awkward_lines()
    );
    let project = configuration(
        r#"{
          tofu.providers = plugins: [ plugins.hashicorp_local ];
          tofu.resource.local_file.it = { filename = "out.sh"; content = ekn.lib.tf.escape (builtins.readFile ./in.sh); };
        }"#,
    );
    project.write("in.sh", &script);
    let apply = || (project.ekn()).words("tofu apply --auto-approve --target infra");
    apply().ok();
    assert_eq!(project.read(".ekn/tofu/infra/out.sh"), script);

    let bare = r#"{
      tofu.providers = plugins: [ plugins.hashicorp_local ];
      tofu.output.script.value = "echo \${x}";
    }"#;
    set_infra(&project, bare);
    apply().fails().says("Invalid reference");
}

#[test]
fn rollback_restores_the_committed_file_while_tofu_reads_the_source() {
    needs!("lib", "git");
    let version = |name| format!(r#"{{ tofu.output.version.value = "{name}"; }}"#);
    let project = configuration(&version("first"));
    project.commit_all().ekn().arg("commit").ok();
    set_infra(&project, &version("second"));
    (project.ekn().arg("diff").ok()).says("+      \"value\": \"second\"");
    project.ekn().arg("commit").ok();
    assert!(!project.join(".ekn/tofu").exists());

    project.ekn().arg("rollback").ok();
    let first = json!({ "output": { "version": { "value": "first" } } });
    assert_eq!(committed(&project, "config.tf.json"), first);
    assert_eq!(committed(&project, "providers.json"), json!([]));
    let plan = project.ekn().words("tofu plan --target infra");
    plan.ok().says("\"second\"");
}

#[test]
fn state_stays_out_of_a_source_snapshot() {
    needs!("lib", "git");
    let project = configuration(r#"{ tofu.output.token.value = "hunter2"; }"#);
    set_parent(&project, r#"deployment.sourceBranch = "source";"#);
    project.commit_all();
    (project.ekn())
        .words("tofu apply --auto-approve --target infra")
        .ok();
    project.ekn().arg("commit").ok();
    (project.git().words("ls-tree -r --name-only source").ok())
        .says("infra.nix")
        .never_says(".ekn");
}

#[test]
fn a_module_in_the_users_repository_is_called_by_its_path() {
    needs!("lib");
    let project = configuration(
        r#"{
          tofu.module.m.source = ./module;
          tofu.output.word.value = ekn.lib.tf.ref "module.m.word";
        }"#,
    );
    for word in ["first", "second"] {
        let module = format!("output \"word\" {{ value = \"{word}\" }}\n");
        project.write("module/main.tf", module);
        let plan = project.ekn().words("tofu plan --target infra -- -no-color");
        plan.ok().says(&format!("word = \"{word}\""));
    }
}

#[test]
fn the_example_runs_on_nixpkgs_providers() {
    needs!("lib");
    let project = Project::new();
    let tofu = |words| {
        let ekn = project
            .ekn()
            .arg("-f")
            .arg(checkout().join("examples/tofu"));
        ekn.arg("tofu").words(words).ok()
    };
    tofu("apply --auto-approve --target scripts");
    let name = tofu("output --target names cluster").stdout;
    assert!(name.starts_with("staging-"), "{name}");
    let greeting = project.program("sh").arg(".ekn/tofu/scripts/greet.sh").ok();
    assert_eq!(greeting.stdout, format!("Hello, {name}\n"));
}
