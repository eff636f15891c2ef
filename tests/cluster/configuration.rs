//! From modules to the cluster: the commands evaluate all that they need.

use serde_json::json;

use crate::site::{assert_kept, named, outcomes};
use crate::support::Project;

const MODULE: &str = r#"
{ ekn, lib, ... }:
{
  ekn.environment = "SITE";
  ekn.clusterUid = "UID";
  ekn.resourcePriority.ConfigMap = 85;

  kubernetes.objects.SITE = {
    Secret.after = { };
    ConfigMap.app.ekn.deploymentUnit = "apps";
    ConfigMap.moved = lib.mkIf (!builtins.pathExists ./moved) { };
  };

  deployment.units = {
    apps.path = "apps";
    seeds = {
      path = "seeds";
      labels."ekn.dev/deployment-unit" = lib.mkForce (_: null);
      modules = [ { kubernetes.objects.SITE.Secret.token = { }; } ];
    };
    bootstrap = {
      path = "bootstrap";
      dependencies = [ "seeds" ];
      fieldManager = "argocd-controller";
      labels."app.kubernetes.io/instance" = "argocd";
      annotations."argocd.argoproj.io/tracking-id" = ekn.lib.argocdTrackingId {
        app = "argocd";
        namespace = "argocd";
      };
      modules = [
        {
          kubernetes.objects.SITE.ConfigMap = {
            argo.metadata.labels."app.kubernetes.io/instance" = "release";
            moved = lib.mkIf (builtins.pathExists ./moved) { };
          };
        }
      ];
    };
  };
}
"#;

#[test]
fn a_configuration_is_bootstrapped_applied_and_pruned() {
    needs!("lib");
    let site = site!();
    let module = MODULE
        .replace("SITE", &site.name)
        .replace("UID", &site.cluster.uid);
    let project = Project::with_module(&module);
    let ekn = |words| site.cluster.ekn().dir(project.path()).words(words);

    let report = ekn("kubeapply -o json --target bootstrap --prune")
        .ok()
        .json();
    assert_eq!(
        outcomes(&report),
        ["created Secret token", "created ConfigMap argo"]
    );
    let argo = site.config_map("argo");
    let metadata = &site.live(&argo)["metadata"];
    let labels = json!({
        "app.kubernetes.io/instance": "argocd",
        "ekn.dev/deployment-unit": "bootstrap",
        "ekn.dev/environment": site.name,
    });
    assert_eq!(metadata["labels"], labels);
    let tracking_id = format!("argocd:/ConfigMap:{}/argo", site.name);
    assert_eq!(
        metadata["annotations"]["argocd.argoproj.io/tracking-id"],
        tracking_id
    );
    assert_eq!(site.managers(&argo), ["argocd-controller"]);
    ekn("kubeapply --target seeds --prune")
        .fails()
        .says("removes its label");

    let report = ekn("kubeapply -o json").ok().json();
    let created = [
        "created ConfigMap app",
        "created ConfigMap moved",
        "created Secret after",
    ];
    assert_eq!(outcomes(&report), created);
    assert_eq!(ekn("clusterdiff").ok().stdout, "");

    project.write("moved", "");
    let report = ekn("kubeapply -o json --prune --prune-protected")
        .ok()
        .json();
    assert!(named(&report, "pruned").is_empty());
    assert_kept(&report, "moved", "the unit \"bootstrap\" still declares it");
    assert_kept(&report, "token", "the unit \"seeds\" still declares it");
}
