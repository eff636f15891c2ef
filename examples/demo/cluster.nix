# A small shop: a web server, a cache from a Helm chart, and a nightly backup of a kind of our own.
{
  imports = [
    ./web.nix
    ./cache.nix
    ./backups.nix
  ];

  ekn.environment = "demo";

  # `none` is for objects that have no namespace.
  kubernetes.objects.none.Namespace.shop.metadata.labels."pod-security.kubernetes.io/warn" =
    "baseline";
}
