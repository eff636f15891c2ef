//! `pkgs.fetchHelm`, with hashes that were worked out without it.

use std::fs;
use std::path::Path;

use crate::publisher::Publisher;
use crate::support::Cmd;

fn fetch(publisher: &Publisher, hash: &str, arguments: &str) -> Cmd {
    publisher.build(&format!(
        r#"pkgs.fetchHelm {{ chart = "web"; sha256 = "{hash}"; {arguments} }}"#
    ))
}

#[track_caller]
fn assert_chart(path: &str, name: &str, version: &str) {
    assert!(
        path.ends_with(&format!("-{name}")),
        "{path} is not named {name}"
    );
    let chart = fs::read_to_string(Path::new(path).join("Chart.yaml")).unwrap();
    assert!(chart.contains(&format!("version: {version}\n")), "{chart}");
}

#[test]
fn a_chart_comes_from_a_repository_unpacked_and_named_for_its_version() {
    needs!("nix", "helm");
    let publisher = Publisher::of(&["1.0.0", "1.1.0"]);
    let repo = publisher.repository.url();
    let arguments = format!(r#"repo = "{repo}"; version = "1.0.0";"#);
    let path = fetch(&publisher, &publisher.hash("1.0.0"), &arguments)
        .ok()
        .trimmed();
    assert_chart(&path, "web-1.0.0", "1.0.0");
    assert_eq!(
        publisher.repository.requests(),
        ["/index.yaml", "/web-1.0.0.tgz"]
    );
}

#[test]
fn without_a_version_the_newest_is_fetched_and_devel_includes_prereleases() {
    needs!("nix", "helm");
    let publisher = Publisher::of(&["1.0.0", "2.0.0-rc.1"]);
    let repo = publisher.repository.url();
    for (devel, version) in [(false, "1.0.0"), (true, "2.0.0-rc.1")] {
        let arguments = format!(r#"repo = "{repo}"; devel = {devel};"#);
        let path = fetch(&publisher, &publisher.hash(version), &arguments)
            .ok()
            .trimmed();
        assert_chart(&path, "web-dev", version);
    }
}

#[test]
fn a_chart_url_wins_over_the_repository_and_can_stay_packed() {
    needs!("nix", "helm");
    let publisher = Publisher::of(&["1.0.0"]);
    let repo = publisher.repository.url();
    let arguments = format!(r#"repo = "{repo}/elsewhere"; chartUrl = "{repo}/web-1.0.0.tgz";"#);
    let path = fetch(&publisher, &publisher.hash("1.0.0"), &arguments)
        .ok()
        .trimmed();
    assert_chart(&path, "web-dev", "1.0.0");

    let archive = publisher.project.join("repo/web-1.0.0.tgz");
    let hash = publisher
        .project
        .nix()
        .words("hash path")
        .arg(&archive)
        .ok()
        .trimmed();
    let path = fetch(&publisher, &hash, &(arguments + "untar = false;"))
        .ok()
        .trimmed();
    assert_eq!(fs::read(path).unwrap(), fs::read(archive).unwrap());
}

#[test]
fn a_new_version_with_the_old_hash_is_refused_not_served_from_the_store() {
    needs!("nix", "helm");
    let publisher = Publisher::of(&["1.0.0", "1.1.0"]);
    let (repo, old_hash) = (publisher.repository.url(), publisher.hash("1.0.0"));
    let version = |version| format!(r#"repo = "{repo}"; version = "{version}";"#);
    fetch(&publisher, &old_hash, &version("1.0.0")).ok();
    let refused = fetch(&publisher, &old_hash, &version("1.1.0")).run();
    assert_ne!(refused.code, Some(0));
    refused.says("hash mismatch").says(&publisher.hash("1.1.0"));
}

#[test]
fn a_chart_comes_from_a_registry_and_a_slash_in_its_name_becomes_a_dash() {
    needs!("nix", "helm", "docker-registry");
    let publisher = Publisher::of(&["1.0.0"]);
    let registry = publisher.registry(&["1.0.0"]);
    let (repo, hash) = (
        registry.url.trim_end_matches("charts"),
        publisher.hash("1.0.0"),
    );
    let fetched = publisher.build(&format!(
        r#"pkgs.fetchHelm {{
          repo = "{repo}"; chart = "charts/web"; version = "1.0.0"; sha256 = "{hash}"; plainHttp = true;
        }}"#
    ));
    assert_chart(&fetched.ok().trimmed(), "charts-web-1.0.0", "1.0.0");
}

#[test]
fn an_unsigned_chart_is_refused_under_verify() {
    needs!("nix", "helm");
    let publisher = Publisher::of(&["1.0.0"]);
    let arguments = format!(r#"repo = "{}"; verify = true;"#, publisher.repository.url());
    let refused = fetch(&publisher, &publisher.hash("1.0.0"), &arguments).run();
    assert_ne!(refused.code, Some(0));
    refused.says("provenance");
}

#[test]
fn a_chart_with_no_source_is_an_error_that_names_the_arguments() {
    needs!("nix", "helm");
    fetch(&Publisher::of(&["1.0.0"]), "", "")
        .fails()
        .says(r#"the chart "web" needs a `repo` or a `chartUrl`"#);
}
