# Makes one object from its definitions, with the defaults that its place implies.
{
  lib,
  merge,
  metadata,
  settings,
  # Kind key -> location -> files -> apiVersion
  apiVersionOf,
  # <Kind key>.<name>.<namespace> of what the import options give, before any priority
  importedByName,
}:
let
  inherit (builtins)
    all
    any
    filter
    head
    isAttrs
    length
    ;
  inherit (merge) refuse;

  kindOf = key: if lib.hasInfix "." key then head (lib.splitString "." key) else key;

  isImported = def: def.value ? ekn.imported;

  # An imported object that nobody changed is data, which the merge need not visit.
  fromImport =
    def:
    let
      inherit (def.value.ekn) imported;
      own = removeAttrs def.value.ekn [ "imported" ];
      object = removeAttrs def.value [ "ekn" ];
      body = def // {
        file = imported.label;
        value = object;
        ${if object == imported.original then "data" else null} = true;
      };
    in
    [ body ]
    ++ lib.optional (own != { }) {
      file = imported.label;
      value.ekn = own;
    };

  # Imports come first, so that a module's plain list is appended to a chart's.
  open =
    loc: defs:
    let
      split = builtins.partition isImported defs;
    in
    if split.right == [ ] then
      defs
    else if length split.right == 1 then
      fromImport (head split.right) ++ split.wrong
    else
      throw ''
        `${merge.showLocation loc}` comes from more than one import:
        ${
          lib.concatMapStrings (
            def: "  ${def.value.ekn.imported.label}: ${def.value.apiVersion}\n"
          ) split.right
        }Drop or rename it in the `transformers` of all but one. If the API groups differ, import both through one `src`, which stores them as "Kind.group".'';

  # `labels = null` is no conflict with another module's labels.
  nullAsEmpty =
    def:
    let
      given = def.value.metadata;
      emptied =
        field: value: if (field == "labels" || field == "annotations") && value == null then { } else value;
    in
    if def.value ? metadata then
      def
      // {
        value = def.value // {
          metadata = if isAttrs given then builtins.mapAttrs emptied given else given;
        };
      }
    else
      def;

  removesNamespace = def: def.value ? metadata.namespace.removes;

  refuseRemoval =
    loc: defs:
    refuse loc (filter removesNamespace defs)
      "has its namespace from its place, so `lib.mkRemove` cannot remove it."
      "Define the object under `none`. For an import, remove `metadata.namespace` in its `overrides`.";

  isMalformed = def: !isAttrs def.value || def.value ? imports && !isImported def;

  # One pass that spares most objects the three tests above.
  isUsualDefinition =
    { value, ... }:
    isAttrs value && !(value ? imports || value ? ekn.imported || value ? metadata.namespace);

  refuseMalformed =
    loc: defs:
    let
      wrong = filter isMalformed defs;
      inherit (head wrong) value;
      place = merge.showLocation loc;
    in
    if builtins.isFunction value then
      refuse loc wrong "is a function, but an object is not a submodule." ''
        Write a plain attribute set, and read its other fields through the module's `config`:
          ${place} = { spec.selector.matchLabels = config.${place}.spec.template.metadata.labels; };''
    else if isAttrs value then
      refuse loc wrong "has `imports`, but an object is not a submodule." ''
        Merge the parts instead:
          ${place} = lib.mkMerge [ (import ./part.nix) { … } ];''
    else if value == null then
      refuse loc wrong "must be an object." "To remove it, set it to `lib.mkRemove`."
    else
      refuse loc wrong "must be an object."
        "Objects are stored under `<namespace>.<Kind>.<name>`: check that no level is missing.";
in
{
  inherit kindOf open;

  # complete :: location of the Kind -> namespace -> Kind key -> name -> [settled definition] -> entry
  complete =
    kindLoc: namespace: key:
    let
      kind = kindOf key;
      # Looked up once for all the Kind's objects.
      apiVersionAt = apiVersionOf key;
      ownNamespace = if namespace == "none" then null else "namespace";
    in
    name: settled:
    let
      loc = kindLoc ++ [ name ];
      isUsual = all isUsualDefinition settled;
      hasImport = !isUsual && any isImported settled;
      opened = if hasImport then open loc settled else settled;
      defs = if length opened == 1 then opened else map nullAsEmpty opened;
      inherit ((head (filter isImported settled)).value.ekn) imported;
      namesakes = importedByName.${key}.${name} or { };
      inherited =
        if hasImport then
          settings.ofImport imported.defaults
        # What replaces an imported object whole stays in that import's unit.
        else if head defs ? displaced && namesakes ? ${namespace} then
          settings.ofImport namesakes.${namespace}.ekn.imported.defaults
        else
          settings.defaults;
      given =
        if !isUsual && any isMalformed settled then
          refuseMalformed loc settled
        else if name == "spec" && !any (def: def.value ? spec || def.value ? metadata) defs then
          refuse loc defs "makes an object named \"spec\": the name is missing."
            "Write `${merge.showLocation kindLoc}.<name>.spec`. If \"spec\" is the name, set `metadata.name` too."
        else
          merge.merge loc defs;
      own =
        if
          namespace == "none"
          && !(given ? apiVersion || given ? metadata.namespace)
          && namesakes != { }
          && !namesakes ? none
        then
          refuse loc defs "has no namespace, so it is not the ${kind} of that name that an import has."
            "Patch it under its namespace: `${head (builtins.attrNames namesakes)}`. If it is another object, give it an `apiVersion`."
        else if isAttrs (given.metadata or { }) then
          given.metadata or { }
        else
          metadata.refuseNoSet loc files;
      files =
        if length defs == 1 then
          [ (toString (head defs).file) ]
        else
          builtins.attrNames (
            builtins.groupBy (def: builtins.unsafeDiscardStringContext (toString def.file)) defs
          );
    in
    {
      inherit files loc;
      exempt = hasImport && imported.exempt;
      ${if hasImport then "context" else null} = imported.context;
      object = given // {
        kind = given.kind or kind;
        apiVersion =
          given.apiVersion
            or ((if given.kind or kind == kind then apiVersionAt else apiVersionOf given.kind) loc files);
        metadata = own // {
          ${if own ? generateName && !own ? name then null else "name"} = own.name or name;
          ${ownNamespace} =
            own.namespace
              or (if !isUsual && any removesNamespace defs then refuseRemoval loc defs else namespace);
          labels = if own ? labels then metadata.strings loc files "labels" own.labels else { };
          annotations =
            if own ? annotations then metadata.strings loc files "annotations" own.annotations else { };
        };
        ekn =
          if given ? ekn then
            settings.complete loc files inherited (settings.merged loc defs given.ekn)
          else
            inherited;
      };
    };
}
