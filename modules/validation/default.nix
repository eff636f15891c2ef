# The throwaway API server's settings, and the validation as a script and as a check.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) programs;
  cfg = config.validation;

  # nixpkgs builds Kubernetes for Linux only, and its own refusal is a page that suggests nothing of use.
  server =
    let
      inherit (config.kubernetes) package;
    in
    if lib.meta.availableOn (lib.systems.elaborate programs.system) package then
      package
    else
      throw ''
        Validation needs kube-apiserver, and `kubernetes.package` has none for ${programs.system}.
        Set that option to a package that has one, or deploy without validating: `ekn deploy --no-verify`.'';

  # The bundle names no servers, so that it does not depend on them; they are found on PATH.
  validate = ''
    export PATH=${
      lib.makeBinPath [
        cfg.etcdPackage
        server
      ]
    }''${PATH:+:$PATH}
    exec ${programs.ekn}/bin/ekn validate --bundle ${config.internal.validationBundle} "$@"
  '';

  from = lib.optionalString (cfg.from != null) "--from ${lib.escapeShellArg "${cfg.from}"}";
in
{
  options.validation = {
    allowRecreate = mkOption {
      type = types.bool;
      default = false;
      description = ''
        Whether an upgrade is rehearsed as `ekn kubeapply --allow-recreate`. An object that this
        would recreate is then listed, and not rejected.
      '';
    };

    apiServerFlags = mkOption {
      type = types.listOf types.str;
      default = [ ];
      example = [ "--service-node-port-range=80-32767" ];
      description = ''
        Flags of your cluster's kube-apiserver that decide which objects it takes, such as
        `--feature-gates` and `--runtime-config`. Validation starts its own with them.
      '';
    };

    debug = mkOption {
      type = types.bool;
      default = false;
      description = "Whether validation shows the servers' output and keeps their folder.";
    };

    etcdPackage = mkOption {
      type = types.package;
      default = programs.etcd;
      defaultText = lib.literalExpression "pkgs.etcd";
      description = "Supplies etcd for validation. `kubernetes.package` supplies kube-apiserver.";
    };

    from = mkOption {
      type = types.nullOr types.path;
      default = null;
      example = lib.literalExpression "inputs.deployed";
      description = ''
        What is deployed now: a checkout of the deploy branch, a bundle, or manifests.
        `validationCheck` then rehearses the upgrade from it.
      '';
    };

    serviceSubnet = mkOption {
      type = types.strMatching "[0-9a-fA-F:.]+/[0-9]+(,[0-9a-fA-F:.]+/[0-9]+)?";
      default = "10.96.0.0/12,fd00:10:96::/112";
      example = "10.43.0.0/16";
      description = ''
        The range of the cluster's Service addresses, or one of each IP family with a comma between
        them. A Service's `clusterIP` and `ipFamilies` are checked against it.
      '';
    };

    skipUnknownKinds = mkOption {
      type = types.bool;
      default = false;
      description = "Whether a custom resource whose CRD is missing is listed as not checked, instead of rejected.";
    };

    warningsAsErrors = mkOption {
      type = types.bool;
      default = false;
      description = "Whether a warning, such as one about a broken reference, fails the validation.";
    };

    script = mkOption {
      type = types.package;
      readOnly = true;
      description = "Holds `bin/kubeval`, which runs `ekn validate` with its arguments on this configuration.";
    };

    check = mkOption {
      type = types.package;
      readOnly = true;
      description = "A sandboxed derivation that builds if `ekn validate --all` passes.";
    };
  };

  options.internal.validation = mkOption {
    type = types.raw;
    internal = true;
    description = "The bundle's `settings.validation`.";
  };

  config = {
    validation.script = programs.writeShellScriptBin "kubeval" validate;

    validation.check =
      programs.runCommand "ekn-validation"
        {
          __darwinAllowLocalNetworking = true;
          allowSubstitutes = programs.shareBuilds;
        }
        ''
          ${cfg.script}/bin/kubeval --all ${from} > $out
        '';

    internal.validation = {
      inherit (cfg)
        allowRecreate
        apiServerFlags
        debug
        serviceSubnet
        skipUnknownKinds
        warningsAsErrors
        ;
      programs = {
        etcd = lib.getExe' cfg.etcdPackage "etcd";
        kubeApiserver = lib.getExe' server "kube-apiserver";
      };
    };
  };
}
