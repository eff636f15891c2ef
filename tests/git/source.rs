//! Snapshots of the working directory on `deployment.sourceBranch`.

use crate::repo::{Repo, UPSTREAM, version, with_source};
use crate::support::Project;

#[test]
fn a_deploy_has_the_old_tip_and_then_the_snapshot_as_parents() {
    let repo = Repo::new();
    let first = repo.deploy(&with_source(version(1)));
    assert_eq!(repo.ask("log -1 --format=%P deploy"), repo.id("source"));

    repo.write("cluster.nix", "{ edited = true; }");
    repo.deploy(&with_source(version(2)));
    let source = repo.id("source");
    assert_eq!(
        repo.ask("log -1 --format=%P deploy"),
        format!("{first} {source}")
    );
    assert!(
        repo.ask("log -1 --format=%B deploy")
            .ends_with(&format!("\nekn-source: {source}"))
    );
    assert_eq!(repo.show("source:cluster.nix"), "{ edited = true; }");
}

#[test]
fn a_snapshot_has_untracked_files_but_not_ignored_or_deleted_ones() {
    let repo = Repo::new();
    repo.write(".gitignore", "*.log\n")
        .write("gone.nix", "")
        .commit_all();
    std::fs::remove_file(repo.join("gone.nix")).unwrap();
    repo.write("sub/new.nix", "").write("debug.log", "");
    repo.set(&with_source(version(1)))
        .command("commit")
        .dir(repo.join("sub"))
        .ok();
    assert_eq!(
        repo.files("source"),
        [".gitignore", "cluster.nix", "sub/new.nix"]
    );
}

#[test]
fn opentofu_state_is_never_in_a_snapshot() {
    for ignored in ["", ".ekn/\n"] {
        let repo = Repo::new();
        repo.write("sub/.ekn/tracked.tfstate", "old").commit_all();
        repo.write(".gitignore", ignored).write("sub/file", "");
        for file in [
            ".ekn/tofu/infra/terraform.tfstate",
            "sub/.ekn/tracked.tfstate",
            "a/b/.ekn/x",
            ".jj/repo",
        ] {
            repo.write(file, "a password");
        }
        let commit = repo.set(&with_source(version(1))).command("commit");
        commit
            .dir(repo.join("sub"))
            .env("GIT_LITERAL_PATHSPECS", "1")
            .ok();
        assert_eq!(
            repo.files("source"),
            [".gitignore", "cluster.nix", "sub/file"]
        );
        assert!(
            !repo
                .ask("cat-file --batch --batch-all-objects")
                .contains("a password")
        );
    }
}

#[test]
fn a_key_that_is_not_ignored_stops_the_snapshot() {
    let repo = Repo::with(&with_source(version(1)));
    let key = format!("AGE-SECRET-KEY-1{}", "Q".repeat(58));
    repo.write("key.txt", &key)
        .write("cluster.nix", &key)
        .write("sub/file", "");
    let output = repo.command("commit").dir(repo.join("sub")).fails();
    output
        .says(" key.txt holds an age private key")
        .says(" cluster.nix holds");
    assert!(
        !repo
            .ask("cat-file --batch --batch-all-objects")
            .contains(&key)
    );

    repo.write(".gitignore", "key.txt")
        .write("cluster.nix", "{ }");
    repo.command("commit").ok();
}

#[test]
fn neither_branch_gets_an_empty_commit() {
    let repo = Repo::new();
    repo.deploy(&with_source(version(1)));
    let source = repo.id("source");
    let tip = repo.deploy(&with_source(version(2)));
    assert_eq!(
        [repo.id("source"), repo.id("deploy^2")],
        [source.as_str(); 2]
    );

    repo.write("README.md", "changes no manifest");
    assert_eq!(repo.deploy(&with_source(version(2))), tip);
    assert_eq!(repo.id("source"), source);
}

#[test]
fn environments_can_share_a_source_branch() {
    let repo = Repo::new();
    repo.deploy(&with_source(version(1)));
    let mut staging = with_source(version(1));
    staging["settings"]["environment"] = "staging".into();
    staging["settings"]["deployment"]["deployBranch"] = "staging".into();
    repo.write("staging.nix", "{ }");
    repo.deploy(&staging);
    repo.deploy(&with_source(version(2)));
    assert_eq!(repo.id("deploy^2"), repo.id("staging^"));
}

#[test]
fn the_source_branch_of_easykubenix_is_continued() {
    let repo = Repo::new();
    let source = repo.commit_by_hand("source", "Mine", &[("flake.nix", "{ }")]);
    repo.commit_by_hand(
        "deploy",
        &format!("Mine\n\nekn-source: {source}\n"),
        UPSTREAM,
    );
    repo.deploy(&with_source(version(1)));
    assert_eq!(repo.id("source^"), source);
}

#[test]
fn a_key_that_is_staged_stops_the_snapshot_too() {
    let key = format!("AGE-SECRET-KEY-1{}", "Q".repeat(58));
    let never_committed = Project::new();
    never_committed.git().words("init --quiet").ok();
    for repo in [Repo::new(), Repo::of(never_committed)] {
        repo.set(&with_source(version(1)));
        repo.write("key.txt", &key).write("sub/file", "");
        repo.ask("add --all");
        let output = repo.command("commit").dir(repo.join("sub")).fails();
        output.says("key.txt holds an age private key");

        repo.write(".gitignore", "key.txt");
        repo.ask("rm --cached key.txt");
        repo.command("commit").ok();
        assert!(!repo.files("source").contains(&"key.txt".to_owned()));
    }
}
