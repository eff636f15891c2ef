//! Rehearsals from the deploy branch, whose files are not quite the objects that were declared.

use serde_json::{Value, json};

use crate::generations::{FAMILIES, object};
use crate::support::Project;
use crate::{assert_said, said};

/// A repository whose branch `deploy` has the old generation. The file `new` is the new one's bundle.
fn deployed(engine: &str) -> Project {
    let project = Project::new();
    let recipient = project.age_key("age.key");
    for (name, fixed, leaver) in [("old", "old", "before"), ("new", "newer", "after")] {
        let login = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: login, namespace: default}}, type: example.org/{fixed}, stringData: {{a: hunter2}}}}\n---\n\
             {{apiVersion: v1, kind: Secret, metadata: {{name: {leaver}, namespace: default}}, stringData: {{a: hunter2}}}}\n"
        );
        let sops = project
            .program("sops")
            .args(["encrypt", "--age", &recipient]);
        let sops = sops.words(
            "--encrypted-regex ^stringData$ --input-type yaml --output-type yaml /dev/stdin",
        );
        let encrypted = sops.stdin(login).ok().stdout;

        let password = format!("generated-for-{name}");
        let fields = json!({ "immutable": true, "stringData": { "password": password } });
        let mut hook = FAMILIES[2].object(1, "old", "a");
        hook["metadata"]["annotations"] = json!({ "helm.sh/hook": "pre-install" });
        let mut variable = FAMILIES[0].object(1, "old", "a");
        variable["spec"]["template"]["metadata"]["labels"]["zone"] = "${zone}".into();
        let mut application = object("Application", "theirs", json!({}));
        application["apiVersion"] = "argoproj.io/v1alpha1".into();
        let objects = [
            FAMILIES[0].object(0, fixed, "a"),
            object("Secret", "generated", fields),
            object("Namespace", leaver, json!({})),
            hook,
            variable,
            application,
        ];
        let entry = |object| json!({ "object": object, "unit": "apps", "release": "web" });
        let by = if engine == "flux" { "flux" } else { "ekn" };
        let post_build = json!({ "enable": true, "by": by, "substitute": { "zone": "north" } });
        let stamp = json!({ "labels": { "ekn.dev/deployment-unit": "apps" } });
        let bundle = json!({
            "formatVersion": 1,
            "settings": {
                "environment": "test",
                "deployment": { "deployBranch": "deploy", "engine": { "kind": engine } },
                "validation": { "skipUnknownKinds": true },
                "units": { "apps": { "path": "apps", "stamp": stamp, "postBuild": post_build } },
            },
            "objects": Value::from_iter(objects.map(entry)),
            "rawFiles": [{ "name": "login.yaml", "text": encrypted, "unit": "apps" }],
            "generated": [{ "release": "web", "samples": [{ "key": "password", "pieces": ["", password, ""] }] }],
        });
        project.write(name, bundle.to_string());
    }
    project.commit_all().ekn().words("commit --bundle old").ok();
    project
}

const SELECTOR: &str = "spec.selector.matchLabels.app: was \"old\", and would be \"newer\"";
const TYPE: &str = "type: was \"example.org/old\", and would be \"example.org/newer\"";

#[test]
fn a_revision_is_read_with_its_variables_encrypted_files_and_generated_values() {
    needs!("etcd", "kube-apiserver", "git", "sops", "age-keygen");
    let project = deployed("flux");
    let from = |name| {
        let validate = project
            .ekn()
            .words("validate --bundle new --target apps -o json");
        validate.args(["--from", name]).fails()
    };
    let report = from("deploy").never_says("generated-for").json();
    assert_said(
        &report["rejected"],
        &[("Deployment n0", SELECTOR), ("Secret login", TYPE)],
    );
    assert_said(
        &report["upgrade"]["changes"],
        &[
            ("Secret before", "pruned"),
            ("Namespace before", "kept: it is marked kustomize.toolkit"),
        ],
    );
    assert_eq!(said(&report["upgrade"]["leftOut"]), [].into());

    from("HEAD").says("not a commit of a deploy branch");
    from("absent").says("neither a path nor a git revision");
    project.write("deploy/empty.yaml", "# nothing\n");
    from("deploy").says("Write ./deploy for the path");
    from("./deploy").says("holds no object");
}

#[test]
fn deploy_warns_of_what_the_upgrade_from_the_tip_meets_and_commits() {
    needs!("etcd", "kube-apiserver", "git", "sops", "age-keygen");
    let project = deployed("argocd");
    let deploy = project.ekn().words("deploy --bundle new").ok();
    deploy
        .says("warning: 2 of 7 objects were rejected")
        .says("in an upgrade from deploy (")
        .says(SELECTOR)
        .says(TYPE)
        .says("pruned Secret default/before")
        .never_says("could not be applied")
        .never_says("error");
    let commits = project.git().words("rev-list --count deploy").ok();
    assert_eq!(commits.trimmed(), "2");
}
