//! Command lines that join ekn to kubectl and kustomize.

use crate::support::cluster::Cluster;
use crate::support::{Project, kubectl_reads};

#[test]
fn the_uid_that_kubectl_prints_passes_the_cluster_check_and_the_unit_label_finds_the_objects() {
    needs!("lib", "kubectl", "etcd", "kube-apiserver");
    let cluster = Cluster::shared();
    let kubectl = |words| cluster.kubectl().words(words).ok().trimmed();
    let uid = kubectl("get namespace kube-system -o jsonpath={.metadata.uid}");
    let project = Project::with_module(&format!(
        r#"{{
          ekn = {{ environment = "labels"; clusterUid = "{uid}"; }};
          deployment.units.apps.path = "apps";
          kubernetes.namespace.Service = {{
            routed = {{ ekn.deploymentUnit = "apps"; spec.ports = [ {{ port = 80; }} ]; }};
            loose.spec.ports = [ {{ port = 80; }} ];
          }};
        }}"#
    ));
    let apply = cluster.ekn().dir(project.path());
    apply.words("kubeapply --prune").ok();
    assert_eq!(
        kubectl("get all -A -l ekn.dev/deployment-unit=apps -o name"),
        "service/routed"
    );
}

#[test]
fn what_kustomize_builds_is_substituted_from_the_environment() {
    needs!("kustomize", "kubectl");
    let project = Project::new();
    project
        .copy("tests/substitute/rfc", "apps")
        .write("apps/kustomization.yaml", "resources: [manifests.yaml]");
    let built = project.program("kustomize").words("build ./apps/").ok();
    for flags in ["--env", "--env --text"] {
        let substituted = (project.ekn_build().arg("substitute").words(flags))
            .env("env", "prod")
            .env("cluster", "eu-prod-1")
            .env("region", "eu-central-1")
            .stdin(&built.stdout);
        assert_eq!(
            kubectl_reads(&substituted.ok().stdout),
            kubectl_reads(project.read("apps/expected.yaml"))
        );
    }
}

#[test]
fn a_commit_takes_its_message_by_the_long_flag() {
    needs!("lib", "git");
    let project = Project::with_module(
        r#"{ deployment.deployBranch = "deploy"; kubernetes.namespace.ConfigMap.a = { }; }"#,
    );
    (project.commit_all().ekn().words("commit --message Ship")).ok();
    let subject = project.git().words("log -1 --format=%s deploy --");
    assert_eq!(subject.ok().trimmed(), "Ship");
}
