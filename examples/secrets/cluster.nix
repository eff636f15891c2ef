# Two ways to give a cluster a credential without putting it in Nix.
{ ekn, ... }:
{
  ekn.environment = "secrets-example";
  deployment.deployBranch = "deploy";

  kubernetes.objects.none.Namespace.shop = { };

  # Encrypted with SOPS. It can be committed, and reaches the cluster by git or by `ekn kubeapply`.
  importyaml.database.src = ./database.sops.yaml;

  # Seeded from the environment by `ekn kubeapply`. It is never committed.
  kubernetes.objects.shop.Secret.payments = ekn.envSeeded {
    stringData.token = ekn.envSeed "PAYMENTS_TOKEN";
  };
}
