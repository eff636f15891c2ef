# Deployment units: named parts of a configuration, each with its folder on the branch.
{
  config,
  ekn,
  lib,
  options,
  specialArgs,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (config.deployment) units;
  internalOption = import ../types/internalOption.nix lib;

  unitLabel = "ekn.dev/deployment-unit";
  labelValue = import ../types/labelValue.nix lib;

  metadataOption =
    what:
    mkOption {
      type = types.attrsOf (types.either types.str (import ../types/function.nix lib));
      default = { };
      description = ''
        ${what} for each of the unit's objects, which win over the object's own. A value may be a
        function from the object to a string, or to `null` to leave the object as it is.
      '';
    };

  baseModules = name: unit: {
    kubernetes = [
      ../.
      (lib.modules.importApply ./nested.nix {
        inherit name unit;
        outer = options;
      })
    ];
    tf = [ ../tofu ];
  };

  instantiate =
    name: unit:
    lib.evalModules {
      inherit (unit) class;
      modules = (baseModules name unit).${unit.class} ++ unit.modules;
      specialArgs = specialArgs // {
        parent = config;
      };
    };

  unitModule =
    unit@{ name, ... }:
    {
      options = {
        class = mkOption {
          type = types.enum [
            "kubernetes"
            "tf"
          ];
          default = "kubernetes";
          description = "Whether the unit holds Kubernetes objects or OpenTofu configuration.";
        };

        path = mkOption {
          type = types.str;
          default = "./";
          description = "The unit's folder on the branch. A unit with `modules` needs one of its own.";
        };

        modules = mkOption {
          type = types.listOf types.deferredModule;
          default = [ ];
          description = ''
            The unit's own modules, which make it a hand-applied unit. They are evaluated separately,
            and get this configuration as the argument `parent`. Their objects belong to the unit,
            and are not in `kubernetes.generated`. Only `--target` applies them.
          '';
        };

        dependencies = mkOption {
          type = types.listOf types.str;
          default = [ ];
          description = "Units of the same class that `--target` applies first, and that an engine syncs first. They are not pruned with this one.";
        };

        fieldManager = mkOption {
          type = types.str;
          default = config.deployment.fieldManager;
          defaultText = lib.literalExpression "config.deployment.fieldManager";
          description = "The field manager that applies the unit's objects. It is never rendered.";
        };

        labels = metadataOption "Labels (`${unitLabel}` is the unit's name by default)";
        annotations = metadataOption "Annotations";

        handApplied = mkOption {
          type = types.bool;
          internal = true;
          description = "Whether the unit has an instance of its own, which a whole apply leaves alone.";
        };

        instance = internalOption "The evaluation of `modules`, or null for a Kubernetes unit that has none.";
      };

      config = {
        labels.${unitLabel} = lib.mkIf (unit.config.class == "kubernetes") (lib.mkDefault name);
        handApplied = unit.config.class == "tf" || unit.config.modules != [ ];
        instance = if unit.config.handApplied then instantiate name unit.config else null;
      };
    };

  dependenciesOf = import ../../nix/units/dependencies.nix {
    inherit lib;
    inherit (ekn.internal) merge;
  } units;

  staysInside = path: !lib.hasPrefix "/" path && !builtins.elem ".." (lib.splitString "/" path);

  assertionsOf =
    name: unit:
    let
      option = "deployment.units.${lib.strings.escapeNixIdentifier name}";
      label = unit.labels.${unitLabel} or null;
    in
    [
      {
        assertion = name != "" && name != "." && !lib.hasInfix ".." name && !lib.hasInfix "/" name;
        message = "`${option}`: a unit's name cannot be empty or hold `..` or `/`. Rename it.";
      }
      {
        assertion = staysInside unit.path;
        message = "`${option}.path` is \"${unit.path}\", which leaves the branch. Give a relative path without `..`.";
      }
      {
        assertion = unit.class == "kubernetes" || unit.namespaces == [ ];
        message = "`${option}` is an OpenTofu unit, so no object can join it. Remove its `namespaces`.";
      }
      {
        assertion = !builtins.isString label || labelValue.check label;
        message = "`${option}`: \"${label}\" becomes the label `${unitLabel}`, so it must be a ${labelValue.description}. Rename the unit, or set that label in its `labels`.";
      }
    ];
in
{
  imports = [
    ./engine.nix
    ./namespaces.nix
    ./root.nix
  ];

  options = {
    deployment.units = mkOption {
      type = types.attrsOf (types.submodule unitModule);
      default = { };
      description = "The units. To put an object in one, set its `ekn.deploymentUnit`, list its namespace in the unit's `namespaces`, or declare it in the unit's `modules`.";
    };

    internal.dependencies = internalOption "For each unit, all that it needs, deepest first.";
  };

  config = {
    internal.dependencies = builtins.mapAttrs (name: _: dependenciesOf name) units;
    # An error in the dependencies throws, whichever output is read.
    assertions = builtins.deepSeq config.internal.dependencies (
      builtins.concatLists (lib.mapAttrsToList assertionsOf units)
    );
  };
}
