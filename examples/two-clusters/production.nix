# Flux substitutes, so the branch keeps the expressions and the Kustomization has the values.
{
  config,
  ekn,
  lib,
  ...
}:
{
  ekn.environment = "production";
  deployment.deployBranch = "deploy/production";

  deployment.units.shop.postBuild = {
    by = "flux";
    substitute = {
      cluster = "production";
      region = "eu-central-1";
      replicas = 4;
      min_available = 2;
    };
  };

  kubernetes.objects.flux-system.Kustomization.shop = lib.mkMerge [
    (ekn.lib.fluxKustomization {
      inherit config;
      unit = "shop";
    })
    # Flux is installed apart from this configuration, so `ekn validate` lacks its CRDs.
    { ekn.novalidate = true; }
  ];
}
