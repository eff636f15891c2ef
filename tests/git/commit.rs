//! What `ekn commit` writes, and all that it leaves alone.

use std::fs;

use serde_json::json;

use crate::repo::{
    Repo, WEB, add_tofu_unit, add_unit, bundle, config_map, secret, version, with_source,
};
use crate::support::{self, Project};

#[test]
fn a_commit_replaces_the_whole_tree_and_continues_the_history() {
    let repo = Repo::new();
    repo.command("commit")
        .ok()
        .says("3 added, 0 changed, 0 removed");
    let first = repo.id("deploy");
    assert_eq!(repo.ask("rev-list --count deploy"), "1");

    repo.set(&bundle([config_map("web", "new"), config_map("more", "x")]));
    repo.command("commit")
        .ok()
        .says("1 added, 2 changed, 1 removed");
    assert_eq!(
        repo.files("deploy"),
        ["kustomization.yaml", "shop/ConfigMap/more.yaml", WEB]
    );
    assert_eq!(repo.id("deploy^"), first);
    assert_eq!(
        repo.ask("for-each-ref --format=%(refname)"),
        "refs/heads/deploy\nrefs/heads/main"
    );
    repo.ask("fsck --strict");
}

#[test]
fn the_message_names_the_source_commit_unless_one_is_given() {
    let repo = Repo::new();
    repo.command("commit").ok();
    let subject = repo.ask("log -1 --format=%s deploy");
    assert_eq!(
        subject,
        format!(
            "ekn: render manifests from root @ {}",
            &repo.id("HEAD")[..7]
        )
    );

    repo.set(&version(2))
        .command("commit -m")
        .arg("Scale up\n\n# for the sale")
        .ok();
    assert!(
        repo.ask("log -1 --format=%B deploy")
            .starts_with("Scale up\n\n# for the sale\n\nekn-tree: ")
    );
    repo.set(&version(3)).command("commit").ok();
    repo.command("commit -m").arg(" ").exits(2);
}

#[test]
fn nothing_is_committed_when_nothing_changed() {
    let repo = Repo::new();
    let tip = repo.deploy(&version(1));
    repo.command("commit").ok().says("up to date");
    let outcome = repo.command("commit --output json").ok().json();
    assert_eq!(
        (&outcome["committed"], &outcome["commit"]),
        (&json!(false), &json!(tip))
    );
    assert_eq!(repo.id("deploy"), tip);
}

#[test]
fn the_working_copy_and_the_index_are_untouched() {
    let repo = Repo::new();
    repo.write("staged.nix", "1");
    repo.ask("add staged.nix");
    repo.write("staged.nix", "2").write("untracked.nix", "3");
    let state = || {
        let status = repo.ask("--no-optional-locks status --porcelain --branch");
        (
            fs::read(repo.join(".git/index")).unwrap(),
            status,
            repo.id("HEAD"),
        )
    };
    let before = state();
    repo.deploy(&with_source(version(1)));
    repo.deploy(&with_source(version(2)));
    repo.command("diff").ok();
    repo.command("rollback").ok();
    assert_eq!(state(), before);
    assert_eq!(repo.read("staged.nix"), "2");
}

#[test]
fn the_identity_comes_from_gits_configuration() {
    let repo = Repo::new();
    let anonymous = || {
        let names = [
            "GIT_AUTHOR_NAME",
            "GIT_AUTHOR_EMAIL",
            "GIT_COMMITTER_NAME",
            "GIT_COMMITTER_EMAIL",
        ];
        names.iter().fold(repo.command("commit"), |command, name| {
            command.env_remove(name)
        })
    };
    repo.ask("config user.useConfigOnly true");
    anonymous().fails().says("user.email");

    repo.ask("config user.name Deployer");
    repo.ask("config user.email deployer@example.org");
    anonymous().ok();
    assert_eq!(
        repo.ask("log -1 --format=%an,%ce deploy"),
        "Deployer,deployer@example.org"
    );
}

#[test]
fn commits_are_signed_when_the_user_signs_theirs() {
    needs!("ssh-keygen");
    let repo = Repo::new();
    let key = repo.join(".git/key");
    repo.program("ssh-keygen")
        .args(["-q", "-t", "ed25519", "-N", "", "-f"])
        .arg(&key)
        .ok();
    repo.write(
        ".git/signers",
        format!("test@example.org {}", repo.read(".git/key.pub")),
    );
    for setting in [
        "gpg.format ssh",
        "commit.gpgSign yes",
        "log.showSignature true",
        "gpg.ssh.allowedSignersFile .git/signers",
    ] {
        repo.ask(&format!("config {setting}"));
    }
    repo.git().words("config user.signingKey").arg(&key).ok();
    repo.deploy(&with_source(version(1)));
    repo.deploy(&with_source(version(2)));
    repo.ask("verify-commit deploy source");
}

#[test]
fn a_signature_that_fails_commits_nothing() {
    let repo = Repo::new();
    repo.ask("config commit.gpgSign true");
    repo.ask("config gpg.program false");
    repo.refuses("commit").says("gpg failed to sign");
}

#[test]
fn it_works_from_a_subfolder_a_linked_worktree_and_ekn_repo() {
    let repo = Repo::new();
    repo.write("sub/file", "");
    repo.command("commit").dir(repo.join("sub")).ok();

    let elsewhere = Project::new();
    repo.git()
        .words("worktree add --quiet --detach")
        .arg(elsewhere.join("linked"))
        .ok();
    elsewhere.write("linked/only-here.nix", "{ }");
    repo.set(&with_source(version(2)))
        .command("commit")
        .dir(elsewhere.join("linked"))
        .ok();
    assert_eq!(repo.files("source"), ["cluster.nix", "only-here.nix"]);

    let outside = || {
        repo.set(&version(3))
            .command("commit")
            .dir(elsewhere.path())
    };
    outside()
        .fails()
        .says("git finds no repository")
        .says("EKN_REPO");
    outside().env("EKN_REPO", repo.path()).ok();
    assert_eq!(repo.ask("rev-list --count --first-parent deploy"), "3");
    assert!(repo.show(&format!("deploy:{WEB}")).contains("version-3"));
}

#[test]
fn it_works_in_an_empty_a_bare_and_a_sha256_repository() {
    for flags in ["", "--bare .git", "--object-format=sha256"] {
        let project = Project::new();
        project.git().words("init --quiet").words(flags).ok();
        let repo = Repo::of(project);
        repo.command("commit").ok();
        repo.set(&version(2))
            .command("commit")
            .ok()
            .says("0 added, 1 changed");
    }
}

#[test]
fn odd_paths_and_a_change_of_case_reach_the_branch() {
    let repo = Repo::new();
    repo.ask("config core.ignoreCase true");
    for path in ["\"my apps\"/é", "Apps", "apps", "apps/kustomization.yaml"] {
        let mut bundle = bundle([]);
        add_unit(&mut bundle, "apps", path, &[]);
        repo.deploy(&bundle);
        assert_eq!(repo.files("deploy"), [format!("{path}/kustomization.yaml")]);
    }
}

#[test]
fn an_opentofu_unit_has_its_two_files() {
    let mut bundle = bundle([]);
    add_tofu_unit(&mut bundle, "infra", "infra", "/nix/store/x");
    let repo = Repo::new();
    repo.deploy(&bundle);
    assert_eq!(
        repo.files("deploy"),
        ["infra/config.tf.json", "infra/providers.json"]
    );
    assert!(
        repo.show("deploy:infra/providers.json")
            .contains("  \"version\": \"1.2.3\"")
    );
}

#[test]
fn a_secret_in_clear_is_committed_with_a_warning_that_hides_its_value() {
    let repo = Repo::with(&bundle([
        secret("db", json!({ "password": "hunter2" })),
        secret("filled-later", json!({})),
    ]));
    let output = repo
        .command("commit")
        .ok()
        .says("warning: these Secrets are committed in clear");
    output
        .says("Secret shop/db   (cluster.nix)")
        .never_says("filled-later")
        .never_says("hunter2");
    assert!(repo.show("deploy:shop/Secret/db.yaml").contains("hunter2"));
}

#[test]
fn a_secret_that_flux_fills_in_is_not_in_clear_unless_it_has_a_default() {
    let mut bundle = bundle([
        secret("filled", json!({ "password": "${password}" })),
        secret("fallback", json!({ "password": "${password:=hunter2}" })),
    ]);
    let from = json!([{ "kind": "Secret", "name": "vars", "namespace": "flux-system" }]);
    bundle["settings"]["postBuild"] =
        json!({ "enable": true, "by": "flux", "substituteFrom": from });
    let repo = Repo::with(&bundle);
    repo.command("commit")
        .ok()
        .says("Secret shop/fallback")
        .never_says("shop/filled");
    assert!(
        repo.show("deploy:shop/Secret/filled.yaml")
            .contains("${password}")
    );

    bundle["settings"]["postBuild"]["by"] = "ekn".into();
    repo.set(&bundle).refuses("commit").says("substituteFrom");
}

#[test]
fn removing_a_path_that_an_engine_may_sync_gives_a_warning() {
    let mut with_unit = version(1);
    add_unit(&mut with_unit, "apps", "apps", &[config_map("a", "x")]);
    let repo = Repo::new();
    repo.deploy(&with_unit);
    repo.set(&version(1))
        .command("commit")
        .ok()
        .says("\"./apps/\" has no kustomization any more");
}

#[test]
fn the_number_of_git_processes_does_not_grow_with_the_files() {
    let runs = |count: usize| {
        let fleet = |value| bundle((0..count).map(|i| config_map(&format!("c{i}"), value)));
        let repo = Repo::new();
        repo.deploy(&fleet("old"));
        repo.set(&fleet("new"));
        for command in ["diff", "commit"] {
            repo.command_with_git(command, "echo >> .git/runs").ok();
        }
        repo.read(".git/runs").len()
    };
    assert_eq!(runs(1), runs(300));
}

#[test]
fn only_what_changed_is_sent_to_git() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    let spy = "if [ \"$5\" = fast-import ]; then cat > .git/stream; exec < .git/stream; fi";
    repo.set(&version(2)).command_with_git("commit", spy).ok();
    let stream = repo.read(".git/stream");
    assert!(
        stream.contains(WEB) && !stream.contains("fixed"),
        "{stream}"
    );
}

#[test]
fn a_missing_git_is_named() {
    let repo = Repo::new();
    let command = support::ekn().dir(repo.path()).env("PATH", repo.path());
    command.arg("commit").fails().says("`git` was not found");
}
