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
    catAttrs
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
  isPlainMap = each: isMap each && markerOf each == null;
  text = each: if isString each then builtins.unsafeDiscardStringContext each else "";
  nameOf = each: text (each.metadata.name or each.name or null);

  within = origin: key: origin // { values = catAttrs key (filter isAttrs origin.values); };

  yielding =
    each:
    if isMap each then
      if each == { } then lib.mkOptionDefault each else mapAttrs (_: yielding) each
    else
      lib.mkOverride priority (if isList each then map yielding each else each) // { given = each; };

  over =
    base: patch:
    lib.mkMerge [
      (yielding base)
      patch
    ];

  # The keys of the map that `marker` was mixed into. Its own may have covered some.
  mixedIn =
    origin: marker:
    let
      own = lib.genAttrs definitions.markerKeys.${marker._type} lib.id;
      covered = map (builtins.intersectAttrs own) (
        lib.optionals origin.certain (filter isMap origin.values)
      );
    in
    lib.optionalAttrs (definitions.markerKeys ? ${markerOf marker}) (
      lib.mergeAttrsList ([ (removeAttrs marker ([ "_type" ] ++ builtins.attrNames own)) ] ++ covered)
    );

  rebaseMarker =
    loc: file: origin: marker:
    let
      def = {
        inherit file;
        value = marker;
      };
      rest = mixedIn origin marker;
      rivals = definitions.candidates loc [ def ];
      wins = each: is "remove" each || is "override" each && each.value.priority < priority;
      # The tag of `lib.kubeListsToAttrs` is a list: that marker is the old list itself.
      isPatch =
        each:
        definitions.isListMarker each && !isList (each.value._namedlist or each.value._numberedlist or null)
        || is "order" each
        || is "override" each && !wins each;
      # A merge of maps is a map of merges.
      byKey = builtins.zipAttrsWith (_: each: if length each == 1 then head each else lib.mkMerge each);
      mixing =
        content:
        rebase loc file origin (if isMap content then lib.recursiveUpdate rest content else content);
    in
    if is "if" def && marker.condition == true || is "ifExists" def && origin.values != [ ] then
      mixing marker.content
    else if wins def then
      marker // lib.optionalAttrs (isList (marker.content or null)) { content = mixing marker.content; }
    else if is "merge" def && rivals != [ ] && all (each: isPlainMap each.value) rivals then
      mixing (byKey (catAttrs "value" rivals))
    else if rest != { } then
      over (resolve loc file (rebase loc file origin rest)) marker
    else if origin.values == [ ] || !all isPatch rivals then
      marker
    else if origin.certain then
      over (head origin.values) marker
    # In a map it would have been mixed, had it been meant as a patch.
    else if any (each: !isMap each && each != [ ] && each != null) origin.values then
      messages.refuse loc [ def ] "has a marker, but ekn cannot tell which value it should patch."
        "To patch a copy, make it with `lib.mkMerge [ original { … } ]`. To start from nothing, put `lib.mkForce` around the marker."
    else
      marker;

  # The origin of each element: the given one of its name, or else any of those that are gone.
  originsOf =
    certain: before: after:
    let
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
      {
        certain = certain && match != [ ];
        # Any other marker around an element is about that element alone.
        values = if match != [ ] then match else lib.optionals (markerOf (opened element) == null) gone;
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
      lib.imap0 (index: each: rebase (loc ++ [ index ]) file each (builtins.elemAt after index)) (
        originsOf origin.certain (builtins.concatLists (filter isList origin.values)) after
      )
    else if markerOf after != null then
      rebaseMarker loc file origin after
    else if origin.certain && any (each: definitions.addresses each after) origin.values then
      over (head origin.values) after
    else
      mapAttrs (key: rebase (loc ++ [ key ]) file (within origin key)) after;

  # Whether `after` is its own result: it has no marker, and no set in the place of a list.
  changesArePlain =
    before: after:
    if isAttrs before && definitions.hasOnlyData after then
      all isString (attrValues after)
      || all (
        key: before.${key} or null == after.${key} || changesArePlain (before.${key} or null) after.${key}
      ) (builtins.attrNames after)
    else if isList before && isList after then
      all lib.id (lib.zipListsWith (a: b: nameOf a == nameOf b && changesArePlain a b) before after)
      && isPlain (lib.drop (length before) after)
    else
      !(isList before && isAttrs after) && isPlain after;

  # What the function left alone compares equal by pointer, and is not walked again.
  resolveFrom =
    loc: file: origin: after:
    let
      before = if length origin.values == 1 then head origin.values else null;
    in
    if eager && (builtins.tryEval (changesArePlain before after)).value then
      after
    else if !isMap before || !isPlainMap after || any (each: each ? _type) (attrValues after) then
      resolve loc file (rebase loc file origin after)
    else
      mapAttrs (
        key: each:
        if isString each || before ? ${key} && before.${key} == each then
          each
        else
          resolveFrom (loc ++ [ key ]) file (within origin key) each
      ) after;

  from =
    certain: loc: file: before:
    resolveFrom loc file {
      inherit certain;
      values = [ before ];
    };
in
{
  # changed :: location -> file -> before -> after -> value
  changed = from true;

  # The same for a value that may be a copy of `before`, or new.
  derived = from false;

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
    }) (originsOf true before after) after;
}
