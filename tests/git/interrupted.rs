//! Commits that are killed, or overtaken by another.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use crate::repo::{Repo, bundle, config_map, version, with_source};
use crate::support::Cmd;

/// Starts `ekn commit` in a process group of its own, by way of `shell`.
fn start_commit(shell: Cmd) -> Child {
    let script = "exec ekn --bundle .git/bundle.json commit 3>&1 >/dev/null";
    let mut command = shell.args(["-c", script]).into_std();
    command.process_group(0).stdout(Stdio::piped());
    command.spawn().unwrap()
}

/// Waits for the commit and for every git that outlives it, all of which hold its descriptor 3.
/// Gives its exit code.
fn finish(commit: Child) -> Option<i32> {
    commit.wait_with_output().unwrap().status.code()
}

#[test]
fn a_commit_killed_around_any_git_command_leaves_both_branches_old_or_both_new() {
    let repo = Repo::new();
    repo.deploy(&with_source(version(1)));
    let old = [repo.id("deploy"), repo.id("source")];
    repo.write("cluster.nix", "{ changed = true; }");
    repo.set(&with_source(version(2)));

    // ekn dies as its nth git starts; that git runs on, as it would.
    for nth in 1.. {
        repo.write(".git/runs", "");
        let prelude = format!(
            "echo >> .git/runs
             if [ $(wc -l < .git/runs) -eq {nth} ]; then
               kill -9 $PPID; exec $GIT \"$@\" > /dev/null 2>&1
             fi"
        );
        let commit = start_commit(repo.with_git(repo.program("sh"), &prelude));
        assert_eq!(
            finish(commit),
            None,
            "the last git must be the one that moves the branches"
        );

        let now = repo.ask("rev-parse deploy source");
        if now != old.join("\n") {
            assert_eq!([repo.id("deploy^1"), repo.id("source^")], old);
            assert_eq!(repo.id("deploy^2"), repo.id("source"));
            assert!(nth > 10, "only {nth} moments were tried");
            break;
        }
    }
    repo.command("commit").ok().says("up to date");
    repo.ask("fsck --strict");
}

#[test]
fn killing_the_whole_process_group_leaves_a_branch_that_the_next_commit_can_move() {
    let fleet =
        |value: &str| bundle((0..200).map(|i| config_map(&format!("c{i}"), &value.repeat(1500))));
    let repo = Repo::new();
    let old = repo.deploy(&fleet("a"));
    repo.set(&fleet("b"));

    for (command, moment) in [
        // More than a pipe holds, so git has read some of the files, and waits for the rest.
        (
            "fast-import",
            r#"{ head -c 150000; kill -9 -$PPID; } | $GIT "$@""#,
        ),
        ("fast-import", r#"$GIT "$@"; kill -9 -$PPID"#),
        ("commit-tree", r#"$GIT "$@"; kill -9 -$PPID"#),
    ] {
        let prelude = format!("case \" $* \" in *' {command} '*) {moment};; esac");
        let commit = start_commit(repo.with_git(repo.program("sh"), &prelude));
        assert_eq!(finish(commit), None, "not killed in {command}");
        assert_eq!(repo.id("deploy"), old);
    }
    let new = repo.deploy(&fleet("b"));
    assert_eq!(repo.id("deploy^"), old);
    let changed = repo.ask(&format!("diff --name-only {old} {new}"));
    assert_eq!(changed.lines().count(), 200);
    repo.ask("fsck --strict");
}

#[test]
fn a_move_that_holds_its_locks_is_finished_though_the_whole_process_group_is_killed() {
    let repo = Repo::new();
    let old = repo.deploy(&version(1));
    // git runs this hook with the locks taken.
    let kill = "[ \"$1\" != prepared ] || ! grep -q refs/heads/deploy || kill -9 -$EKN_GROUP";
    repo.script(".git/hooks/reference-transaction", kill);
    let shell = repo.set(&version(2)).program("sh");
    let commit = start_commit(repo.with_git(shell, "export EKN_GROUP=$PPID"));
    assert_eq!(finish(commit), None);
    assert_eq!(repo.id("deploy^"), old);
    assert!(!repo.join(".git/refs/heads/deploy.lock").exists());
}

#[test]
fn a_tip_that_moved_meanwhile_fails_the_commit_and_moves_neither_branch() {
    for (moved, other) in [("deploy", "source"), ("source", "deploy")] {
        let repo = Repo::new();
        repo.deploy(&with_source(version(1)));
        let untouched = repo.id(other);
        repo.write("new.nix", "{ }");
        let overtake =
            format!("[ \"$3\" != update-ref ] || $GIT update-ref refs/heads/{moved} main");
        let commit = repo
            .set(&with_source(version(2)))
            .command_with_git("commit", &overtake);
        commit
            .fails()
            .says(&format!("\"{moved}\" moved while ekn was working"));
        assert_eq!(
            [repo.id(moved), repo.id(other)],
            [repo.id("main"), untouched]
        );
    }
}

#[test]
fn a_branch_that_appeared_meanwhile_is_not_overwritten() {
    let repo = Repo::new();
    let overtake = "[ \"$3\" != update-ref ] || $GIT branch deploy main";
    repo.command_with_git("commit", overtake)
        .fails()
        .says("moved while");
    assert_eq!(repo.id("deploy"), repo.id("main"));
}
