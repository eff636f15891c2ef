# The top-level blocks of config.tf.json.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;

  keyed = {
    check = "Checks, as `<name>`.";
    data = "Data sources, as `<type>.<name>`.";
    ephemeral = "Ephemeral resources, as `<type>.<name>`.";
    locals = "Local values, as `<name>`.";
    module = "Calls of OpenTofu modules, as `<name>`. A `source` may be a Nix path.";
    output = "Outputs, as `<name>`. `ekn tofu output` reads them after an apply; Nix never does.";
    provider = "Provider settings, as `<name>`. A list gives one provider several aliases.";
    resource = "Resources, as `<type>.<name>`.";
    variable = "Input variables, as `<name>`. Give them values in `TF_VAR_<name>`.";
    terraform = ''
      OpenTofu's own settings. With no `backend`, state is a local file. `required_providers` is
      derived from `tofu.providers`; a field that you write replaces that field alone.
    '';
  };

  listed = {
    import = "Existing objects to take into the state, each with `to` and `id`.";
    moved = "Renamed resources, each with `from` and `to`.";
    removed = "Resources to drop from the state, each with `from`.";
  };

  optionsOf =
    container: default:
    builtins.mapAttrs (
      _: description:
      mkOption {
        inherit default description;
        type = container ekn.lib.kubeValueType;
      }
    );

  withoutNulls =
    value:
    if builtins.isList value then
      map withoutNulls (builtins.filter (each: each != null) value)
    else if builtins.isAttrs value && !lib.isStringLike value then
      builtins.mapAttrs (_: withoutNulls) (lib.filterAttrs (_: each: each != null) value)
    else
      value;

  withoutEmpty = lib.filterAttrs (_: each: each != { });

  given = withoutNulls (builtins.intersectAttrs (keyed // listed) config.tofu);

  blocks =
    given
    # OpenTofu refuses a type with no resource under it, as `mkIf false` may leave one.
    // lib.genAttrs [ "data" "ephemeral" "resource" ] (block: withoutEmpty given.${block})
    // {
      terraform = removeAttrs given.terraform (
        lib.optional (given.terraform.backend or null == { }) "backend"
      );
      # A default of `null` makes a variable optional, and no expression can stand for it there.
      variable = builtins.mapAttrs (
        name: variable:
        if config.tofu.variable.${name} ? default then
          variable // { inherit (config.tofu.variable.${name}) default; }
        else
          variable
      ) given.variable;
    };

  # The places of `ekn.envSeed`'s references, which OpenTofu would take for the credentials themselves.
  seedsIn =
    place: value:
    if builtins.isString value then
      lib.optional (ekn.internal.seeds.mentionsOne value) (lib.showAttrPath place)
    else if builtins.isList value then
      builtins.concatMap (seedsIn place) value
    else if builtins.isAttrs value && !lib.isStringLike value then
      builtins.concatLists (lib.mapAttrsToList (key: seedsIn (place ++ [ key ])) value)
    else
      [ ];
  seeds = seedsIn [ "tofu" ] blocks;
in
{
  options.tofu =
    optionsOf types.attrsOf { } keyed
    // optionsOf types.listOf [ ] listed
    // {
      generated = mkOption {
        type = types.raw // {
          description = "JSON value";
        };
        readOnly = true;
        description = "The value of config.tf.json: the blocks that are not empty, with every `null` left out, except in a variable's `default`.";
      };
    };

  config.tofu.generated = config.internal.checked (
    if seeds != [ ] then
      throw ''
        ekn does not fill in seeds in an OpenTofu unit, so its reference would be used as the value
          ${lib.concatStringsSep "\n  " (lib.unique seeds)}
        Declare `tofu.variable.NAME.sensitive = true`, write `ekn.lib.tf.ref "var.NAME"`, and set TF_VAR_NAME.''
    else
      lib.filterAttrs (_: block: block != { } && block != [ ]) blocks
  );
}
