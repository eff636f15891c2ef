//! Admission policies.

use serde_json::{Value, json};

use crate::support::Project;
use crate::{assert_said, said, validate};

#[test]
fn policies_judge_every_object_whether_it_is_stored_before_or_after_them() {
    needs!("etcd", "kube-apiserver");
    let map = |n: usize| {
        let labels = json!({ if n.is_multiple_of(100) { "other" } else { "team" }: "a" });
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": format!("map-{n}"), "labels": labels } })
    };
    let maps: Value = (0..300).map(map).collect();
    let validate = validate("--manifests policies.yaml --manifests - -o json");
    let report = validate.stdin(maps.to_string()).fails().json();

    let unowned = "it breaks the ValidatingAdmissionPolicy \"owned\": it needs a team\n";
    let long = "it breaks the ValidatingAdmissionPolicy \"short\": the name is too long\n";
    let expected = [
        ("ConfigMap breaks-two-policies", format!("{unowned}{long}")),
        ("ConfigMap map-0", unowned.to_owned()),
        ("ConfigMap map-100", unowned.to_owned()),
        ("ConfigMap map-200", unowned.to_owned()),
    ];
    let expected = expected.map(|(name, text)| (name.to_owned(), text));
    assert_eq!(said(&report["rejected"]), expected.into());
    assert_said(
        &report["warnings"],
        &[(
            "Job unpinned",
            "its Pod: it breaks the ValidatingAdmissionPolicy \"pinned\": pin the image",
        )],
    );
    assert_said(
        &report["unchecked"],
        &[(
            "ValidatingAdmissionPolicy no-parameter",
            "its parameter, a Secret, is missing",
        )],
    );
}

#[test]
fn a_prerequisites_policy_judges_what_is_declared_and_no_other_prerequisite() {
    needs!("etcd", "kube-apiserver");
    let validate = validate("--prerequisites policies.yaml --manifests - -o json");
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: ours}}";
    let report = validate.stdin(map).fails().json();
    assert_said(
        &report["rejected"],
        &[("ConfigMap ours", "it needs a team")],
    );
}

const MUTATING: &str = r#"
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: { name: spoil }
spec:
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules: [{ apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }]
  mutations:
  - { patchType: JSONPatch, jsonPatch: { expression: '[JSONPatch{op: "replace", path: "/spec/containers/0/image", value: ""}]' } }
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: { name: spoil }
spec: { policyName: spoil }
"#;

#[test]
fn a_mutating_policy_is_stored_and_changes_nothing() {
    needs!("etcd", "kube-apiserver");
    let project = Project::new();
    project.write("mutating.yaml", MUTATING);
    // The wait for the validating policies gives this one the time to take effect.
    let report = validate("--manifests policies.yaml -o json --manifests")
        .arg(project.join("mutating.yaml"))
        .words("--apiserver-flag --feature-gates=MutatingAdmissionPolicy=true")
        .words("--apiserver-flag=--runtime-config=admissionregistration.k8s.io/v1beta1=true")
        .fails()
        .json();
    assert_said(
        &report["rejected"],
        &[("ConfigMap breaks-two-policies", "")],
    );
    let unchecked = said(&report["unchecked"]);
    assert_eq!(
        unchecked["MutatingAdmissionPolicy spoil"],
        "its mutations were not applied\n"
    );
}
