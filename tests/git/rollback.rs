//! `ekn rollback`.

use crate::repo::{Repo, UPSTREAM, add_tofu_unit, version, with_source};

/// Three deploys, each from another source.
fn deployed() -> (Repo, [String; 3]) {
    let repo = Repo::new();
    let tips = [1, 2, 3].map(|number| {
        repo.write("cluster.nix", format!("{{ version = {number}; }}"));
        let mut bundle = with_source(version(number));
        add_tofu_unit(&mut bundle, "infra", "infra", &format!("provider-{number}"));
        repo.deploy(&bundle)
    });
    (repo, tips)
}

fn tree(repo: &Repo, revision: &str) -> String {
    repo.id(&format!("{revision}^{{tree}}"))
}

#[test]
fn the_old_files_are_committed_on_top_of_both_branches() {
    let (repo, tips) = deployed();
    let source = repo.id("source");
    repo.command("rollback").ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &tips[1]));
    assert!(
        repo.show("deploy:infra/config.tf.json")
            .contains("provider-2")
    );
    assert_eq!(
        [repo.id("deploy^"), repo.id("source^")],
        [tips[2].clone(), source]
    );
    assert_eq!(repo.show("source:cluster.nix"), "{ version = 2; }");
    assert_eq!(repo.id("deploy^2"), repo.id("source"));
    let subject = repo.ask("log -1 --format=%s deploy");
    assert_eq!(
        subject,
        format!("rollback: replay {} onto deploy", &tips[1][..7])
    );

    repo.command("commit").ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &tips[2]));
}

#[test]
fn the_target_is_a_number_of_steps_or_a_revision() {
    let (repo, tips) = deployed();
    repo.command("rollback --steps-back 2").ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &tips[0]));
    repo.command("rollback --to").arg(&tips[1][..9]).ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &tips[1]));

    let tip = repo.id("deploy");
    repo.command("rollback --to")
        .arg(&tips[1])
        .ok()
        .says("up to date");
    assert_eq!(repo.id("deploy"), tip);
    repo.refuses("rollback --to nowhere")
        .says("no commit \"nowhere\"");
    repo.command("rollback --steps-back 0").exits(2);
    repo.command("rollback --steps-back 1 --to deploy").exits(2);
}

#[test]
fn the_source_is_never_published_as_manifests() {
    let (repo, _) = deployed();
    repo.refuses("rollback --steps-back 3")
        .says("the oldest deploy of \"deploy\" in this clone is 2 back");
    for revision in ["deploy~3", "source", "main"] {
        repo.refuses(&format!("rollback --to {revision}"))
            .says("not a deploy");
    }
}

#[test]
fn nor_is_the_source_beneath_easykubenixs_first_deploy() {
    let repo = Repo::new();
    let subject = "ekn: render manifests from root @ 1234567";
    let source = repo.commit_by_hand("deploy", subject, &[("values.yaml", "a: b")]);
    repo.commit_by_hand(
        "deploy",
        &format!("{subject}\n\nekn-source: {source}\n"),
        UPSTREAM,
    );
    repo.refuses("rollback").says("the oldest deploy");
    repo.refuses("rollback --to deploy^").says("not a deploy");
}

#[test]
fn what_an_adopted_branch_held_before_is_not_a_deploy() {
    let repo = Repo::new();
    repo.ask("branch deploy main");
    repo.command("commit --adopt").ok();
    repo.refuses("rollback").says("not a deploy");
}

#[test]
fn an_edit_by_hand_is_rolled_back_with_adopt() {
    let repo = Repo::new();
    let ours = repo.deploy(&version(1));
    repo.commit_by_hand("deploy", "Hot fix", UPSTREAM);
    repo.refuses("rollback").says("--adopt");
    repo.command("rollback --adopt").ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &ours));
}

#[test]
fn named_branches_need_no_configuration_and_keep_their_environment() {
    let (repo, tips) = deployed();
    repo.write("default.nix", "throw \"the configuration is broken\"");
    repo.ekn()
        .words("rollback --deploy-branch deploy --source-branch source")
        .ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &tips[1]));
    assert_eq!(repo.show("source:cluster.nix"), "{ version = 2; }");
    assert!(
        repo.ask("log -1 --format=%B deploy")
            .contains("ekn-environment: prod")
    );

    repo.command("rollback --deploy-branch deploy").exits(2);
    repo.ekn()
        .words("rollback --deploy-branch other")
        .fails()
        .says("no branch \"other\"");
}

#[test]
fn a_deploy_with_no_snapshot_leaves_the_source_branch_alone() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    repo.deploy(&version(2));
    repo.deploy(&with_source(version(3)));
    let source = repo.id("source");
    repo.command("rollback").ok().says("has no source snapshot");
    assert_eq!(repo.id("source"), source);
}

#[test]
fn an_edit_by_hand_is_rolled_back_with_no_configuration() {
    let repo = Repo::new();
    let ours = repo.deploy(&version(1));
    repo.commit_by_hand("deploy", "Hot fix", UPSTREAM);
    let rollback = repo.ekn().words("rollback --deploy-branch deploy --adopt");
    rollback.ok();
    assert_eq!(tree(&repo, "deploy"), tree(&repo, &ours));
    let message = repo.ask("log -1 --format=%B deploy");
    assert!(message.contains("ekn-environment: prod"), "{message}");
}
