# Resolves the markers in what a user's function made from a value.
#
# `lib.recursiveUpdate` puts a marker in the place of a list or a leaf, and mixes it into a map. In
# either case the marker is meant as a patch, so what it displaced is laid beneath it again.
{
  lib,
  definitions,
  value,
  eager,
}:
{
  # Whether a priority stays in the result, for modules that have yet to meet it.
  keepPriorities,
}:
let
  inherit (builtins)
    all
    any
    attrValues
    isAttrs
    isList
    isString
    length
    mapAttrs
    ;
  inherit (definitions) isMap markerKeys;
  inherit (value) isPlain resolve;

  isMarker = each: isAttrs each && definitions.markerOf { value = each; } != null;

  # Whether an earlier function's marker stands here.
  isKept = each: keepPriorities && isMarker each && each ? content;

  verbatim = content: {
    _type = "untyped";
    inherit content;
  };

  # Yields to a plain value, and not to `mkDefault`.
  given = content: lib.mkOverride 900 content // { given = true; };
  yielding =
    each:
    if isKept each then
      yielding each.content
    else if isMap each then
      mapAttrs (_: yielding) each
    else
      given (if isList each then map yielding each else each);

  # On the leaves, so that the next function still finds maps.
  pushDown =
    marker: content:
    if isMap content && !isMarker content then
      mapAttrs (_: pushDown marker) content
    else
      marker // { inherit content; };

  # The keys of the map that `marker` was mixed into.
  mixedIn =
    before: marker:
    let
      own = markerKeys.${marker._type};
    in
    if isKept before then
      { }
    else
      removeAttrs marker ([ "_type" ] ++ own)
      // lib.optionalAttrs (isMap before) (lib.filterAttrs (key: _: builtins.elem key own) before);

  beneath =
    before: marker:
    let
      rest = mixedIn before marker;
      inner =
        if marker._type == "if" then marker // { content = rebase before marker.content; } else marker;
    in
    if rest != { } then
      lib.mkMerge [
        (yielding rest)
        marker
      ]
    else if keepPriorities && marker._type == "override" then
      verbatim (pushDown marker marker.content)
    else if keepPriorities && marker._type == "untyped" then
      verbatim marker
    else if before == null then
      inner
    else
      lib.mkMerge [
        (if isMap before && !isKept before then given (verbatim before) else yielding before)
        inner
      ];

  # What an element was before: the one of its name, or else of its place.
  counterparts =
    before: after:
    let
      text = each: if isString each then builtins.unsafeDiscardStringContext each else "";
      nameOf = each: text (each.metadata.name or each.name or null);
      placeOf = each: "${text (each.kind or null)} ${text (each.metadata.namespace or null)}";
      byName = builtins.groupBy nameOf before;
      counterpart =
        index: element:
        let
          namesakes = byName.${nameOf element} or [ ];
          alike = builtins.filter (each: placeOf each == placeOf element) namesakes;
        in
        # A marker around an element is about that element, and must not bring another back.
        if isMarker element && !definitions.isListMarker { value = element; } then
          if element.condition or false == true then counterpart index element.content else null
        else if nameOf element != "" && length alike == 1 then
          builtins.head alike
        else if namesakes != [ ] && length before == length after then
          builtins.elemAt before index
        else
          null;
    in
    counterpart;

  rebaseEach =
    next: before: after:
    let
      counterpart = counterparts (if isList before then before else [ ]) after;
    in
    lib.imap0 (index: element: next (counterpart index element) element) after;

  # A definition that means what `after` meant.
  rebase =
    before: after:
    if !isMap after && !isList after then
      after
    else if before == after then
      verbatim after
    else if isList after then
      rebaseEach rebase before after
    else if isMarker after then
      beneath before after
    else
      mapAttrs (key: rebase (before.${key} or null)) after;

  changesArePlain =
    before: after:
    isAttrs after
    && !after ? _type
    && all (key: before ? ${key} && before.${key} == after.${key} || isPlain after.${key}) (
      builtins.attrNames after
    );

  # What the function left alone compares equal by pointer, and is not walked again.
  one =
    loc: file: before: after:
    if eager && (builtins.tryEval (changesArePlain before after)).value then
      after
    else if
      !isMap before || !isMap after || after ? _type || any (each: each ? _type) (attrValues after)
    then
      resolve loc file (rebase before after)
    else
      mapAttrs (
        key: each:
        if isString each || before ? ${key} && before.${key} == each then
          each
        else
          one (loc ++ [ key ]) file (before.${key} or null) each
      ) after;
in
{
  # one :: location -> file -> before -> after -> value
  inherit one;

  # each :: (before -> after -> value) -> [before] -> [after] -> [value]
  each = rebaseEach;
}
