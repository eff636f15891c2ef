//! The branches and bundles that `ekn commit` refuses.

use crate::repo::{Repo, UPSTREAM, WEB, add_tofu_unit, bundle, config_map, version, with_source};
use crate::support::Project;

const PLACEHOLDER: &str = "/nix/store/AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA-web/bin/web";

fn on_branch(name: &str) -> serde_json::Value {
    let mut bundle = version(1);
    bundle["settings"]["deployment"]["deployBranch"] = name.into();
    bundle
}

#[test]
fn the_checked_out_branch_is_refused_even_with_adopt() {
    let repo = Repo::with(&on_branch("main"));
    repo.refuses("commit --adopt")
        .says("\"main\" is checked out");
    repo.set(&on_branch("Main"))
        .refuses("commit")
        .says("\"main\" is checked out");

    repo.ask("switch --quiet --orphan unborn");
    repo.set(&on_branch("unborn"))
        .refuses("commit")
        .says("\"unborn\" is checked out");
}

#[test]
fn a_branch_checked_out_in_another_worktree_is_refused() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    repo.deploy(&version(2));
    let other = Project::new();
    repo.git()
        .words("worktree add --quiet")
        .arg(other.join("live"))
        .arg("deploy")
        .ok();
    repo.set(&version(3)).refuses("commit").says("live");
    repo.refuses("rollback").says("is checked out");
}

#[test]
fn a_branch_that_is_being_rebased_is_refused_in_any_worktree() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    repo.deploy(&version(2));
    let other = Project::new();
    let add = repo.git().words("worktree add --quiet --detach");
    add.arg(other.path()).ok();
    for worktree in [&*repo, &other] {
        let rebase = "rebase --exec false deploy^ deploy";
        worktree.git().words(rebase).fails();
        repo.set(&version(3))
            .refuses("commit --adopt")
            .says("\"deploy\" is being rebased");
        worktree.git().words("rebase --abort").ok();
        worktree.git().words("switch --detach").ok();
    }
    repo.deploy(&version(3));
}

#[test]
fn main_under_a_detached_head_is_refused() {
    let repo = Repo::with(&on_branch("main"));
    repo.ask("switch --quiet --detach");
    repo.refuses("commit")
        .says("\"main\" is not a deploy that ekn wrote")
        .says("--adopt");
}

#[test]
fn adopting_a_branch_keeps_its_history_and_is_needed_once() {
    let repo = Repo::new();
    let foreign = repo.commit_by_hand(
        "deploy",
        "By hand",
        &[("README.md", "x"), ("\"caf\\351\"", "x")],
    );
    repo.refuses("commit").says("By hand");
    repo.command("commit --adopt").ok();
    assert_eq!(repo.id("deploy^"), foreign);
    assert_eq!(repo.files("deploy").len(), 3);
    repo.deploy(&version(2));
}

#[test]
fn an_edit_by_hand_is_not_overwritten() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    let message = repo.ask("log -1 --format=%B deploy");
    repo.commit_by_hand("deploy", "Hot fix", UPSTREAM);
    repo.set(&version(2)).refuses("commit").says("Hot fix");
    // An amended commit keeps our message.
    repo.commit_by_hand("deploy", &message, UPSTREAM);
    repo.refuses("commit").says("not a deploy that ekn wrote");
}

#[test]
fn a_branch_that_easykubenix_wrote_is_continued() {
    for message in [
        "ekn: render manifests from root @ 1234567",
        "rollback: replay 1234567 onto deploy",
        "A message of the user's own",
    ] {
        let repo = Repo::new();
        let theirs = repo.commit_by_hand("deploy", message, UPSTREAM);
        repo.deploy(&version(1));
        assert_eq!(repo.id("deploy^"), theirs);
        repo.command("rollback").ok();
        assert!(repo.show(&format!("deploy:{WEB}")).contains("version-0"));
    }
}

#[test]
fn manifests_written_by_hand_are_not_taken_for_easykubenixs() {
    let repo = Repo::new();
    for files in [
        &[UPSTREAM[0], ("apps/web/deployment.yaml", "x")][..],
        &[UPSTREAM[0], UPSTREAM[1], ("README.md", "x")],
        &[UPSTREAM[0]],
        &[UPSTREAM[1]],
    ] {
        repo.commit_by_hand("deploy", "Manifests", files);
        repo.refuses("commit").says("--adopt");
    }
}

#[test]
fn another_environments_branch_is_refused() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    let mut other = version(2);
    other["settings"]["environment"] = serde_json::Value::Null;
    repo.set(&other)
        .refuses("commit")
        .says("`ekn.environment` is unset");
    other["settings"]["environment"] = "staging".into();
    repo.set(&other)
        .refuses("commit")
        .says("environment \"prod\", not \"staging\"");
    repo.command("commit --adopt").ok();
    repo.refuses("rollback")
        .says("it belongs to the environment \"prod\"");
    repo.set(&version(3))
        .refuses("commit")
        .says("environment \"staging\", not \"prod\"");
}

#[test]
fn the_source_branch_has_the_same_guards() {
    let repo = Repo::new();
    let with = |deploy: &str, source: &str| {
        let mut bundle = on_branch(deploy);
        bundle["settings"]["deployment"]["sourceBranch"] = source.into();
        repo.set(&bundle).refuses("commit")
    };
    with("deploy", "main").says("\"main\" is checked out");
    with("deploy", "deploy").says("both the deploy branch and the source branch");
    repo.ask("switch --quiet --detach");
    with("deploy", "main").says("\"main\" is not a source snapshot");

    repo.deploy(&with_source(version(1)));
    with("source", "other").says("\"source\" is not a deploy");
    with("other", "deploy").says("\"deploy\" is not a source snapshot");
}

#[test]
fn names_that_are_no_branch_are_refused() {
    let repo = Repo::new();
    for name in [
        "",
        "HEAD",
        "-f",
        "a b",
        "../main",
        "refs/heads/main",
        "a\ncreate refs/heads/b",
    ] {
        repo.set(&on_branch(name))
            .refuses("commit")
            .says("cannot be a branch");
    }
    repo.ask("symbolic-ref refs/heads/alias refs/heads/main");
    repo.set(&on_branch("alias"))
        .refuses("commit --adopt")
        .says("another name for refs/heads/main");
}

#[test]
fn a_branch_beneath_the_name_is_not_taken_for_it() {
    let repo = Repo::new();
    repo.deploy(&on_branch("deploy/prod"));
    repo.set(&version(2))
        .refuses("commit")
        .says("refs/heads/deploy/prod")
        .never_says("moved while");
}

#[test]
fn a_configuration_needs_a_branch_and_something_to_commit() {
    let repo = Repo::with(&bundle([]));
    repo.refuses("commit").says("nothing to commit");
    let mut nameless = version(1);
    nameless["settings"]["deployment"] = serde_json::json!({});
    for command in ["commit", "diff", "rollback"] {
        repo.set(&nameless)
            .refuses(command)
            .says("deployment.deployBranch = ");
    }
}

#[test]
fn a_placeholder_is_never_delivered() {
    let repo = Repo::with(&bundle([config_map("web", PLACEHOLDER)]));
    for command in ["commit", "deploy --no-verify"] {
        repo.refuses(command)
            .says("ConfigMap shop/web   (cluster.nix)")
            .says("/data/value: holds a placeholder");
    }
    let mut tofu = version(1);
    add_tofu_unit(&mut tofu, "infra", "infra", PLACEHOLDER);
    repo.set(&tofu)
        .refuses("commit")
        .says("infra/config.tf.json holds a placeholder");
}

#[test]
fn delivery_commands_take_no_preview_flag() {
    let repo = Repo::new();
    for command in ["commit", "deploy", "rollback"] {
        for flag in ["--skip-crds", "--package-placeholders"] {
            repo.command(command).arg(flag).exits(2);
        }
    }
}

#[test]
fn adopting_with_no_change_says_that_it_took_nothing_over() {
    let repo = Repo::new();
    let tip = repo.deploy(&version(1));
    repo.command("commit --adopt")
        .ok()
        .never_says("not adopted");
    let mut renamed = version(1);
    renamed["settings"]["environment"] = "another".into();
    let output = repo.set(&renamed).command("commit --adopt").ok();
    output.says("not adopted yet");
    assert_eq!(repo.id("deploy"), tip);
}
