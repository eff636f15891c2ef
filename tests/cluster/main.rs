//! The verbs that touch a cluster, against a real kube-apiserver.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

#[test]
fn the_uid_is_the_one_that_kubectl_prints() {
    needs!("etcd", "kube-apiserver", "kubectl");
    let cluster = support::cluster::Cluster::shared();
    let kubectl = cluster
        .kubectl()
        .words("get namespace kube-system -o jsonpath={.metadata.uid}");
    assert_eq!(kubectl.ok().trimmed(), cluster.uid);
    cluster.create_namespace("a");
    assert!(cluster.get("/api/v1/namespaces/a").is_some());
}
