# The GitOps engine: which one it is, which units it syncs, and in what order.
{
  config,
  lib,
  specialArgs,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (config.deployment) engine;
  inherit (config.internal) dependencies postBuild;
  internalOption = import ../types/internalOption.nix lib;

  units = lib.filterAttrs (_: unit: unit.class == "kubernetes") config.deployment.units;
  synced = builtins.filter (name: units.${name}.engine.enable) (builtins.attrNames units);
  isSynced = name: name != engine.unit && units.${name}.engine.enable;

  # The root unit is there before any other, and may itself be waiting for them.
  awaited = builtins.mapAttrs (
    name: unit:
    builtins.seq (builtins.length dependencies.${name}) (
      lib.unique (
        builtins.concatMap (each: if isSynced each then [ each ] else awaited.${each}) unit.dependencies
      )
    )
  ) units;

  # Argo CD waits for each wave but the last, and an Application cannot wait for itself.
  waves = builtins.mapAttrs (
    name: direct:
    builtins.foldl' (wave: each: lib.max wave (waves.${each} + 1)) 0 (
      if name == engine.unit then builtins.filter isSynced (builtins.attrNames units) else direct
    )
  ) awaited;

  specOption =
    description:
    mkOption {
      inherit description;
      # The definitions stay apart, so that their markers act on the object.
      type = lib.mkOptionType {
        name = "spec";
        description = "attribute set";
        check = builtins.isAttrs;
        merge =
          _: defs:
          lib.mkMerge (
            map (def: {
              _type = "definition";
              inherit (def) file value;
            }) defs
          );
      };
      default = { };
    };

  unitModule =
    unit@{ name, ... }:
    {
      options.engine = {
        enable = mkOption {
          type = types.bool;
          default = !unit.config.handApplied && name != engine.unit;
          defaultText = lib.literalMD "`true`, unless it has `modules` or is `deployment.engine.unit`";
          description = "Whether the engine syncs the unit, so that ekn writes its Application or Kustomization.";
        };

        spec = specOption "Fields for the `spec` of the unit's Application or Kustomization. They win over `deployment.engine.spec`.";
      };
    };

  leftToFlux = lib.filterAttrs (_: each: each.enable && each.by == "flux") (
    {
      postBuild = postBuild.instance;
    }
    // lib.mapAttrs' (
      name: lib.nameValuePair "deployment.units.${lib.strings.escapeNixIdentifier name}.postBuild"
    ) (builtins.intersectAttrs units postBuild.units)
  );
  lenient = lib.filterAttrs (_: each: !each.strict) leftToFlux;
  listed = set: lib.concatMapStringsSep ", " (name: "`${name}`") (builtins.attrNames set);

  isSet = spec: builtins.any (def: def.value != { }) spec.contents;
  idleSpecs =
    lib.optionalAttrs (engine.unit == null && isSet engine.spec) { "deployment.engine.spec" = null; }
    //
      lib.mapAttrs'
        (name: lib.nameValuePair "deployment.units.${lib.strings.escapeNixIdentifier name}.engine.spec")
        (
          lib.filterAttrs (
            _: unit: (engine.unit == null || !unit.engine.enable) && isSet unit.engine.spec
          ) units
        );

  isNested = specialArgs ? parent;
in
{
  options = {
    deployment.engine = {
      kind = mkOption {
        type = types.nullOr (
          types.enum [
            "argocd"
            "flux"
          ]
        );
        default = null;
        description = "The engine that syncs the deploy branch. ekn then writes the order of the objects, and the marks against pruning, in the form that this engine reads.";
      };

      unit = mkOption {
        type = types.nullOr types.str;
        default = null;
        example = "root";
        description = "The unit into which ekn writes an Application or Kustomization for each unit that the engine syncs. It need not be declared, and its `path` defaults to its name.";
      };

      repoURL = mkOption {
        type = types.nullOr types.str;
        default = null;
        example = "https://git.example.org/platform/cluster.git";
        description = "The repository, as the engine reaches it. Argo CD needs it. For Flux it adds a GitRepository; without it, the one named `flux-system` is the source.";
      };

      namespace = mkOption {
        type = types.str;
        default = if engine.kind == "argocd" then "argocd" else "flux-system";
        defaultText = lib.literalMD ''`"argocd"` for Argo CD, else `"flux-system"`'';
        description = "The namespace of the Applications or Kustomizations.";
      };

      spec = specOption "Fields for the `spec` of every Application or Kustomization that ekn writes.";

      managers = mkOption {
        type = types.listOf types.str;
        default = [
          "argocd-controller"
          "kustomize-controller"
        ];
        description = "The field managers of the GitOps engine. Pruning deletes only what one of these, or ekn, has applied.";
      };
    };

    deployment.units = mkOption { type = types.attrsOf (types.submodule unitModule); };

    internal.engine = internalOption "The units that are `synced`; and for each unit, the synced units that it has `awaited`, and its Application's place in the `waves`.";
  };

  config = {
    internal.engine = { inherit awaited synced waves; };

    assertions = [
      {
        assertion = engine.kind != "argocd" || leftToFlux == { };
        message = "${listed leftToFlux}: `by = \"flux\"` leaves the variables to Flux, but the engine is Argo CD, which would apply the expressions as they are. Set `by = \"ekn\"`.";
      }
    ];

    warnings = lib.optionals (!isNested) (
      lib.optional (lenient != { })
        "${listed lenient}: `strict = false` does not reach Flux. Its controller fails on an unset variable, unless its feature gate StrictPostBuildSubstitutions is off. Give such variables a default, as in `\${name:=}`."
      ++
        lib.optional (engine.kind == "argocd" && config.deployment.sops == "flux")
          "`deployment.sops = \"flux\"` lists encrypted files as resources, which Argo CD applies without decrypting them. Remove it, unless a plugin of yours decrypts them."
      ++
        lib.optional (idleSpecs != { })
          "${listed idleSpecs}: no effect without `deployment.engine.unit`, or on a unit whose `engine.enable` is false."
    );
  };
}
