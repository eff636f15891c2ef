# What the real cluster already has, and validation must therefore supply.
{
  config,
  ekn,
  lib,
  options,
  ...
}:
let
  inherit (config.internal) objects;
  internalOption = import ../types/internalOption.nix lib;
  option = options.validation.prerequisites;

  isFile = lib.types.path.check;
  defs = builtins.partition (
    def: builtins.isList def.value || lib.isStringLike def.value
  ) option.definitionsWithLocations;
  whole = import ../../nix/objects/whole.nix { inherit lib objects; } "validation.prerequisites";
  read =
    src:
    let
      inherit (ekn.internal.imports.yaml { inherit src; }) result;
    in
    lib.showWarnings result.warnings (map (whole src) result.objects);
  listed =
    file: each:
    if isFile each then
      read each
    else if builtins.isString each then
      throw "`validation.prerequisites` has the string \"${each}\" (${file}).\nWrite a file as a path, without quotes."
    else
      [ (whole file each) ];
  entries =
    objects.flatten (objects.tree option.loc defs.wrong)
    ++ builtins.concatMap (def: builtins.concatMap (listed def.file) (lib.toList def.value)) defs.right;
in
{
  options.validation.prerequisites = lib.mkOption {
    type = import ../../nix/objects/type.nix lib;
    apply = _: map (entry: entry.object) config.internal.prerequisites;
    example.none.Namespace.monitoring = { };
    description = ''
      Objects that the real cluster already has, such as Namespaces and CRDs. Validation creates them
      first; nothing else reads them. Give them as `<namespace>.<Kind>.<name>`, or as a list of
      whole objects and YAML files.
    '';
  };

  options.internal.prerequisites = internalOption "The bundle's entries for `validation.prerequisites`.";

  config.internal.prerequisites = map (entry: {
    inherit (entry) files;
    object = objects.bare entry.object;
  }) entries;
}
