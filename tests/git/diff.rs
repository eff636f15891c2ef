//! `ekn diff`, against the branch.

use serde_json::{Value, json};

use crate::repo::{
    Repo, UPSTREAM, add_tofu_unit, add_unit, bundle, config_map, object, secret, version,
};

const OLD: &str = "/nix/store/00000000000000000000000000000000-web-1.0";
const NEW: &str = "/nix/store/11111111111111111111111111111111-web-1.1";

fn crd(name: &str, description: &str) -> Value {
    let mut crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        None,
        name,
    );
    crd["spec"] = json!({ "description": description });
    crd
}

#[test]
fn git_applies_the_patch_to_give_what_commit_writes() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    let checkout = repo.export();
    let mut next = bundle([config_map("web", "two\nlines")]);
    add_unit(&mut next, "apps", "my apps/é", &[config_map("a:b", "x")]);
    add_tofu_unit(&mut next, "infra", "infra", OLD);

    let before = (repo.refs(), repo.ask("count-objects -v"));
    let patch = repo.set(&next).command("diff").ok().stdout;
    assert_eq!((repo.refs(), repo.ask("count-objects -v")), before);

    checkout.git().words("apply --index").stdin(patch).ok();
    repo.deploy(&next);
    assert_eq!(
        checkout.git().arg("write-tree").ok().trimmed(),
        repo.id("deploy^{tree}")
    );
    assert_eq!(repo.command("diff").ok().stdout, "");
}

#[test]
fn a_missing_branch_counts_as_empty() {
    let output = Repo::new().command("diff").ok();
    assert_eq!(output.stdout.matches("new file mode").count(), 3);
    assert!(output.stderr.contains("no branch \"deploy\""));
}

#[test]
fn exit_code_tells_a_difference_from_a_failure() {
    let repo = Repo::new();
    repo.command("diff --exit-code").exits(1);
    repo.deploy(&version(1));
    repo.command("diff --exit-code").exits(0);
    repo.set(&json!({}))
        .command("diff --exit-code")
        .exits(3)
        .says("error:");
    repo.command("diff").exits(1);
}

#[test]
fn json_lists_each_file_with_its_change() {
    let repo = Repo::new();
    repo.deploy(&version(1));
    repo.set(&bundle([
        config_map("web", "version-1"),
        config_map("new", "x"),
    ]));
    let result = repo.command("diff --output json").ok().json();
    let files = result["files"].as_array().unwrap().iter();
    assert_eq!(
        json!(
            files
                .map(|file| [&file["path"], &file["change"]])
                .collect::<Vec<_>>()
        ),
        json!([
            ["kustomization.yaml", "changed"],
            ["shop/ConfigMap/fixed.yaml", "removed"],
            ["shop/ConfigMap/new.yaml", "added"],
        ])
    );
}

#[test]
fn a_secret_shows_which_key_changed_and_no_value() {
    let repo = Repo::new();
    let db = |password| secret("db", json!({ "password": password, "user": "us3r" }));
    repo.deploy(&bundle([
        db("0ld"),
        secret("gone", json!({ "token": "g0ne" })),
    ]));
    repo.set(&bundle([
        db("n3w"),
        secret("fresh", json!({ "token": "fr3sh" })),
    ]));
    for flags in ["", "--output json", "--skip-crds --package-placeholders"] {
        let output = repo
            .command("diff")
            .words(flags)
            .ok()
            .says("-  password: ")
            .says("+  password: ");
        let secrets = ["0ld", "n3w", "us3r", "g0ne", "fr3sh", "+  user"];
        secrets
            .iter()
            .fold(output, |output, text| output.never_says(text));
    }
}

#[test]
fn skip_crds_hides_crds_their_entries_and_a_kustomization_of_crds_alone() {
    let repo = Repo::new();
    let widget = |size: u32| {
        let mut widget = object("example.org/v1", "Widget", None, "w");
        widget["spec"] = json!({ "size": size });
        widget
    };
    repo.deploy(&bundle([
        crd("kept", "old"),
        crd("removed", "x"),
        widget(1),
    ]));
    let mut next = bundle([crd("added", "x"), crd("kept", "new"), widget(1)]);
    add_unit(&mut next, "crds", "crds", &[crd("routed", "x")]);
    assert_eq!(repo.set(&next).command("diff --skip-crds").ok().stdout, "");

    next["objects"][2]["object"] = widget(2);
    let output = repo.set(&next).command("diff --skip-crds").ok();
    output
        .says("+  size: 2")
        .never_says("CustomResourceDefinition");
    repo.deploy(&next);
    assert!(
        repo.show("deploy:crds/none/CustomResourceDefinition/routed.yaml")
            .contains("routed")
    );
}

#[test]
fn placeholders_leave_opentofus_files_exact() {
    let release = |package: &str| {
        let mut bundle = bundle([config_map("web", &format!("{package}/bin/web"))]);
        add_tofu_unit(&mut bundle, "infra", "infra", package);
        bundle
    };
    let repo = Repo::new();
    repo.deploy(&release(OLD));
    let output = repo
        .set(&release(NEW))
        .command("diff --package-placeholders")
        .ok();
    assert_eq!(
        (
            output.stdout.matches(OLD).count(),
            output.stdout.matches(NEW).count()
        ),
        (2, 2)
    );
    assert!(!output.stdout.contains("ConfigMap"));
    assert!(
        output.stderr.contains("ConfigMap/shop/web/data/value") && !output.stderr.contains(NEW)
    );
}

#[test]
fn placeholders_ignore_the_order_in_which_easykubenix_wrote_keys() {
    let repo = Repo::with(&bundle([config_map("web", "version-0")]));
    repo.commit_by_hand("deploy", "Theirs", UPSTREAM);
    repo.command("diff --exit-code").exits(1);
    repo.command("diff --exit-code --package-placeholders").ok();
}

#[test]
fn a_foreign_branch_can_be_compared_before_it_is_adopted() {
    let repo = Repo::new();
    repo.commit_by_hand("deploy", "By hand", &[("logo.png", "\0PNG"), ("empty", "")]);
    repo.command("diff")
        .ok()
        .says("Binary files differ")
        .says("a/empty b/empty\ndeleted file");
}
