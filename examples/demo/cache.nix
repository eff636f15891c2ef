# A Helm chart, and two changes that its values do not offer.
{ lib, ... }:
{
  helm.releases.cache = {
    chart = ./chart;
    namespace = "shop";
    values.memoryMegabytes = 128;
  };

  kubernetes.objects.shop.Deployment.cache.spec = {
    # The chart sets this field, so replacing it takes `mkForce`.
    replicas = lib.mkForce 3;
    # A list is patched by the `name` of its elements.
    template.spec.containers = lib.mkNamedList {
      memcached.resources.limits.memory = "160Mi";
    };
  };
}
