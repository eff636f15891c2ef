# Which apiVersion an object gets when it names none, and which Kubernetes the configuration is for.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (ekn.internal) kinds merge programs;
  internalOption = import ../types/internalOption.nix lib;
  cfg = config.kubernetes;

  fromFile =
    if cfg.apiMappingFile == kinds.tableFile then
      kinds.builtIn
    else
      kinds.mappingsOf (kinds.readTable cfg.apiMappingFile);

  # Read only for a Kind that has no mapping, so it costs nothing otherwise.
  fromOwnCrds =
    let
      crds = builtins.concatMap (
        inNamespace: builtins.attrValues (inNamespace.CustomResourceDefinition or { })
      ) (builtins.attrValues cfg.objects);
    in
    lib.zipAttrs (map (each: kinds.mappingsOf [ each ]) (kinds.declaredBy (cfg.crds ++ crds)));

  unmapped =
    key: loc: files:
    let
      parts = lib.splitString "." key;
      plain = cfg.apiMappings.${builtins.head parts} or "";
      declared = fromOwnCrds.${key} or [ ];
      place = "`${merge.showLocation loc}` (${lib.concatStringsSep ", " files})";
    in
    if
      builtins.length parts > 1 && kinds.qualify (builtins.head parts) (kinds.groupOf plain) == key
    then
      plain
    else if builtins.length declared == 1 then
      builtins.head declared
    else if declared != [ ] then
      throw ''
        ${place} could be of ${lib.concatStringsSep " or " declared}.
        Name the group in the Kind key: "${kinds.qualify key (kinds.groupOf (builtins.head declared))}".''
    else if cfg.apiMappings ? ${lib.last loc} then
      throw ''
        ${place} has a level too many: `${lib.last loc}` stands where the object's name should.
        Write `kubernetes.objects.${key}.${lib.last loc}.<name>`, or `kubernetes.namespace.${lib.last loc}.<name>` for the default namespace.''
    else
      throw ''
        ${place} has no `apiVersion`, and the Kind `${key}` is unknown.${merge.suggest key (builtins.attrNames cfg.apiMappings)}
        Give the object an `apiVersion`, or set `kubernetes.apiMappings.${lib.strings.escapeNixIdentifier key} = "<group>/<version>";`.'';

  oneVersion =
    loc: defs:
    let
      inherit (builtins.head defs) value;
    in
    if builtins.isString value && builtins.all (def: def.value == value) defs then
      value
    else
      merge.refuse loc defs "must be one apiVersion."
        "Name the group in the object's Kind key (\"Kind.group\"), or choose here with `lib.mkForce`.";
in
{
  options.kubernetes = {
    apiMappings = mkOption {
      type = lib.mkOptionType {
        name = "apiMappings";
        description = "attribute set of string";
        check = builtins.isAttrs;
        merge =
          loc: defs:
          builtins.mapAttrs (key: oneVersion (loc ++ [ key ])) (merge.members loc (merge.settle loc defs));
      };
      defaultText = lib.literalMD "the kinds of `apiMappingFile` and of imported CRDs";
      example.Certificate = "cert-manager.io/v1";
      description = ''
        The `apiVersion` of each Kind, or `"Kind.group"`. To change an entry that comes from
        `apiMappingFile`, use `mkForce`. A Kind that is missing here is looked up in the
        configuration's own CRDs.
      '';
    };

    apiMappingFile = mkOption {
      type = types.path;
      default = kinds.tableFile;
      defaultText = lib.literalMD "the built-in kinds of Kubernetes 1.34";
      description = "The output of `kubectl api-resources --output=json`.";
    };

    package = mkOption {
      type = types.package;
      default = programs.kubernetes;
      defaultText = lib.literalExpression "pkgs.kubernetes";
      description = "Supplies kube-apiserver for validation, and the version that charts are rendered for.";
    };
  };

  options.internal.apiVersionOf = internalOption "From a Kind key, and an object's location and files, to its `apiVersion`.";

  config = {
    kubernetes.apiMappings = fromFile;
    internal.apiVersionOf =
      key: loc: files:
      cfg.apiMappings.${key} or (unmapped key loc files);
  };
}
