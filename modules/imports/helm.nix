# Helm releases, rendered by `helm template` in a derivation each.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) imports merge programs;

  flag =
    default: description:
    mkOption {
      inherit default description;
      type = types.bool;
    };

  release =
    { name, options, ... }:
    {
      imports = [ (import ./shared.nix { substitute = false; }) ];

      options = {
        chart = mkOption {
          type = types.path // {
            description = "path or package (for a chart in a repository, `ekn pin chart` prints one)";
          };
          description = "The chart: a folder, an archive, or the result of `pkgs.fetchHelm`.";
        };

        name = mkOption {
          type = types.str;
          default = name;
          defaultText = lib.literalMD "the attribute's name";
          description = "The release's name.";
        };

        valuesFiles = mkOption {
          type = types.listOf types.path;
          default = [ ];
          example = lib.literalExpression "[ ./values.yaml ./production.yaml ]";
          description = "Files of values, layered as `helm -f` layers them: a later one wins, and a list is replaced whole. `values` is the last layer.";
        };

        values = mkOption {
          type = merge.type;
          default = { };
          description = "The chart's values. `null` removes one of the chart's defaults. They may mention packages, which are not built for the render.";
        };

        kubeVersion = mkOption {
          type = types.nullOr types.str;
          default = config.kubernetes.package.version;
          defaultText = lib.literalExpression "config.kubernetes.package.version";
          description = "The Kubernetes version that the chart sees. `null` leaves it to Helm.";
        };

        apiVersions = mkOption {
          type = types.listOf types.str;
          default = [ ];
          example = [ "monitoring.coreos.com/v1/ServiceMonitor" ];
          description = "APIs that the chart finds in `.Capabilities.APIVersions`, besides the built-in kinds and `helm.apiVersions`. `group/version/Kind` also passes `group/version`.";
        };

        includeCRDs = flag false "Whether the chart's `crds/` folder is included. A chart that has one warns until this is set, either way.";
        skipSchemaValidation = flag false "Whether the chart's `values.schema.json` is ignored, as it must be if it refers to a URL.";
        noHooks = flag false "Whether every hook is left out.";
        fillNamespace = flag true "Whether a namespaced object with no namespace gets the release's. If not, it is stored under `none`.";

        extraArgs = mkOption {
          type = types.listOf types.str;
          default = [ ];
          example = [ "--set=memory.bytes=10000000" ];
          description = "More arguments for `helm template`.";
        };

        includeCRDsIsSet = mkOption {
          type = types.bool;
          default = options.includeCRDs.highestPrio < (lib.mkOptionDefault null).priority;
          internal = true;
          description = "Whether a module defines `includeCRDs`.";
        };

        onUnstable = mkOption {
          type = types.enum [
            "warn"
            "error"
            "ignore"
          ];
          default = "warn";
          description = "What to do when a second render differs from the first, as with a random password. Unless it is `\"error\"`, ekn keeps the generated values that the cluster or the deploy branch already has.";
        };
      };
    };

  render =
    keptAs: release:
    imports.helm {
      inherit keptAs;
      inherit (release)
        chart
        extraArgs
        fillNamespace
        kubeVersion
        name
        namespace
        noHooks
        onUnstable
        skipSchemaValidation
        values
        valuesFiles
        ;
      apiVersions = config.helm.apiVersions ++ release.apiVersions;
      includeCRDs = if release.includeCRDsIsSet then release.includeCRDs else null;
      helm = config.helm.package;
    };
in
{
  options.helm = {
    package = mkOption {
      type = types.package;
      default = programs.helm;
      defaultText = lib.literalExpression "pkgs.kubernetes-helm";
      description = "Helm 3 or Helm 4.";
    };

    apiVersions = mkOption {
      type = types.listOf types.str;
      default = [ ];
      example = [ "monitoring.coreos.com/v1/ServiceMonitor" ];
      description = "APIs that every release finds in `.Capabilities.APIVersions`, as its own `apiVersions`.";
    };

    releases = mkOption {
      type = types.attrsOf (types.submodule release);
      default = { };
      description = ''
        Charts whose objects become definitions in `kubernetes.objects`, where `mkForce` overrides
        them. A release's options cannot read `kubernetes.objects` or anything rendered.
      '';
    };
  };

  config.internal.imports = lib.mapAttrsToList (
    release: options: render release options // { inherit release options; }
  ) config.helm.releases;
}
