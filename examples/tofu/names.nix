{ ekn, parent, ... }:
{
  tofu.providers = plugins: [ plugins.hashicorp_random ];

  tofu.resource.random_pet.cluster.prefix = parent.ekn.environment;
  tofu.output.cluster.value = ekn.lib.tf.ref "random_pet.cluster.id";
}
