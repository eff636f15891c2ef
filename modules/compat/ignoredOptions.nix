# easykubenix's options that no longer matter. Each can be set, with a warning, and read.
{
  ekn,
  lib,
  options,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) kinds;

  ignored =
    option:
    mkOption (
      option
      // {
        visible = false;
        description = "Has no effect. It is accepted because easykubenix configurations set it.";
      }
    );

  # The default is a definition too.
  warn =
    option: text:
    let
      files = lib.unique (lib.subtractLists option.declarations option.files);
      shown = lib.take 3 files ++ lib.optional (builtins.length files > 3) "…";
    in
    lib.optional (
      files != [ ]
    ) "`${lib.showOption option.loc}` ${text} (${lib.concatStringsSep ", " shown})";

  scopes = builtins.listToAttrs (
    map (each: lib.nameValuePair each.kind each.namespaced) (lib.importJSON kinds.tableFile).resources
  );
in
{
  options = {
    ekn.discriminator = ignored {
      type = types.str;
      default = "easykubenix";
    };

    kubernetes.namespacedMappings = ignored {
      type = types.lazyAttrsOf types.bool;
      default = { };
      apply = given: scopes // given;
    };
  };

  config.warnings =
    warn options.kubernetes.namespacedMappings "has no effect: an object has no namespace if it is stored under `none`. Remove it."
    ++ warn options.ekn.discriminator ''
      no longer decides what is pruned: `ekn kubeapply --prune` deletes only what is labelled with `ekn.environment`. Set that instead.
      An object gets the label when it is next applied, so delete by hand what you have removed before then.'';
}
