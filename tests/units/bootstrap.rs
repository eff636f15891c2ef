//! examples/bootstrap, from its modules to a branch that Argo CD can take over.

use serde_json::json;

use crate::support::Project;
use crate::{committed, kustomize, names, render};

const BRANCH: &str = "deploy/production";

fn example() -> Project {
    let project = Project::new();
    project
        .copy("examples/bootstrap", "")
        .instantiate(&["cluster.nix"]);
    project
}

#[test]
fn the_branch_has_what_each_application_syncs_and_no_credential() {
    needs!("lib", "kustomize");
    let project = example();
    let branch = committed(&project, BRANCH);
    let bootstrap = render(&project, "--target bootstrap");
    assert_eq!(kustomize(&branch, "bootstrap"), bootstrap);
    assert_eq!(
        kustomize(&branch, "apps"),
        render(&project, "--target apps")
    );
    assert_eq!(names(&kustomize(&branch, "credentials")), ["argocd"]);

    let applications = bootstrap
        .iter()
        .filter(|object| object["kind"] == "Application");
    let sources = applications.map(|o| {
        [
            &o["spec"]["source"]["targetRevision"],
            &o["spec"]["source"]["path"],
        ]
    });
    assert_eq!(
        json!(sources.collect::<Vec<_>>()),
        json!([[BRANCH, "apps"], [BRANCH, "bootstrap"]])
    );

    let ids = bootstrap
        .iter()
        .map(|o| &o["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"]);
    assert_eq!(
        json!(ids.collect::<Vec<_>>()),
        json!([
            null,
            "argocd:argoproj.io/Application:argocd/apps",
            "argocd:argoproj.io/Application:argocd/argocd",
            "argocd:/ServiceAccount:argocd/argocd-application-controller",
            "argocd:apps/StatefulSet:argocd/argocd-application-controller",
        ])
    );
    branch
        .git()
        .words("grep -e argocd-controller -e REPO_TOKEN")
        .exits(1);
}
