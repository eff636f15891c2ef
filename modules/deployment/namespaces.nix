# Routes the objects that name no unit by their namespace.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (config.deployment) units;
  inherit (ekn.internal.secretSources) isKeptOffTheBranch;
  internalOption = import ../types/internalOption.nix lib;

  claims = lib.zipAttrs (
    lib.mapAttrsToList (name: unit: lib.genAttrs unit.namespaces (_: name)) units
  );

  route =
    entry:
    let
      inherit (entry) object;
      isNamespace = object.kind == "Namespace" && object.apiVersion == "v1";
      namespace = lib.defaultTo "none" (object.metadata.namespace or null);
      claimantsOf = name: claims.${builtins.unsafeDiscardStringContext name} or [ ];
      claimants =
        lib.optionals isNamespace (claimantsOf object.metadata.name or "") ++ claimantsOf namespace;
    in
    if object.ekn.deploymentUnit != null || claimants == [ ] || isKeptOffTheBranch object then
      entry
    else
      lib.recursiveUpdate entry { object.ekn.deploymentUnit = builtins.head claimants; };
in
{
  options = {
    deployment.units = mkOption {
      type = types.attrsOf (
        types.submodule {
          options.namespaces = mkOption {
            type = types.listOf (types.strMatching "[a-z0-9]([-a-z0-9]*[a-z0-9])?");
            default = [ ];
            example = [ "shop" ];
            description = "Routes these Namespaces to the unit, and each object in them that names no unit itself. `none` stands for objects with no namespace. Raw files and seeded objects are not routed this way.";
          };
        }
      );
    };

    internal.routeByNamespace = internalOption "From entries to entries with the unit of their namespace.";
  };

  config = {
    internal.routeByNamespace = if claims == { } then lib.id else map route;

    assertions = lib.mapAttrsToList (namespace: names: {
      assertion = builtins.length names == 1;
      message = "The namespace \"${namespace}\" is in the `namespaces` of more than one unit: ${lib.concatStringsSep ", " names}. Keep it in one, and route single objects with `ekn.deploymentUnit`.";
    }) claims;
  };
}
