# The fleet as complete objects, with no module system and no nixpkgs lib.
rec {
  apiVersions = {
    ConfigMap = "v1";
    Deployment = "apps/v1";
    Ingress = "networking.k8s.io/v1";
    Service = "v1";
    ServiceAccount = "v1";
  };

  isOverridden = i: i / 5 * 5 == i;
  overriddenReplicas = 5;

  objects =
    count:
    let
      apps = import ./fleet.nix count;
      complete =
        i:
        let
          app = builtins.elemAt apps i;
        in
        map (
          kind:
          let
            object = app.objects.${kind};
          in
          object
          // {
            inherit kind;
            apiVersion = apiVersions.${kind};
            metadata = object.metadata // {
              inherit (app) name namespace;
            };
            ${if kind == "Deployment" && isOverridden i then "spec" else null} = object.spec // {
              replicas = overriddenReplicas;
            };
          }
        ) (builtins.attrNames app.objects);
    in
    builtins.concatLists (builtins.genList complete count);
}
