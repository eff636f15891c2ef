# Which units Flux must decrypt, for `ekn.lib.fluxKustomization`.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (ekn.internal) imports merge secretSources;
  inherit (config.deployment) units;

  # Only the encrypted objects go through the transformers here, which may route them: a
  # Kustomization that depends on this can then be among the objects that transformers read.
  encryptedObjects =
    import ../../nix/objects/functions.nix
      {
        inherit lib merge;
        inherit (config.internal) objects;
      }
      {
        inherit (config.kubernetes) transformers filters;
        generators = [ ];
      }
      (
        builtins.filter (entry: secretSources.isEncrypted entry.object) (
          config.internal.objects.flatten config.internal.tree
        )
      );

  # Only a file with ciphertext is parsed.
  isEncrypted =
    file:
    builtins.length (builtins.split "ENC[[]AES256_GCM," (builtins.readFile file.path)) > 1
    &&
      builtins.any (object: secretSources.needsDecrypting object null)
        (imports.yaml { src = file.path; }).result.objects;
in
{
  options.internal.encryptedUnits = lib.mkOption {
    type = lib.types.raw;
    internal = true;
    description = "The units that hold something to decrypt; null for the objects of no unit.";
  };

  config.internal.encryptedUnits =
    map (entry: entry.object.ekn.deploymentUnit) (
      builtins.filter (
        { object, ... }: secretSources.needsDecrypting object (object.ekn.decrypt or null)
      ) (config.internal.routeByNamespace encryptedObjects)
    )
    ++ map (file: file.deploymentUnit) (builtins.filter isEncrypted config.kubernetes.rawFiles)
    ++ builtins.filter (name: units.${name}.instance.config.internal.encryptedUnits or [ ] != [ ]) (
      builtins.attrNames (lib.filterAttrs (_: unit: unit.class == "kubernetes") units)
    );
}
