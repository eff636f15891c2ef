# Turns what an import read into definitions for the modules.
{
  lib,
  kinds,
  merge,
}:
{
  # How messages name the import.
  label,
  # Tells it from every other import: the objects' `ekn.release`.
  release,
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
  file = import ./file.nix { inherit lib kinds; } (entry: entry.object) label;

  withPriorities = import ./priorities.nix { inherit lib merge; };
  # A function's `mkDefault` is meant for the modules, so it beats what was imported.
  changes = merge.changes 1400;
  locate =
    object:
    builtins.filter builtins.isString [
      (object.kind or null)
      (object.metadata.name or null)
    ];

  # An entry is an object with the steps that made it, for ./priorities.nix.
  entries = lib.pipe unchanged (map overEach overrides ++ map overList transformers);
  unchanged = map (object: {
    inherit object;
    steps = [ ];
  }) result.objects;
  objects = map (entry: entry.object) entries;

  overEach =
    override:
    map (
      { object, steps }:
      let
        after = override object;
      in
      {
        object = changes.changed (locate object) label object after;
        steps = [
          {
            inherit after;
            before = object;
          }
        ]
        ++ steps;
      }
    );

  overList =
    transformer: earlier:
    let
      given = map (entry: entry.object) earlier;
      made = builtins.addErrorContext "while running a transformer of an import" (transformer given);
      keyOf = object: builtins.unsafeDiscardStringContext (toString (locate object));
      namesakes = builtins.groupBy (entry: keyOf entry.object) earlier;
      stepsOf =
        object:
        (lib.findFirst (entry: entry.object == object) { steps = [ ]; } namesakes.${keyOf object} or [ ])
        .steps;
    in
    if builtins.isList made then
      map (each: {
        object = each.value;
        steps = [ { inherit (each) before after; } ] ++ stepsOf each.before;
      }) (changes.each locate label given made)
    else
      throw "A function of the `transformers` of ${label} must return a list. A function of one object belongs in `overrides`.";

  stored = file entries;
  # The merge skips an object that still equals its original: that holds no marker.
  originals =
    if overrides == [ ] && transformers == [ ] then
      stored
    else
      file (builtins.filter (entry: entry.object ? metadata.name) unchanged);

  defaults = { inherit deploymentUnit release substitute; };
  mark =
    namespace: key: name: entry:
    let
      object = withPriorities entry.steps entry.object;
      original = builtins.tryEval (originals.${namespace}.${key}.${name}.object or null);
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
  marked = mapAttrs (namespace: mapAttrs (key: mapAttrs (mark namespace key))) stored;

  # An ordinary definition, so that releases can share a Namespace.
  added.none.Namespace.${namespace} = lib.optionalAttrs (deploymentUnit != null) {
    ekn.deploymentUnit = lib.mkDefault deploymentUnit;
  };
  addsNamespace = namespace != null && !stored ? none.Namespace.${namespace};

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
    importReports = [
      {
        inherit deploymentUnit label release;
        inherit (result) warnings;
        generated = result.generated or [ ];
        unstable = result.unstable or [ ];
        missingApis = result.missingApis or [ ];
      }
    ];
  };
}
