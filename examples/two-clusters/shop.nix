# What both clusters run. Each cluster's own module gives the variables their values.
{ ekn, ... }:
let
  inherit (ekn.lib.postBuild) escape ref typed;
in
{
  deployment.units.shop.path = "shop";

  importyaml.web = {
    src = ./web.yaml;
    deploymentUnit = "shop";
  };

  kubernetes.objects = {
    none.Namespace.shop = {
      ekn.deploymentUnit = "shop";
      metadata.labels.region = ref "region";
    };

    shop.ConfigMap.web = {
      ekn.deploymentUnit = "shop";
      data = {
        "site.json" = builtins.toJSON { title = "Shop (${ref "cluster"})"; };
        "start.sh" = escape ''exec nginx -g "daemon off; worker_processes ''${WORKERS:-2};"'';
      };
    };

    shop.PodDisruptionBudget.web = {
      ekn.deploymentUnit = "shop";
      spec = {
        selector.matchLabels.app = "web";
        minAvailable = typed "min_available:=0";
      };
    };
  };
}
