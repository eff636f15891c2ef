# The deploy branch.
{ lib, ... }:
let
  inherit (lib) mkOption types;
in
{
  options.deployment = {
    deployBranch = mkOption {
      type = types.str;
      example = "deploy/production";
      description = "The git branch that holds the rendered manifests. Only the git commands need it.";
    };

    sourceBranch = mkOption {
      type = types.nullOr types.str;
      default = null;
      description = "A branch for source snapshots. With each deploy, ekn commits your working directory to it, uncommitted changes included.";
    };

    path = mkOption {
      type = types.str;
      default = "./";
      description = "The folder on the branch for objects that are routed to no unit.";
    };

    fieldManager = mkOption {
      type = types.str;
      default = "ekn";
      description = "The field manager for objects of no unit, and the default for units.";
    };

    sops = mkOption {
      type = types.nullOr (
        types.enum [
          "ksops"
          "flux"
        ]
      );
      default = null;
      description = ''
        How a kustomization lists encrypted files: through a ksops generator, or in `resources` for
        Flux to decrypt. `null` is `"flux"` where `deployment.engine.kind` or `postBuild.by` is `"flux"`,
        and `"ksops"` elsewhere.
      '';
    };
  };
}
