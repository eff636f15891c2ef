//! Commits that are killed, or overtaken by another.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use crate::repo::{Repo, bundle, config_map, version, with_source};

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
               kill -9 $PPID; $GIT \"$@\" > /dev/null 2>&1; echo > .git/ended; exit
             fi"
        );
        let output = repo.verb_with_git("commit", &prelude).run();
        assert_eq!(
            output.code, None,
            "the last git must be the one that moves the branches"
        );
        wait_until(|| std::fs::remove_file(repo.join(".git/ended")).is_ok());

        let now = repo.ask("rev-parse deploy source");
        if now != old.join("\n") {
            assert_eq!([repo.id("deploy^1"), repo.id("source^")], old);
            assert_eq!(repo.id("deploy^2"), repo.id("source"));
            assert!(nth > 10, "only {nth} moments were tried");
            break;
        }
    }
    repo.verb("commit").ok().says("up to date");
    repo.ask("fsck --strict");
}

#[test]
fn killing_the_whole_process_group_leaves_a_branch_that_the_next_commit_can_move() {
    let fleet = |value: &str| bundle((0..200).map(|i| config_map(&format!("c{i}"), value)));
    let repo = Repo::new();
    let started = Instant::now();
    let mut tip = repo.deploy(&fleet("0"));
    let whole_run = started.elapsed();

    for step in 1..=12 {
        let value = format!("value-{step}");
        let mut command = repo.set(&fleet(&value)).verb("commit").into_std();
        let mut child = command
            .process_group(0)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        thread::sleep(whole_run * step / 10);
        let group = rustix::process::Pid::from_child(&child);
        // It may have finished, which is one of the moments to try.
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        child.wait().unwrap();
        wait_until(|| !repo.join(".git/refs/heads/deploy.lock").exists());

        let now = repo.id("deploy");
        if now != tip {
            let parent = repo.id(&format!("{now}^"));
            assert_eq!(parent, tip);
            assert_eq!(
                repo.ask(&format!("diff --name-only {tip} {now}"))
                    .lines()
                    .count(),
                200
            );
            tip = now;
        }
    }
    repo.deploy(&fleet("last"));
    repo.ask("fsck --strict");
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
            .verb_with_git("commit", &overtake);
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
    repo.verb_with_git("commit", overtake)
        .fails()
        .says("moved while");
    assert_eq!(repo.id("deploy"), repo.id("main"));
}

#[track_caller]
fn wait_until(done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !done() {
        assert!(Instant::now() < deadline, "git never finished");
        thread::sleep(Duration::from_millis(5));
    }
}
