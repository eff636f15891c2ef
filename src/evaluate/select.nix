# What `ekn` gives to `nix eval --apply`: finds the configuration in a file or flake, and asks it.
# The answer follows a line that lists the outputs of derivations that it mentions.
request: arguments: root:
let
  inherit (builtins)
    attrNames
    concatStringsSep
    head
    isAttrs
    isFunction
    ;

  known = value: if isAttrs value then concatStringsSep ", " (attrNames value) else "nothing";

  ifModule = "If the file is a module, name it in a default.nix: `import /path/to/ekn { modules = [ ./cluster.nix ]; }`.";

  howToGive =
    missing:
    if builtins.any (name: name == "config" || name == "ekn" || name == "lib") missing then
      "${ifModule}\nOtherwise give it with `--arg ${head missing} EXPR`."
    else
      "Give it with `--argstr ${head missing} STRING` or `--arg ${head missing} EXPR`.";

  # `args:` or `{ ... }@args:`, which only the XML of a function shows.
  takesAny =
    function:
    builtins.match ''.*<(varpat|attrspat ellipsis="1") name=.*'' (builtins.toXML function) != null;

  # As Nix does, each function on the way gets the arguments that it takes. `taken` gathers their names.
  call =
    { value, taken }:
    let
      formals = if isFunction value then builtins.functionArgs value else value.__functionArgs or { };
      isOpen = if isFunction value then takesAny value else formals == { };
      given = if isOpen then arguments else builtins.intersectAttrs formals arguments;
      missing = builtins.filter (name: !formals.${name} && !given ? ${name}) (attrNames formals);
    in
    if !(isFunction value || value ? __functor) then
      { inherit value taken; }
    else if missing != [ ] then
      throw "The configuration is a function that needs the argument `${head missing}`.\n${howToGive missing}"
    else
      {
        value = value given;
        taken = taken // formals // given;
      };

  step =
    { value, taken }:
    name:
    call {
      inherit taken;
      value =
        value.${name} or value.config.${name}
          or (throw "There is no attribute `${name}`. There is: ${known value}.");
    };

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
    else if request.from == "outputs" && !root ? ${head request.attr} && root ? eknConfig then
      named root.eknConfig
    else
      root;

  reached = builtins.foldl' step (call {
    value = start;
    taken = { };
  }) request.attr;

  # Nix would drop a misspelt argument, and the command would then act on the default environment.
  unused = attrNames (removeAttrs arguments (attrNames reached.taken));

  selected =
    if unused == [ ] then
      reached.value
    else if reached.taken == { } then
      throw ''
        The configuration takes no arguments, and was given `${head unused}`.
        Begin its file with `{ ${head unused} }:`.''
    else
      throw "The configuration takes no argument `${head unused}`. It takes: ${known reached.taken}.";

  internal = (selected.config or selected).internal or { };

  configuration =
    if internal ? query then
      internal
    else
      throw ''
        The selected value is not an ekn configuration. It has: ${known selected}.
        If one of those is the result of `import ekn { modules = [ … ]; }`, select it with `-A`.
        ${ifModule}'';

  answer =
    if request.question ? needs then
      configuration.query request.question.needs
    else if request.question ? explain then
      builtins.toJSON (configuration.explain request.question.explain)
    else if internal ? query then
      internal.bundleJSON
    else
      builtins.toJSON selected;

  context = builtins.getContext answer;
  mentioned = builtins.concatMap (
    drv: map (output: "${drv}^${output}") (context.${drv}.outputs or [ ])
  ) (attrNames context);
in
"${builtins.toJSON mentioned}\n${answer}"
