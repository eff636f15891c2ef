# Which cluster a configuration is for, and the order in which it is applied.
{ lib, options, ... }:
let
  inherit (lib) mkOption types;

  builtInPriorities = lib.importJSON ../../src/bundle/resource-priority.json;
  isForced = options.ekn.resourcePriority.highestPrio < lib.modules.defaultOverridePriority;
in
{
  imports = [ ./caches.nix ];

  options.ekn = {
    environment = mkOption {
      type = import ../types/labelValue.nix lib;
      example = "production";
      description = ''
        The environment's name. ekn puts it in the label `ekn.dev/environment` of what it applies,
        and prunes only objects with that label. So give each configuration on a cluster a name of
        its own. Only the commands that work on a cluster need it.
      '';
    };

    clusterUid = mkOption {
      type = types.nullOr (
        types.strMatching "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
        // {
          description = "lowercase UUID";
        }
      );
      default = null;
      description = ''
        The uid of the cluster's `kube-system` Namespace. The cluster commands refuse any other
        cluster, and print the line to paste while this is unset.
      '';
    };

    stateNamespace = mkOption {
      type = types.strMatching "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?" // {
        description = "name of a namespace";
      };
      default = "default";
      example = "shop";
      description = ''
        The namespace that holds each environment's lock, a Lease, and its history,
        a ConfigMap. Everyone who deploys the environment must use the same one.
      '';
    };

    resourcePriority = mkOption {
      type = types.attrsOf types.int;
      default = { };
      # As a definition, the table would beat a whole set that has `mkDefault` around it.
      apply = given: lib.optionalAttrs (!isForced) builtInPriorities // given;
      defaultText = lib.literalMD "Helm's install order, from 10 to 350; APIService and webhooks from 1010";
      example.Certificate = 500;
      description = ''
        Each Kind's priority. Kinds with one priority form a barrier, and the lowest is applied
        first. An unlisted Kind has 1000. If you set one Kind, the others keep their defaults.
      '';
    };

    manifestHash = mkOption {
      type = types.bool;
      default = false;
      description = "Whether each object gets an `ekn.dev/manifest-hash` annotation. Encrypted and seeded objects never do.";
    };
  };

}
