# Files a list of objects as `<namespace>.<Kind key>.<name>`, from that list and the built-in table alone.
#
#   file :: (item -> object) -> label -> [item] -> attribute set
{ lib, kinds }:
objectOf: label: items:
let
  inherit (builtins) groupBy mapAttrs;

  plain = value: if builtins.isString value then builtins.unsafeDiscardStringContext value else value;

  described = map (
    item:
    let
      object = objectOf item;
      metadata = object.metadata or { };
      namespace = plain (metadata.namespace or null);
    in
    if object ? kind && object ? apiVersion then
      {
        inherit item;
        kind = plain object.kind;
        group = kinds.groupOf (plain object.apiVersion);
        namespace = if namespace == null || namespace == "" then "none" else namespace;
        name = plain (
          metadata.name or metadata.generateName
            or (throw "${label} holds a ${object.kind} with no `metadata.name`. Give it one.")
        );
      }
    else
      throw "A transformer of ${label} returned something with no `kind` or `apiVersion`. It must return a list of objects."
  ) items;

  groupsOfKind = mapAttrs (_: groupBy (each: each.group)) (groupBy (each: each.kind) described);

  # The built-in kind keeps the plain key; otherwise it goes to a kind that has no namesake.
  keyOf =
    { kind, group, ... }:
    let
      hasPlainKey =
        if kinds.builtIn ? ${kind} then
          kinds.groupOf kinds.builtIn.${kind} == group
        else
          builtins.length (builtins.attrNames groupsOfKind.${kind}) == 1;
    in
    if hasPlainKey then kind else kinds.qualify kind group;

  only =
    _: found:
    let
      first = builtins.head found;
    in
    if builtins.length found == 1 then
      first.item
    else
      throw ''
        ${label} holds ${first.kind} ${lib.removePrefix "none/" "${first.namespace}/${first.name}"} ${toString (builtins.length found)} times.
        Remove or rename the others at the source or in the import's `transformers`; `lib.unique` there drops exact copies.'';
in
mapAttrs (
  _: inNamespace:
  mapAttrs (_: ofKind: mapAttrs only (groupBy (each: each.name) ofKind)) (groupBy keyOf inNamespace)
) (groupBy (each: each.namespace) described)
