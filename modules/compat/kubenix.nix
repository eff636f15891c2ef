# Knows kubenix's two ways to place an object, `configMaps.<name>` and `core.v1.ConfigMap.<name>`,
# which would be read as a namespace and a Kind.
lib: kinds:
let
  inherit (lib.strings) escapeNixIdentifier;

  pluralOf =
    kind:
    if kind == "Endpoints" then
      kind
    else if lib.hasSuffix "s" kind then
      "${kind}es"
    else if lib.hasSuffix "y" kind then
      "${lib.removeSuffix "y" kind}ies"
    else
      "${kind}s";

  byPlural = builtins.listToAttrs (
    map (kind: lib.nameValuePair (lib.toLower (pluralOf kind)) kind) (builtins.attrNames kinds.builtIn)
  );

  found = key: kind: name: {
    inherit key;
    problem = "is in kubenix's form. In ekn an object is stored under `<namespace>.<Kind>.<name>`.";
    fix = ''
      Write it under its namespace, or under `none` if it is cluster-scoped:
        kubernetes.resources.default.${kind}.${name} = { … };'';
  };
in
first: bySecond:
let
  # A Kind starts with a capital, so a namespace called "jobs" is not mistaken.
  keys = builtins.filter (key: builtins.match "[A-Z].*" key == null) (builtins.attrNames bySecond);
  key = builtins.head keys;
  below =
    value:
    lib.findFirst (_: true) null (builtins.attrNames (if builtins.isAttrs value then value else { }));
  inVersion = (builtins.head bySecond.${key}).value;
  kind = below inVersion;
  name = below inVersion.${kind};
in
if keys == [ ] then
  null
else if byPlural ? ${lib.toLower first} then
  found key byPlural.${lib.toLower first} (escapeNixIdentifier key)
else if builtins.match "v[0-9]+((alpha|beta)[0-9]+)?" key != null && kind != null then
  found key kind (if name == null then "<name>" else escapeNixIdentifier name)
# No namespace has a capital, so this is the plural of a custom kind.
else if lib.toLower first != first then
  found key "<Kind>" (escapeNixIdentifier key)
else
  null
