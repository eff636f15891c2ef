# The objects as modules define them: one option with one lazy merge, and its two other names.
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
  cfg = config.kubernetes;

  type = import ../../nix/objects/type.nix lib;

  objectsWith =
    merge:
    import ../../nix/objects {
      inherit lib merge;
      inherit (config.internal) apiVersionOf importedByName;
      coerce = cfg.coerceLabelsAndAnnotations;
      oldSettings = import ../compat/objectSettings.nix;
      foreignForm = import ../compat/kubenix.nix lib ekn.internal.kinds;
    };
  objects = objectsWith ekn.internal.merge;

  treeOf =
    { tree, ... }:
    tree options.kubernetes.objects.loc options.kubernetes.objects.definitionsWithLocations;

  # Unlike `mkAliasOptionModule`, this keeps each definition's file.
  forward =
    option: place:
    map (def: {
      _type = "definition";
      inherit (def) file;
      value = place (
        if option.highestPrio == lib.modules.defaultOverridePriority then
          def.value
        else
          lib.mkOverride option.highestPrio def.value
      );
    }) option.definitionsWithLocations;
in
{
  options.kubernetes = {
    objects = mkOption {
      inherit type;
      apply = _: objects.objectsOf config.internal.tree;
      example.shop.ConfigMap.settings.data.currency = "EUR";
      description = ''
        The objects, as `<namespace>.<Kind>.<name>`. Those keys give `metadata.namespace`, `kind`
        and `metadata.name`, and `apiMappings` gives `apiVersion`. Under the namespace `none` no
        namespace is set. A Kind key may be `"Kind.group"`.

        An object's `ekn` attribute is not rendered. It takes `deploymentUnit` (the unit that the
        object is routed to), `after` (objects that must be ready before it is sent), `release` (the
        release whose hooks it waits for), `wait` (`false` exempts it from `--wait`), `novalidate`
        (`true` exempts it from validation), `substitute` (`false` exempts it from `postBuild`) and
        `decrypt` (`false` delivers it encrypted).
      '';
    };

    resources = mkOption {
      inherit type;
      apply = _: cfg.objects;
      description = "Another name for `kubernetes.objects`.";
    };

    namespace = mkOption {
      inherit type;
      apply = _: cfg.objects.${cfg.defaultNamespace} or { };
      example.ConfigMap.settings.data.currency = "EUR";
      description = "The objects of `kubernetes.defaultNamespace`, as `<Kind>.<name>`.";
    };

    defaultNamespace = mkOption {
      type = types.str;
      default = "default";
      description = "The namespace that `kubernetes.namespace` stands for.";
    };

    coerceLabelsAndAnnotations = mkOption {
      type = types.bool;
      default = true;
      description = "Whether a Boolean or an integer in top-level labels and annotations becomes a string. If not, it is an error.";
    };
  };

  options.internal = {
    objects = internalOption "The functions of nix/objects, for this configuration.";

    tree = internalOption "`kubernetes.objects`, with each object beside the files that define it.";

    eagerTree = internalOption "As `tree`, and quicker to read whole.";
  };

  config = {
    kubernetes.objects = lib.mkMerge (
      forward options.kubernetes.resources lib.id
      ++ forward options.kubernetes.namespace (value: {
        ${cfg.defaultNamespace} = value;
      })
    );

    internal = {
      inherit objects;
      tree = treeOf objects;
      eagerTree = treeOf (objectsWith ekn.internal.eagerMerge);
    };
  };
}
