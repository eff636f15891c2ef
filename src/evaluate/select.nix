# What `ekn` gives to `nix eval --apply`: finds the configuration in a file or flake, and asks it.
request: root:
let
  inherit (builtins) attrNames concatStringsSep isAttrs;

  call = value: if builtins.isFunction value || value ? __functor then value { } else value;
  known = value: if isAttrs value then concatStringsSep ", " (attrNames value) else "nothing";

  step =
    parent: name:
    let
      value = call parent;
    in
    value.${name} or value.config.${name}
      or (throw "There is no attribute `${name}`. There is: ${known value}.");

  named =
    configs:
    configs.${request.system}.${request.name} or (throw ''
      The flake has no `eknConfig.${request.system}.${request.name}`. For this system it has: ${
        known (configs.${request.system} or null)
      }.
      Choose one with `--flake REF#name`.'');

  start =
    if request.from == "eknConfig" then
      named root
    else if request.from == "outputs" && !root ? ${builtins.head request.attr} && root ? eknConfig then
      named root.eknConfig
    else
      root;

  selected = call (builtins.foldl' step start request.attr);
  internal = (selected.config or selected).internal or { };

  configuration =
    if internal ? query then
      internal
    else
      throw ''
        The selected value is not an ekn configuration. It has: ${known selected}.
        Select the result of `import ekn { modules = [ … ]; }` with `-A`.'';
in
if request.question ? needs then
  configuration.query request.question.needs
else if request.question ? explain then
  builtins.toJSON (configuration.explain request.question.explain)
else if internal ? query then
  internal.bundleJSON
else
  builtins.toJSON selected
