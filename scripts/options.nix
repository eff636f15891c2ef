# The option reference, from the modules themselves. It fails on an option with no description.
#
#   ./dev run nix eval --raw --file scripts/options.nix > docs/options.md
let
  top = import ../. { modules = [ { deployment.units.infra.class = "tf"; } ]; };
  inherit (top) lib;

  shown =
    options:
    builtins.filter (
      option: option.visible && !option.internal && !builtins.elem "_module" option.loc
    ) (lib.optionAttrSetToDocList options);

  oneLine =
    text:
    lib.concatStringsSep " " (
      builtins.filter (word: word != "" && word != [ ]) (builtins.split "[ \n]+" text)
    );
  cell = text: lib.replaceStrings [ "|" ] [ "\\|" ] (oneLine text);
  literal = value: if value._type == "literalMD" then value.text else "`${value.text}`";

  row =
    option:
    let
      default =
        if option.readOnly then
          "read-only"
        else if option ? default then
          literal option.default
        else
          "";
      example = lib.optionalString (option ? example) " Example: ${literal option.example}";
    in
    "| ${
      lib.concatMapStringsSep " | " cell [
        "`${option.name}`"
        option.type
        default
        (option.description + example)
      ]
    } |\n";

  section = title: options: ''

    ## ${title}

    | Option | Type | Default | Meaning |
    |---|---|---|---|
    ${lib.removeSuffix "\n" (lib.concatMapStrings row options)}
  '';

  isAlias = option: lib.hasPrefix "Alias of" option.description;
  groups = builtins.groupBy (
    option:
    if builtins.length option.loc == 1 && option.name != "importyaml" then
      "Both classes"
    else
      "`${builtins.head option.loc}`"
  ) (builtins.filter (option: !isAlias option) (shown top.options));
in
''
  # Options

  Made from the modules by `scripts/options.nix`. `tofu` is for the modules of a unit of class `"tf"`;
  the other groups are for the top-level configuration and for units of class `"kubernetes"`.
''
+ lib.concatStrings (lib.mapAttrsToList section groups)
+ section "`tofu`" (shown {
  inherit (top.config.deployment.units.infra.instance.options) tofu;
})
