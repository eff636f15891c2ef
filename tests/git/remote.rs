//! Pushing, and continuing what the remote has. The remote is a bare repository on disk.

use crate::repo::{Repo, version, with_source};
use crate::support::Project;

/// A bare repository, and a clone that has pushed `main` to it.
fn origin() -> (Repo, Repo) {
    let project = Project::new();
    project
        .git()
        .words("init --quiet --bare --initial-branch=main .git")
        .ok();
    let (origin, first) = (Repo::of(project), Repo::new());
    first
        .git()
        .words("remote add origin")
        .arg(origin.join(".git"))
        .ok();
    first.ask("push --quiet origin main");
    (origin, first)
}

fn clone(origin: &Repo, flags: &str) -> Repo {
    let project = Project::new();
    let url = format!("file://{}", origin.join(".git").display());
    project
        .git()
        .words("clone --quiet")
        .words(flags)
        .arg(url)
        .arg(".")
        .ok();
    Repo::of(project)
}

#[test]
fn only_push_moves_the_remote_and_it_sends_both_branches() {
    let (origin, repo) = origin();
    repo.deploy(&with_source(version(1)));
    assert_eq!(origin.ask("branch --list deploy source"), "");
    repo.command("commit --push")
        .ok()
        .says("up to date")
        .says("pushed");
    assert_eq!(
        origin.ask("rev-parse deploy source"),
        repo.ask("rev-parse deploy source")
    );
}

#[test]
fn a_branch_that_exists_only_on_the_remote_is_continued() {
    let (origin, first) = origin();
    first
        .set(&with_source(version(1)))
        .command("commit --push")
        .ok();
    for flags in ["", "--single-branch", "--depth 1"] {
        let before = [origin.id("deploy"), origin.id("source")];
        let repo = clone(&origin, flags);
        repo.write("new.nix", flags);
        repo.deploy(&with_source(version(flags.len() as u32 + 2)));
        assert_eq!([repo.id("deploy^"), repo.id("source^")], before);
        repo.command("commit --push").ok();
        assert_eq!(origin.id("deploy"), repo.id("deploy"));
    }
}

#[test]
fn a_foreign_branch_on_the_remote_is_refused_like_a_local_one() {
    let (origin, repo) = origin();
    let theirs = origin.commit_by_hand("deploy", "By hand", &[("README.md", "x")]);
    repo.command("commit --push").fails().says("--adopt");
    assert_eq!(origin.id("deploy"), theirs);
    assert_eq!(repo.ask("branch --list deploy"), "");
}

#[test]
fn a_local_branch_that_is_behind_catches_up_before_a_push() {
    let (origin, first) = origin();
    first.command("commit --push").ok();
    let second = clone(&origin, "");
    second.set(&version(2)).command("commit --push").ok();
    first.set(&version(3)).command("commit --push").ok();
    assert_eq!(origin.id("deploy^"), second.id("deploy"));
    second.command("rollback --push").ok();
    assert_eq!(origin.id("deploy^"), first.id("deploy"));
}

#[test]
fn branches_that_diverged_are_never_forced() {
    let (origin, first) = origin();
    first.command("commit --push").ok();
    clone(&origin, "")
        .set(&version(2))
        .command("commit --push")
        .ok();
    let theirs = origin.id("deploy");
    first.deploy(&version(3));
    first
        .command("commit --push")
        .fails()
        .says("git branch -D deploy");
    assert_eq!(origin.id("deploy"), theirs);

    first.ask("branch -D deploy");
    first.command("commit --push").ok();
    assert_eq!(origin.id("deploy^"), theirs);
}

#[test]
fn a_push_that_is_refused_in_part_moves_nothing_on_the_remote() {
    let (origin, repo) = origin();
    origin.script(
        ".git/hooks/update",
        "[ \"$1\" != refs/heads/source ] || { echo protected >&2; exit 1; }",
    );
    let output = repo
        .set(&with_source(version(1)))
        .command("commit --push")
        .fails();
    output.says("was not pushed to origin").says("protected");
    assert_eq!(origin.ask("branch --list deploy source"), "");
}

#[test]
fn a_remote_that_is_gone_stops_a_push_but_not_a_commit() {
    let (origin, repo) = origin();
    repo.refuses("commit --push --remote other")
        .says("no remote \"other\"");
    repo.refuses("commit --push --remote=--upload-pack=x")
        .says("cannot be a remote");
    drop(origin);
    repo.refuses("commit --push").says("cannot reach origin");
    repo.command("commit")
        .ok()
        .says("warning: cannot check whether origin");
    repo.set(&version(2))
        .command("commit")
        .ok()
        .never_says("warning");
}

#[test]
fn diff_uses_the_remote_tracking_branch_and_makes_no_local_one() {
    let (origin, first) = origin();
    first.command("commit --push").ok();
    let repo = clone(&origin, "");
    let before = repo.refs();
    assert_eq!(repo.command("diff --exit-code").ok().stdout, "");
    assert_eq!(repo.refs(), before);
}

#[test]
fn a_shallow_clone_is_told_how_to_reach_older_deploys() {
    let (origin, first) = origin();
    first.deploy(&version(1));
    first.set(&version(2)).command("commit --push").ok();
    let repo = clone(&origin, "--depth 1 --no-single-branch");
    repo.refuses("rollback").says("git fetch --unshallow");
}

#[test]
fn nobody_is_told_to_delete_a_branch_of_their_own_work() {
    let (origin, first) = origin();
    origin.commit_by_hand("deploy", "Theirs", &[("theirs.txt", "")]);
    first.commit_by_hand("deploy", "A week of work", &[("mine.txt", "")]);
    for (command, fix) in [
        ("commit --push", "--adopt"),
        ("commit --push --adopt", "Merge"),
    ] {
        let output = first.command(command).fails();
        output.says(fix).never_says("branch -D");
    }
}

#[test]
fn asking_a_mirrored_remote_moves_no_local_branch() {
    let (origin, first) = origin();
    origin.set(&version(2)).command("commit").ok();
    let ours = first.commit_by_hand("deploy", "Not pushed", &[("mine.txt", "")]);
    first.ask("config remote.origin.fetch +refs/*:refs/*");
    first.command("commit --push").fails();
    assert_eq!(first.id("deploy"), ours);
}

#[test]
fn a_shallow_clone_diffs_against_the_remote_with_fetch_and_warns_without() {
    let (origin, first) = origin();
    clone(&origin, "--depth 1")
        .command("diff --fetch")
        .ok()
        .says("no branch \"deploy\" yet");
    first.command("commit --push").ok();

    let repo = clone(&origin, "--depth 1");
    repo.set(&version(2))
        .command("diff")
        .ok()
        .says("warning")
        .says("Pass --fetch");
    assert!(
        repo.command("diff --output markdown")
            .ok()
            .stdout
            .contains("Pass --fetch")
    );
    assert_eq!(
        repo.command("diff --output json").ok().json()["branchExists"],
        false
    );
    let by_address = repo
        .command("diff --fetch --remote")
        .arg(origin.join(".git"));
    for diff in [by_address, repo.command("diff --fetch")] {
        diff.ok()
            .says("-  value: version-1")
            .never_says("new file")
            .never_says("warning");
    }
    assert_eq!(repo.ask("branch --list deploy"), "");

    // What is committed here and not pushed is not what the cluster has.
    repo.command("commit").ok();
    repo.command("diff --exit-code").exits(0);
    repo.command("diff --fetch --exit-code").exits(1);
    repo.command("diff --fetch --exit-code --remote absent")
        .exits(3)
        .says("no remote \"absent\"");
}

#[test]
fn a_push_from_a_shallow_clone_moves_its_remote_tracking_branch() {
    let (origin, first) = origin();
    first.command("commit --push").ok();
    let repo = clone(&origin, "--depth 1");
    for command in ["commit --push", "rollback --push"] {
        let before = origin.id("deploy");
        repo.set(&version(2)).command(command).ok();
        assert_ne!(origin.id("deploy"), before);
        assert_eq!(repo.id("origin/deploy"), origin.id("deploy"));
    }
}

#[test]
fn a_push_succeeds_though_its_remote_tracking_branch_cannot_be_written() {
    let (origin, repo) = origin();
    repo.ask("update-ref refs/remotes/origin/deploy/old HEAD");
    repo.command("commit --push").ok().says("pushed");
    assert_eq!(origin.id("deploy"), repo.id("deploy"));
}
