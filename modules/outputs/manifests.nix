# The `manifest*` outputs: the objects in apply order, as values, text and files.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) seeds step;

  rendered =
    if config.internal.postBuild.enabled or false then
      config.internal.substituted config.internal.entries
    else
      config.kubernetes.generated;

  inApplyOrder =
    objects:
    let
      barrierOf = builtins.mapAttrs (_: toString) config.ekn.resourcePriority;
      barriers = builtins.groupBy (object: barrierOf.${object.kind} or "1000") objects;
    in
    builtins.concatMap (barrier: barriers.${barrier}) (
      lib.sortOn builtins.fromJSON (builtins.attrNames barriers)
    );

  outputsOf = objects: rec {
    manifestAttrs = {
      apiVersion = "v1";
      kind = "List";
      items = inApplyOrder objects;
    };
    manifestJSON = builtins.toJSON manifestAttrs;
    manifestJSONFile = file "manifest.json" [ "write" ] manifestJSON;
    manifestYAMLFile = file "manifest.yaml" [ "yaml" "--sort-keys" ] manifestJSON;
    manifestYAMLFileList = file "manifest.yaml" [ "yaml" "--sort-keys" "--list" ] manifestJSON;
    manifestYAMLDir = file "manifests" [ "tree" "--plain" ] manifestJSON;
    manifestYAML = builtins.readFile manifestYAMLFile;
    manifestYAMLList = builtins.readFile manifestYAMLFileList;
  };

  file =
    name: args: json:
    step {
      inherit name;
      args = args ++ [ "passAsFile:manifests" ];
      texts.manifests = json;
    };

  withSeeded = outputsOf rendered;

  options = builtins.mapAttrs (
    name: _:
    mkOption {
      type = types.raw;
      internal = true;
      description = "As the result's `${name}`, with seeded objects kept.";
    }
  ) (outputsOf [ ]);
in
{
  options.internal = options // {
    exported = mkOption {
      type = types.raw;
      internal = true;
      description = "The result's `manifest*` attributes.";
    };
  };

  config.internal = withSeeded // {
    exported = outputsOf (seeds.refuseReferences (seeds.withoutSeeded "`manifest*`" rendered));
  };
}
