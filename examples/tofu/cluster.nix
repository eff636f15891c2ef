{
  ekn.environment = "staging";
  deployment.deployBranch = "deploy";

  deployment.units.names = {
    class = "tf";
    path = "names";
    modules = [ ./names.nix ];
  };

  deployment.units.scripts = {
    class = "tf";
    path = "scripts";
    modules = [ ./scripts.nix ];
    dependencies = [ "names" ];
  };
}
