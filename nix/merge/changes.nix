# Resolves the markers in what a user's function made from a value.
#
# `lib.recursiveUpdate` puts a marker in the place of a list or a leaf, and mixes it into a map. In
# either case the marker is meant as a patch, so what it displaced is laid beneath it again. Where
# that cannot be told for certain, the marker is refused.
#
# An origin is `{ values; certain; }`: what may have stood at a place, and whether the one value did.
{
  lib,
  messages,
  definitions,
  value,
  eager,
}:
# The priority of what the function was given. Any plain value replaces it.
priority:
let
  inherit (builtins)
    all
    any
    attrValues
    concatMap
    filter
    head
    isAttrs
    isList
    isString
    length
    mapAttrs
    ;
  inherit (definitions) is isMap;
  inherit (value) isPlain resolve;

  markerOf = each: if isAttrs each then definitions.markerOf { value = each; } else null;

  within =
    origin: key:
    origin
    // {
      values = concatMap (each: if each ? ${key} then [ each.${key} ] else [ ]) origin.values;
    };

  yielding =
    each:
    if isMap each && each != { } then
      mapAttrs (_: yielding) each
    else if each == { } then
      lib.mkOptionDefault each
    else
      lib.mkOverride priority (if isList each then map yielding each else each) // { given = true; };

  # The keys of the map that `marker` was mixed into. Its own may have covered some.
  mixedIn =
    origin: marker:
    let
      own = definitions.markerKeys.${marker._type};
      covered = lib.filterAttrs (key: _: builtins.elem key own);
    in
    removeAttrs marker ([ "_type" ] ++ own)
    // lib.mergeAttrsList (map covered (lib.optionals origin.certain (filter isMap origin.values)));

  # Whether `marker` has all of `list` in it, as when a function converts a list to `mkNamedList`.
  restates =
    marker: list:
    let
      isThere =
        element:
        if marker._type == "order" then
          isList marker.content && builtins.elem element marker.content
        else
          marker._type == "namedList"
          && isString (element.name or null)
          && all (key: key == "name" || marker.content ? ${element.name}.${key}) (builtins.attrNames element)
          && marker.content ? ${element.name};
    in
    isList list && all isThere list;

  rebaseMarker =
    loc: file: origin: marker:
    let
      def = {
        inherit file;
        value = marker;
      };
      rest = mixedIn origin marker;
      holds = is "if" def && marker.condition == true || is "ifExists" def && origin.values != [ ];
      wins = each: is "override" each && each.value.priority < priority;
      isPatch =
        each: definitions.isListMarker each || is "order" each || is "override" each && !wins each;
      rivals = definitions.candidates loc [ def ];
      # A merge of maps is a map of merges.
      isOfMaps = is "merge" def && all (each: isMap each.value && markerOf each.value == null) rivals;
      byKey = mapAttrs (
        _: defs: if length defs == 1 then (head defs).value else lib.mkMerge (map (each: each.value) defs)
      ) (definitions.byKey rivals);
      # In a map it would have been mixed, had it been meant as a patch.
      isDisplaced = each: !isMap each && each != [ ] && each != null && !restates marker each;
      mixing =
        content:
        rebase loc file origin (if isMap content then lib.recursiveUpdate rest content else content);
      over =
        base:
        lib.mkMerge [
          (yielding base)
          marker
        ];
    in
    if holds then
      mixing marker.content
    else if wins def then
      marker // lib.optionalAttrs (isList marker.content) { content = mixing marker.content; }
    else if isOfMaps && rivals != [ ] then
      mixing byKey
    else if rest != { } then
      over (resolve loc file (rebase loc file origin rest))
    else if origin.values == [ ] || !all isPatch rivals then
      marker
    else if is "order" def && any (restates marker) origin.values then
      marker
    else if origin.certain then
      over (head origin.values)
    else if any isDisplaced origin.values then
      messages.refuse loc [ def ] "has a marker, but which value it is to patch cannot be told."
        "To patch a copy, make it with `lib.mkMerge [ original { … } ]`. To start from nothing, put `lib.mkForce` around the marker."
    else
      marker;

  # The origin of each element: the given one of its name, or else any of those that are gone.
  originsOf =
    origin: after:
    let
      before = builtins.concatLists (filter isList origin.values);
      text = each: if isString each then builtins.unsafeDiscardStringContext each else "";
      opened =
        each:
        if nameOf each != "" then
          each
        else if markerOf each == "if" && each.condition == true then
          opened each.content
        else if markerOf each == "merge" then
          lib.findFirst (part: nameOf part != "") { } (map opened each.contents)
        else
          each;
      nameOf = each: text (each.metadata.name or each.name or null);
      byName = builtins.groupBy nameOf before;
      madeByName = builtins.groupBy nameOf after;
      matchOf =
        element:
        let
          same = path: filter (each: lib.attrByPath path null each == lib.attrByPath path null element);
          namesakes = same [ "kind" ] (byName.${nameOf element} or [ ]);
          found = if length namesakes > 1 then same [ "metadata" "namespace" ] namesakes else namesakes;
          # Two mounts may share a name.
          siblings = madeByName.${nameOf element} or [ ];
          isTaken = length siblings > 1 && head found != element && builtins.elem (head found) siblings;
        in
        lib.optionals (nameOf element != "" && length found == 1 && !isTaken) found;
      gone = lib.subtractLists (after ++ concatMap (each: matchOf (opened each)) after) before;
    in
    map (
      element:
      let
        match = matchOf (opened element);
      in
      if match != [ ] then
        origin // { values = match; }
      else
        {
          # Any other marker around an element is about that element alone.
          values = lib.optionals (markerOf (opened element) == null) gone;
          certain = false;
        }
    ) after;

  # A definition that means what `after` meant.
  rebase =
    loc: file: origin: after:
    if !isMap after && !isList after then
      after
    else if builtins.elem after origin.values then
      {
        _type = "untyped";
        content = after;
      }
    else if isList after then
      lib.imap0 (index: each: rebase (loc ++ [ index ]) file each.fst each.snd) (
        lib.zipLists (originsOf origin after) after
      )
    else if markerOf after != null then
      rebaseMarker loc file origin after
    else
      mapAttrs (key: rebase (loc ++ [ key ]) file (within origin key)) after;

  changesArePlain =
    before: after:
    isAttrs after
    && !after ? _type
    && all (key: before ? ${key} && before.${key} == after.${key} || isPlain after.${key}) (
      builtins.attrNames after
    );

  # What the function left alone compares equal by pointer, and is not walked again.
  resolveFrom =
    loc: file: origin: after:
    let
      before = if length origin.values == 1 then head origin.values else null;
    in
    if eager && (builtins.tryEval (changesArePlain before after)).value then
      after
    else if
      !isMap before || !isMap after || after ? _type || any (each: each ? _type) (attrValues after)
    then
      resolve loc file (rebase loc file origin after)
    else
      mapAttrs (
        key: each:
        if isString each || before ? ${key} && before.${key} == each then
          each
        else
          resolveFrom (loc ++ [ key ]) file (within origin key) each
      ) after;

  originOf = certain: before: {
    inherit certain;
    values = [ before ];
  };
in
{
  # changed :: location -> file -> before -> after -> value
  changed =
    loc: file: before:
    resolveFrom loc file (originOf true before);

  # The same for a value that may be a copy of `before`, or new.
  derived =
    loc: file: before:
    resolveFrom loc file (originOf false before);

  # each :: (after -> location) -> file -> [before] -> [after] -> [ { before; after; value; } ]
  each =
    locate: file: before: after:
    lib.zipListsWith (origin: element: {
      before = if origin.certain then head origin.values else null;
      after = element;
      # The search among all the objects that are gone is spared where there is no marker.
      value =
        if !origin.certain && isPlain element then
          element
        else
          resolveFrom (locate element) file origin element;
    }) (originsOf (originOf true before) after) after;
}
