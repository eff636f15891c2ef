//! The commands that validate before they commit, with the real API server.

use serde_json::json;

use crate::repo::{Repo, add_unit, bundle, object};

#[test]
fn a_rejected_object_even_of_a_hand_applied_unit_stops_deploy_and_a_verified_rollback() {
    needs!("etcd", "kube-apiserver");
    let mut invalid = object("v1", "ConfigMap", Some("default"), "engine");
    invalid["stringData"] = json!({ "a": "b" });
    let mut bundle = bundle([object("v1", "Namespace", None, "shop")]);
    let repo = Repo::new();
    repo.deploy(&bundle);
    add_unit(&mut bundle, "boot", "boot", &[]);
    bundle["settings"]["units"]["boot"]["handApplied"] = true.into();
    bundle["nested"] = json!({ "boot": { "objects": [{ "object": invalid }] } });

    repo.set(&bundle)
        .refuses("deploy")
        .says("ConfigMap default/engine")
        .says("stringData");
    repo.command("deploy --no-verify").ok().says("2 added");
    repo.refuses("rollback --verify")
        .says("ConfigMap default/engine");
}
