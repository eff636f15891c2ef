# Writes a script that greets the cluster which the unit `names` has named.
{ ekn, ... }:
let
  inherit (ekn.lib) tf;
in
{
  tofu.providers = plugins: [ plugins.hashicorp_local ];

  tofu.data.terraform_remote_state.names = {
    backend = "local";
    config.path = "../names/terraform.tfstate";
  };

  tofu.resource.local_file.greet = {
    filename = "greet.sh";
    content = ''
      cluster=${tf.ref "data.terraform_remote_state.names.outputs.cluster"}
      ${tf.escape ''echo "Hello, ''${cluster}"''}
    '';
  };
}
