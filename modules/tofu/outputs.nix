# What is built from a unit: its two files, its provider mirror, and a `tofu` that uses the mirror.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) programs step;
  inherit (config.internal) providers;
  cfg = config.tofu;

  files = {
    config = cfg.generated;
    providers = cfg.resolvedProviders;
  };

  tofu = "${lib.getBin cfg.package}/bin/${cfg.package.meta.mainProgram or "tofu"}";

  # A few of nixpkgs' providers run other programs, as libvirt does mkisofs.
  path = map (input: "${lib.getBin input}/bin") (
    builtins.concatMap (provider: provider.package.propagatedBuildInputs or [ ]) providers
  );

  built =
    description:
    mkOption {
      inherit description;
      type = types.package;
      readOnly = true;
    };
in
{
  options.tofu = {
    package = mkOption {
      type = types.package;
      default = programs.opentofu;
      defaultText = lib.literalExpression "pkgs.opentofu";
      description = "The OpenTofu that `ekn tofu` runs.";
    };

    configFile = built "A folder with config.tf.json and providers.json, as `ekn commit` writes them.";
    mirror = built "The selected providers as a filesystem mirror, with a `tofurc` for `TF_CLI_CONFIG_FILE`.";
    wrappedPackage = built "A `tofu` whose `init` takes providers from `tofu.mirror` alone.";

    bundled = mkOption {
      type = types.raw;
      internal = true;
      description = "The unit's part of the bundle: `files` to commit, and what it takes to `run` them.";
    };
  };

  config.tofu = {
    configFile = step {
      name = "tofu-config";
      args = [
        "tree"
        "passAsFile:bundle"
      ];
      texts.bundle = builtins.toJSON {
        formatVersion = 1;
        settings.units.tofu = {
          class = "tf";
          path = "./";
          tofu = { inherit files; };
        };
      };
    };

    mirror = import ../../nix/steps/tofuMirror.nix programs {
      name = "tofu-mirror";
      providers = map (provider: { inherit (provider) package source version; }) providers;
    };

    wrappedPackage = programs.writeShellScriptBin "tofu" ''
      export TF_CLI_ARGS_init="-plugin-dir=${cfg.mirror}/libexec/terraform-providers ''${TF_CLI_ARGS_init-}"
      export PATH="${lib.concatMapStrings (folder: "${folder}:") path}$PATH"
      exec ${tofu} "$@"
    '';

    bundled = {
      inherit files;
      run = {
        inherit path tofu;
        mirror = "${cfg.mirror}";
      };
    };
  };
}
