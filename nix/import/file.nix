# Stores a list of objects under `<namespace>.<Kind key>.<name>`, from that list and the built-in table alone.
#
#   file :: (item -> object) -> label -> [item] -> attribute set
{ lib, kinds }:
objectOf: label: items:
let
  inherit (builtins) groupBy mapAttrs;

  hooks = import ../objects/hookEvents.nix lib;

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
        inherit item object;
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

  # Hooks may share a name with each other, or with an ordinary object, until the hook rules have
  # run. The one most likely to stay keeps the plain key, and the others are "name (events)".
  keyedByEvents =
    name: found:
    let
      eventsOf = each: hooks.of each.object;
      standing =
        each:
        if eventsOf each == [ ] then
          0
        else if lib.mutuallyExclusive (eventsOf each) hooks.ofRollouts then
          2
        else
          1;
      sorted = lib.sortOn standing found;
      first = builtins.head sorted;
      keyOf = each: plain "${name} (${lib.concatStringsSep "," (eventsOf each)})";
    in
    if lib.allUnique (map eventsOf found) then
      {
        ${name} = first.item;
      }
      // lib.listToAttrs (map (each: lib.nameValuePair (keyOf each) each.item) (builtins.tail sorted))
    else
      {
        ${name} =
          throw ''
            ${label} holds ${first.kind} ${lib.removePrefix "none/" "${first.namespace}/${first.name}"} ${toString (builtins.length found)} times.
            Remove or rename the others at the source or in the import's `transformers`; `lib.unique` there drops exact copies.'';
      };

  byName =
    ofKind:
    let
      found = groupBy (each: each.name) ofKind;
      single = mapAttrs (_: same: (builtins.head same).item) found;
    in
    if builtins.length (builtins.attrNames found) == builtins.length ofKind then
      single
    else
      single
      // lib.concatMapAttrs keyedByEvents (lib.filterAttrs (_: same: builtins.length same > 1) found);
in
mapAttrs (_: inNamespace: mapAttrs (_: byName) (groupBy keyOf inNamespace)) (
  groupBy (each: each.namespace) described
)
