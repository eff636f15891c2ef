# What each unit holds: routed objects and raw files, and those of its own instance.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) imports merge secretSources;
  inherit (config.deployment) units;
  inherit (config.internal.objects.settings) forBundle;
  internalOption = import ../types/internalOption.nix lib;

  names = builtins.attrNames units;
  stamps = builtins.mapAttrs (import ../../nix/units/stamp.nix lib) units;

  # Returns `unit` if something may be routed to it.
  route =
    what: unit:
    if !units ? ${unit} then
      throw ''
        ${what} is routed to the unit "${unit}", which is not declared.${merge.suggest unit names}
        Declare it with `deployment.units.${lib.strings.escapeNixIdentifier unit} = { };`${
          lib.optionalString (names != [ ]) ", or choose one of: ${lib.concatStringsSep ", " names}"
        }.''
    else if units.${unit}.class == "tf" then
      throw ''
        ${what} is routed to "${unit}", which is an OpenTofu unit.
        Route it to a unit of class "kubernetes".''
    else
      unit;

  unitOf =
    final:
    let
      what = config.internal.objects.describe final;
    in
    if final.ekn.deploymentUnit == null then
      null
    # An import is routed whole, and its user cannot move one object into a unit's `modules`.
    else if secretSources.isKeptOffTheBranch final.unchecked && !final.ekn ? release then
      throw ''
        ${what} is seeded, so the branch cannot hold it, but it is routed to the unit "${final.ekn.deploymentUnit}".
        Leave it unrouted, or define it in a unit's own `modules`.''
    else
      route what final.ekn.deploymentUnit;

  # The bundle's forms. What has its default is left out.
  entry =
    unit: final:
    {
      inherit (final) object files;
      ${if unit != null then "unit" else null} = unit;
      ${if unit != null && stamps.${unit}.varies then "stamp" else null} =
        stamps.${unit}.computed
          final.object;
    }
    // forBundle final.ekn;

  rawFile = unit: file: {
    inherit unit;
    name = toString file.path;
    text = builtins.readFile file.path;
    # Only a function of the object makes Nix parse the file.
    stamps = lib.optionals (unit != null && stamps.${unit}.varies) (
      map stamps.${unit}.computed (imports.yaml { src = file.path; }).result.objects
    );
  };

  rawUnitOf = file: lib.mapNullable (route (toString file.path)) file.deploymentUnit;

  nested = lib.filterAttrs (_: unit: unit.class == "kubernetes" && unit.handApplied) units;

  routed = builtins.groupBy unitOf (
    builtins.filter (final: final.ekn.deploymentUnit != null) config.internal.final
  );

  contentOf = name: unit: {
    target = { inherit (unit) path fieldManager; };
    dependencies = config.internal.dependencies.${name};
    objects = map (each: stamps.${name}.apply each.object) (
      routed.${name} or [ ] ++ unit.instance.config.internal.final or [ ]
    );
    rawFiles = map (file: file.path) (
      builtins.filter (file: rawUnitOf file == name) config.kubernetes.rawFiles
      ++ unit.instance.config.kubernetes.rawFiles or [ ]
    );
  };

  readOnly =
    typeDescription: description:
    mkOption {
      inherit description;
      type = types.raw // {
        description = typeDescription;
      };
      readOnly = true;
    };

in
{
  options = {
    kubernetes = {
      deploymentUnits = readOnly "attribute set" "Each Kubernetes unit that has content, as `{ target = { path; fieldManager; }; dependencies; objects; rawFiles; }`. The objects carry the unit's labels and annotations.";
    };

    deployment = {
      declaredUnits = readOnly "list of string" "The units' names.";
      handAppliedUnits = readOnly "list of string" "The units that only `--target` applies: those with `modules`, and OpenTofu units.";
      unitFieldManagers = readOnly "attribute set of string" "Each unit's field manager.";
      tofuUnits = readOnly "attribute set" "Each OpenTofu unit, as `{ name; target.path; dependencies; configFile; tofu; }`.";
    };

    internal = {
      entries = internalOption "The bundle's entries for `kubernetes.generated`.";
      entriesQuiet = internalOption "The same, without showing any warning.";
      rawFiles = internalOption "The bundle's entries for `kubernetes.rawFiles`.";
      nested = internalOption "The bundle's `objects` and `rawFiles` for each unit with its own instance.";
      stamps = internalOption "Each unit's nix/units/stamp.nix.";
    };
  };

  config = {
    kubernetes = {
      deploymentUnits = config.internal.checked (
        lib.filterAttrs (_: content: content.objects != [ ] || content.rawFiles != [ ]) (
          builtins.mapAttrs contentOf (lib.filterAttrs (_: unit: unit.class == "kubernetes") units)
        )
      );
    };

    deployment = {
      declaredUnits = names;
      handAppliedUnits = builtins.filter (name: units.${name}.handApplied) names;
      unitFieldManagers = builtins.mapAttrs (_: unit: unit.fieldManager) units;
      tofuUnits = builtins.mapAttrs (name: unit: {
        inherit name;
        inherit (unit.instance.config.tofu) configFile;
        target = { inherit (unit) path; };
        dependencies = config.internal.dependencies.${name};
        tofu = unit.instance.config.tofu.wrappedPackage;
        inherit ((import ../compat/absentValues.nix).tofuUnit) jsonSchema;
      }) (lib.filterAttrs (_: unit: unit.class == "tf") units);
    };

    internal = {
      inherit stamps;
      entries = builtins.seq config.internal.warned config.internal.entriesQuiet;
      entriesQuiet = map (final: entry (unitOf final) final) config.internal.finalQuiet;
      rawFiles = map (file: rawFile (rawUnitOf file) file) config.kubernetes.rawFiles;
      nested = builtins.mapAttrs (name: unit: {
        objects = builtins.addErrorContext "while rendering a unit's own modules" (
          map (entry name) unit.instance.config.internal.finalQuiet
        );
        rawFiles = map (rawFile name) unit.instance.config.kubernetes.rawFiles;
      }) nested;
    };
  };
}
