# Turns what an import read into definitions for the modules.
{
  lib,
  kinds,
  merge,
}:
{
  # How messages name the import.
  label,
  # What ./read.nix gave.
  result,
  transformers ? [ ],
  overrides ? [ ],
  crdSplit ? true,
  deploymentUnit ? null,
  substitute ? true,
  # A Namespace to add, unless null.
  namespace ? null,
}:
let
  inherit (builtins) mapAttrs;
  file = import ./file.nix { inherit lib kinds; } label;

  priorities = import ./priorities.nix { inherit lib merge; };
  # A function's `mkDefault` is meant for the modules, so it beats what was imported.
  changes = merge.changes 1400;
  locate =
    object:
    builtins.filter builtins.isString [
      (object.kind or null)
      (object.metadata.name or null)
    ];

  objects = lib.pipe result.objects (map overEach overrides ++ map overList transformers);
  overEach =
    override:
    map (
      object:
      let
        made = override object;
      in
      priorities.note object made (changes.changed (locate object) label object made)
    );
  overList =
    transformer: given:
    let
      made = builtins.addErrorContext "while running a transformer of an import" (transformer given);
    in
    if builtins.isList made then
      map (each: priorities.note each.before each.after each.value) (changes.each locate label given made)
    else
      throw "A function of the `transformers` of ${label} must return a list. A function of one object belongs in `overrides`.";

  filed = file objects;
  # The merge skips an object that still equals its original: that holds no marker.
  originals =
    if overrides == [ ] && transformers == [ ] then
      filed
    else
      file (builtins.filter (object: object ? metadata.name) result.objects);

  defaults = { inherit deploymentUnit substitute; };
  mark =
    namespace: key: name: plain:
    let
      object = priorities.restore plain;
      original = builtins.tryEval (originals.${namespace}.${key}.${name} or null);
    in
    object
    // {
      ekn = object.ekn or { } // {
        imported = {
          inherit label defaults;
          inherit (result) context;
          original = if original.success then original.value else null;
          exempt = crdSplit && key == "CustomResourceDefinition";
        };
      };
    };
  marked = mapAttrs (namespace: mapAttrs (key: mapAttrs (mark namespace key))) filed;

  # An ordinary definition, so that releases can share a Namespace.
  added.none.Namespace.${namespace} = lib.optionalAttrs (deploymentUnit != null) {
    ekn.deploymentUnit = lib.mkDefault deploymentUnit;
  };
  addsNamespace = namespace != null && !filed ? none.Namespace.${namespace};

  declared = kinds.declaredBy (
    builtins.filter (object: object.kind == "CustomResourceDefinition") objects
  );
  ambiguous = lib.filterAttrs (_: namesakes: builtins.length namesakes > 1) (
    builtins.groupBy (each: each.kind) declared
  );
in
{
  kubernetes = {
    resources = if addsNamespace then lib.recursiveUpdate marked added else marked;
    crds = [ ];
    apiMappings = mapAttrs (_: lib.mkDefault) (
      removeAttrs (kinds.mappingsOf declared) (builtins.attrNames ambiguous)
    );
    inherit (result) encryptedFiles;
    importWarnings = result.warnings;
  };
}
