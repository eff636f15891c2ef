# From the defined objects to the final ones: functions, hooks, CRDs, checks and clean-up.
{
  config,
  ekn,
  lib,
  options,
  ...
}:
let
  inherit (lib) mkOption types;
  internalOption = import ../types/internalOption.nix lib;
  inherit (ekn.internal)
    eagerMerge
    imports
    kinds
    merge
    ;
  inherit (config.internal) objects routeByNamespace settleHooks;
  inherit (config.ekn) manifestHash;
  cfg = config.kubernetes;
  hasChecks = cfg.objectChecks != [ ];

  functions =
    description:
    mkOption {
      inherit description;
      type = types.listOf (import ../types/function.nix lib);
      default = [ ];
    };

  runFunctions =
    merge:
    import ../../nix/objects/functions.nix { inherit lib merge objects; } {
      inherit (cfg) generators transformers filters;
    };

  whole = import ../../nix/objects/whole.nix { inherit lib objects; } "kubernetes.crds";
  crds = builtins.concatMap (
    def:
    builtins.concatMap (
      value:
      map (each: whole def.file each.value) (
        merge.settle options.kubernetes.crds.loc [ (def // { inherit value; }) ]
      )
    ) def.value
  ) options.kubernetes.crds.definitionsWithLocations;

  entriesOf =
    merge: tree:
    import ../../nix/objects/unique.nix { inherit lib kinds objects; } (
      settleHooks (routeByNamespace (runFunctions merge (objects.flatten tree))) ++ routeByNamespace crds
    );
  entries = entriesOf merge config.internal.tree;

  verdictOf =
    entry: check:
    let
      verdict = check entry.object;
    in
    if
      builtins.isAttrs verdict
      &&
        removeAttrs verdict [
          "errors"
          "warnings"
        ] == { }
      && builtins.all builtins.isList (builtins.attrValues verdict)
    then
      verdict
    else
      throw "A function of `kubernetes.objectChecks` must return `{ errors = [ … ]; warnings = [ … ]; }`, either of which may be left out. One did not for ${objects.describe entry}.";

  findings =
    kind: entry:
    builtins.concatMap (
      check: map (text: "${objects.describe entry}: ${text}") ((verdictOf entry check).${kind} or [ ])
    ) cfg.objectChecks;

  # Each object is checked when it is read; the first to fail reports for all.
  checked =
    entry:
    if findings "errors" entry == [ ] then
      entry.object
    else
      throw "Failed `kubernetes.objectChecks`:\n${
        lib.concatMapStringsSep "\n" (text: "- ${text}") (builtins.concatMap (findings "errors") entries)
      }";

  after = import ../../nix/objects/after.nix lib;

  finish =
    entry:
    let
      inherit (entry) object;
      bare = objects.bare (if hasChecks then checked entry else object);
      gated = if object.ekn.after == [ ] then bare else after.annotate object.ekn.after bare;
      whole = if entry ? context then imports.withContext entry.context gated else gated;
    in
    {
      inherit (entry) files;
      loc = entry.loc or null;
      inherit (object) ekn;
      unchecked = object;
      object = if manifestHash then lib.stampManifestHash whole else whole;
    };

  # One value for each object, so that it warns once, and only if it is read or selected.
  withWarned = entry: finish entry // { warned = lib.showWarnings (findings "warnings" entry) true; };
  warnWhenRead = map (final: final // { object = builtins.seq final.warned final.object; });

  finished = map (if cfg.objectChecks == [ ] then finish else withWarned) entries;
in
{
  options.kubernetes = {
    generators = functions ''
      Functions from an object to one new object, or to `{ }` for none. The new object gets no
      defaults, and is not passed to the generators again. It inherits the first object's `ekn`.
    '';

    transformers = functions "Functions from an object to an object, run in order after the generators. They may change `ekn`.";

    filters = functions "Predicates, run after the transformers. An object stays only if it passes all of them.";

    objectChecks = functions "Functions from a final object to `{ errors ? [ ]; warnings ? [ ]; }`, each a list of messages.";

    crds = mkOption {
      type = types.listOf types.raw;
      default = [ ];
      description = "Whole objects that are added as they are: no defaults, merging, markers, functions or hooks.";
    };
  };

  options.internal.final = internalOption "The final objects, each as `{ object; files; loc; ekn; unchecked; }`.";

  options.internal.finalWhole = internalOption "As `final`, for the outputs that read every field.";

  options.internal.finalQuiet = internalOption "As `finalWhole`, without showing any warning.";

  config.internal = {
    final = config.internal.checked (
      builtins.seq config.internal.importsWarned (if hasChecks then warnWhenRead finished else finished)
    );
    finalWhole = builtins.seq config.internal.warned config.internal.finalQuiet;
    # What a filter drops must not be evaluated, and a check must not warn twice.
    finalQuiet = config.internal.asserted (
      objects.listFields.whole (
        if cfg.filters == [ ] && !hasChecks then
          map finish (entriesOf eagerMerge config.internal.eagerTree)
        else
          finished
      )
    );
  };
}
