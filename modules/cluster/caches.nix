# The binary caches that serve the store paths which manifests name, and a command before an apply.
{ config, lib, ... }:
let
  inherit (lib) mkOption types;
  cfg = config.ekn;

  stores = types.nullOr (types.either types.nonEmptyStr (types.listOf types.nonEmptyStr));
  asList = given: if given == null then [ ] else lib.toList given;
in
{
  options.ekn = {
    cacheTo = mkOption {
      type = stores;
      default = null;
      example = "ssh-ng://nix@cache.example.org";
      description = "The stores to which `deploy` and `kubeapply` push the closure of each store path that a manifest names, in order.";
    };

    assertCached = mkOption {
      type = stores;
      default = asList cfg.cacheTo;
      defaultText = lib.literalMD "the stores of `ekn.cacheTo`";
      example = [ "https://cache.example.org" ];
      description = "Nothing is committed or applied unless these stores together serve the closure of each store path that a manifest names. `[ ]` turns the check off.";
    };

    cacheTimeoutSec = mkOption {
      type = types.nullOr types.ints.positive;
      default = 600;
      description = "How many seconds one push, or one query of a store, may take. `null` is no limit.";
    };

    cacheAcceptNewHostKeys = mkOption {
      type = types.bool;
      default = true;
      description = "Whether SSH accepts the key of a store that it has not met before, unless `NIX_SSHOPTS` sets `StrictHostKeyChecking`.";
    };

    preApplyCommand = mkOption {
      type = types.nullOr types.path;
      default = null;
      example = lib.literalExpression ''pkgs.writeShellScript "push-images" "…"'';
      description = "A program that `kubeapply` runs first, with a JSON file of the objects as its argument. If it fails, nothing is applied.";
    };
  };

  options.internal.cache = import ../types/internalOption.nix lib "The bundle's `settings.cache`.";

  config.internal.cache = {
    inherit (cfg) cacheAcceptNewHostKeys cacheTimeoutSec;
    cacheTo = asList cfg.cacheTo;
    assertCached = asList cfg.assertCached;
  };
}
