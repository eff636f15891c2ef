//! `tofuRegistry`: choosing a version, and fetching it.

use serde_json::{Value, json};

use crate::configuration::{configuration, evaluate, set_infra};
use crate::releases::{platform, sha256, target, zip};
use crate::support::{FileServer, Project};

const DNS: &str = "opentofu-registry/providers/a/acme/dns.json";

/// A registry of `acme/dns`, in no order, with no archives behind it.
fn registry() -> Project {
    let project = configuration("{ }");
    let here = target(&"1".repeat(64), "file:///absent.zip");
    let mut elsewhere = here.clone();
    elsewhere["os"] = json!("plan9");
    elsewhere["arch"] = json!("386");
    let mut versions: Vec<Value> = "0.9.0 0.12.0-beta.0 0.10.0 0.1.0 0.2.0 1.0.0 0.3.0 2.0.0-rc1"
        .split(' ')
        .map(|version| json!({ "version": version, "targets": [elsewhere, here] }))
        .collect();
    versions.push(json!({ "version": "1.1.0", "targets": [elsewhere] }));
    versions.push(json!({ "version": "1.2.0", "targets": null }));
    let file = json!({ "versions": versions }).to_string();
    project.write(DNS, &file);
    project.write("opentofu-registry/providers/b/Blue/dns.json", &file);
    project
}

#[test]
fn versions_are_ordered_as_numbers_and_a_beta_is_chosen_only_by_name() {
    needs!("lib");
    let project = registry();
    let chosen = evaluate(
        &project,
        r#"let inherit (tofuRegistry.acme) dns; in {
          latest = dns.latest.version;
          belowOne = (dns.latestWhere (v: lib.versionOlder v "1.0.0")).version;
          exact = dns."0.9.0".version;
          beta = dns."0.12.0-beta.0".version;
          browsed = builtins.mapAttrs (_: p: p.version) (dns.selectVersions (lib.versionOlder "0.10.0"));
        }"#,
    );
    let browsed =
        json!({ "0.12.0-beta.0": "0.12.0-beta.0", "1.0.0": "1.0.0", "2.0.0-rc1": "2.0.0-rc1" });
    assert_eq!(
        chosen.ok().json(),
        json!({
            "latest": "1.0.0", "belowOne": "0.10.0", "exact": "0.9.0", "beta": "0.12.0-beta.0",
            "browsed": browsed,
        })
    );
}

#[test]
fn no_match_lists_the_five_newest_stable_versions_and_how_to_name_a_prerelease() {
    needs!("lib");
    let selection = r#"tofuRegistry.acme.dns.latestWhere (lib.hasPrefix "2.")"#;
    (evaluate(&registry(), selection).fails())
        .says("tofuRegistry.acme.dns.latestWhere matches no stable version")
        .says(": 1.0.0, 0.10.0, 0.9.0, 0.3.0, 0.2.0.")
        .says("only by name: tofuRegistry.acme.dns.\"2.0.0-rc1\"");
}

#[test]
fn a_version_with_no_build_for_this_platform_says_which_it_has() {
    needs!("lib");
    (evaluate(&registry(), r#"tofuRegistry.acme.dns."1.1.0""#).fails())
        .says(&format!("\"1.1.0\" has no build for {}.", platform()))
        .says("Its platforms: plan9_386.");
}

#[test]
fn only_the_providers_that_are_named_are_read() {
    needs!("lib");
    let project = registry();
    project.write("opentofu-registry/providers/a/acme/broken.json", "{");
    project.write("opentofu-registry/providers/README.md", "");
    let both = "[ (builtins.attrNames tofuRegistry.acme) tofuRegistry.acme.dns.latest.version ]";
    let found = evaluate(&project, both).ok().json();
    assert_eq!(found, json!([["broken", "dns"], "1.0.0"]));
    (evaluate(&project, "tofuRegistry.acme.broken.latest").fails()).says("acme/broken.json");
}

#[test]
fn a_package_carries_its_address_in_lower_case_however_the_owner_is_written() {
    needs!("lib");
    let facts = "map (p: { inherit (p) pname; inherit (p.passthru) providerName providerConfig; })
        [ tofuRegistry.Blue.dns.latest tofuRegistry.blue.dns.latest ]";
    let expected = json!({
        "pname": "terraform-provider-blue-dns",
        "providerName": "dns",
        "providerConfig": { "source": "registry.opentofu.org/blue/dns", "version": "1.0.0" },
    });
    let found = evaluate(&registry(), facts).ok().json();
    assert_eq!(found, json!([expected, expected]));
}

#[test]
fn required_providers_is_derived_and_a_hand_written_field_replaces_only_itself() {
    needs!("lib");
    let project = registry();
    let module = r#"{
      imports = [ { tofu.providers = _: [ tofuRegistry.acme.dns.latest ]; } ];
      tofu.providers = plugins: [ tofuRegistry.acme.dns.latest tofuRegistry.blue.dns."0.9.0" plugins.hashicorp_random ];
      tofu.terraform.required_providers.random.version = ">= 3";
    }"#;
    set_infra(&project, module);
    let found = evaluate(
        &project,
        "[ tofu.generated.terraform.required_providers (builtins.length tofu.resolvedProviders) ]",
    );
    let required = json!({
        "acme-dns": { "source": "registry.opentofu.org/acme/dns", "version": "1.0.0" },
        "blue-dns": { "source": "registry.opentofu.org/blue/dns", "version": "0.9.0" },
        "random": { "source": "registry.opentofu.org/hashicorp/random", "version": ">= 3" },
    });
    assert_eq!(found.ok().json(), json!([required, 3]));
}

#[test]
fn a_wrong_selection_says_what_to_write() {
    needs!("lib");
    let project = registry();
    for (providers, fault) in [
        ("tofuRegistry.acme.dns", "with no version. Add `.latest`"),
        ("pkgs.opentofu", "which is not a provider"),
        ("\"acme/dns\"", "holds a string, which is not a provider"),
        (
            r#"tofuRegistry.acme.dns.latest tofuRegistry.acme.dns."0.9.0""#,
            "registry.opentofu.org/acme/dns more than once (1.0.0, 0.9.0)",
        ),
    ] {
        let module = format!("{{ tofu.providers = _: [ {providers} ]; }}");
        set_infra(&project, &module);
        (project.ekn().words("tofu plan --target infra").fails()).says(fault);
    }
}

#[test]
fn a_registry_that_is_used_but_unset_or_empty_gives_the_lines_to_paste() {
    needs!("lib");
    let project = configuration("{ tofu.providers = _: [ tofuRegistry.acme.dns.latest ]; }");
    let plan = || project.ekn().words("tofu plan --target infra").fails();
    plan().says("has no `providers` folder");
    project.instantiate(&["cluster.nix"]);
    (plan().says("ekn pin provider hashicorp/random"))
        .says("sources.opentofu-registry = ./opentofu-registry;");
}

/// Serves an archive that no store has seen, and lists it with the checksum of `pinned(archive)`.
fn fresh_release(project: &Project, pinned: impl Fn(&[u8]) -> &[u8]) -> FileServer {
    let unique = project.path().as_os_str().as_encoded_bytes();
    let archive = zip(&[("terraform-provider-dns", unique)]);
    project.write("served/dns.zip", &archive);
    let server = FileServer::serve(project.join("served"));
    let url = format!("{}/dns.zip", server.url());
    let target = target(&sha256(pinned(&archive)), &url);
    let file = json!({ "versions": [{ "version": "1.0.0", "targets": [target] }] });
    project.write(DNS, file.to_string());
    server
}

#[test]
fn diff_and_render_download_nothing_and_commit_builds_the_path_that_it_records() {
    needs!("lib", "git");
    let project = configuration("{ tofu.providers = _: [ tofuRegistry.acme.dns.latest ]; }");
    let server = fresh_release(&project, |archive| archive);
    project.commit_all();
    project.ekn().arg("render").ok();
    (project.ekn().arg("diff").ok())
        .says("infra/config.tf.json")
        .says("+    \"name\": \"terraform-provider-acme-dns\",");
    assert!(server.requests().is_empty());

    project.ekn().arg("commit").ok();
    assert_eq!(server.requests(), ["/dns.zip"]);
    let show = project.git().words("show deploy:infra/providers.json");
    let program = format!(
        "{}/libexec/terraform-providers/registry.opentofu.org/acme/dns/1.0.0/{}/terraform-provider-dns",
        show.ok().json()[0]["path"].as_str().unwrap(),
        platform()
    );
    assert_eq!(project.read(program), project.path().to_str().unwrap());
}

#[test]
fn a_download_that_differs_from_its_pin_stops_the_run_before_tofu() {
    needs!("lib");
    let project = configuration("{ tofu.providers = _: [ tofuRegistry.acme.dns.latest ]; }");
    let _server = fresh_release(&project, |archive| &archive[1..]);
    (project.ekn().words("tofu plan --target infra").fails())
        .says("hash mismatch")
        .says("terraform-provider-acme-dns-1.0.0");
    assert!(!project.join(".ekn").exists());
}
