//! `ekn.clusterUid`: every command refuses any other cluster.

use serde_json::Value;

use crate::proxy::{Fate, Proxy};

const FLAG: &str = "--i-dont-know-which-cluster-this-is";
const OTHER_UID: &str = "00000000-0000-4000-8000-000000000000";
const COMMANDS: [&str; 3] = [
    "kubeapply --prune",
    "clusterdiff --prune",
    "reclaim --field-manager-from old",
];

#[test]
fn the_uid_is_the_one_that_kubectl_prints() {
    needs!("kubectl");
    let mut site = site!();
    let kubectl = site.cluster.kubectl();
    let uid = kubectl
        .words("get namespace kube-system -o jsonpath={.metadata.uid}")
        .ok();
    site.bundle["settings"]["clusterUid"] = uid.trimmed().into();
    assert_eq!(site.ekn("kubeapply").ok().stderr, "");
}

#[test]
fn the_wrong_cluster_is_asked_its_uid_and_nothing_else_even_with_the_flag() {
    let mut site = site!();
    let proxy = Proxy::recording();
    site.declare([&site.config_map("a")]).bundle["settings"]["clusterUid"] = OTHER_UID.into();
    for command in COMMANDS {
        for flag in ["", FLAG] {
            let refused = proxy.ekn(&site, command).words(flag).fails();
            let environment = format!("not the cluster of the environment \"{}\"", site.name);
            refused
                .says(&environment)
                .says(OTHER_UID)
                .says(&site.cluster.uid);
            let seen: Vec<_> = proxy
                .take()
                .into_iter()
                .map(|s| s.method + " " + &s.path)
                .collect();
            assert_eq!(seen, ["GET /api/v1/namespaces/kube-system"]);
        }
    }
}

#[test]
fn an_unset_uid_refuses_and_prints_the_line_to_paste() {
    let mut site = site!();
    let proxy = Proxy::recording();
    site.declare([&site.config_map("a")]).bundle["settings"]["clusterUid"] = Value::Null;
    let line = format!("ekn.clusterUid = \"{}\";", site.cluster.uid);
    for command in COMMANDS {
        proxy.ekn(&site, command).fails().says(&line).says(FLAG);
        assert_eq!(proxy.take().len(), 1);
    }
}

#[test]
fn the_flag_runs_with_an_unset_uid_and_warns() {
    let mut site = site!();
    let map = site.config_map("a");
    site.declare([&map]).bundle["settings"]["clusterUid"] = Value::Null;
    for command in COMMANDS {
        site.ekn(command)
            .arg(FLAG)
            .ok()
            .says("warning: ekn.clusterUid is not set");
    }
    assert!(site.has(&map));
}

#[test]
fn an_unreadable_uid_refuses_even_with_the_flag() {
    let mut site = site!();
    let proxy = Proxy::with(|_| Fate::Answer(403));
    site.declare([&site.config_map("a")]).bundle["settings"]["clusterUid"] = Value::Null;
    let refused = proxy.ekn(&site, "kubeapply").arg(FLAG).fails();
    refused
        .says("cannot tell which cluster")
        .says("permission to get the Namespace kube-system");
    assert_eq!(proxy.take().len(), 1);
}

#[test]
fn a_server_that_is_no_api_server_is_refused() {
    let site = site!();
    let proxy = Proxy::with(|_| Fate::Answer(200));
    proxy
        .ekn(&site, "kubeapply")
        .fails()
        .says("does not answer as a Kubernetes API server");
}
