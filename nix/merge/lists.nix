# Lines up the elements of a list's definitions: plain lists are joined, and a list marker patches
# the result by name, by index or by replacement. A plain set among them counts as a marker.
{
  lib,
  messages,
  definitions,
  merge,
}:
let
  inherit (builtins)
    any
    attrNames
    concatMap
    filter
    head
    isString
    length
    mapAttrs
    ;
  inherit (definitions)
    byKey
    is
    isIndex
    isListMarker
    isMap
    markerOf
    settle
    ;
  inherit (messages) refuse;

  # An element is `{ raw; defs; }`: all its definitions, and those that count.
  element = loc: raw: {
    inherit raw;
    defs = settle loc raw;
  };
  existing = filter (each: each.defs != [ ]);

  plainElements =
    loc: defs:
    existing (
      concatMap (
        def: lib.imap0 (index: value: element (loc ++ [ index ]) [ (def // { inherit value; }) ]) def.value
      ) defs
    );

  untagged =
    def:
    def
    // {
      value = removeAttrs def.value [
        "_type"
        "_namedlist"
        "_numberedlist"
      ];
    };

  # The definitions that the markers give for each of their keys.
  entriesOf =
    loc: markers:
    mapAttrs (
      key: raw:
      if any (is "order") (concatMap (definitions.discharge loc) raw) then
        refuse (loc ++ [ key ]) raw "has `mkBefore`, `mkAfter` or `mkOrder` on an entry of a list marker."
          "Entries keep their place. Order a plain list instead: `lib.mkBefore [ … ]`."
      else
        raw
    ) (byKey (map untagged markers));

  nameOf =
    loc: each:
    let
      names = concatMap (
        def: lib.optional (isMap def.value && def.value ? name) (def // { value = def.value.name; })
      ) each.defs;
      settled = settle loc names;
      name = if settled == [ ] then null else merge (loc ++ [ "name" ]) settled;
    in
    if isString name then builtins.unsafeDiscardStringContext name else null;

  byName =
    loc: base: markers:
    let
      entries = entriesOf loc markers;
      named = map (each: each // { name = nameOf loc each; }) base;
      present = builtins.groupBy (each: each.name) (filter (each: each.name != null) named);
      patched =
        name: raw:
        let
          place = loc ++ [ name ];
          result = element place (raw ++ entries.${name});
          # The key is the name, whatever an entry says itself.
          rename =
            def:
            def
            // {
              value = def.value // {
                inherit name;
              };
            };
        in
        if builtins.all (def: isMap def.value) result.defs then
          result
          // {
            inherit name;
            defs = map rename result.defs;
          }
        else
          refuse place result.defs "is an entry of a named list, and must be an attribute set." (
            if any (def: def.value == null) result.defs then
              "To remove the element, set it to `lib.mkRemove`."
            else
              "For a list of strings use `lib.mkReplaceList` or `lib.mkNumberedList`."
          );
      patch =
        each:
        if each.name == null || !entries ? ${each.name} then
          each
        else if length present.${each.name} == 1 then
          patched each.name each.raw
        else
          refuse loc markers
            "has ${
              toString (length present.${each.name})
            } elements named \"${each.name}\", so `mkNamedList` cannot tell which to patch."
            "Choose one with `lib.mkReplaceWhere` or `lib.mkNumberedList`.";
      added = removeAttrs entries (attrNames present);
      # `lib.kubeListsToAttrs` keeps a list's order in the tag.
      ordered = filter (name: added ? ${name}) (
        lib.unique (concatMap (def: filter isString (lib.toList def.value._namedlist or [ ])) markers)
      );
    in
    map patch named ++ map (name: patched name [ ]) (ordered ++ attrNames (removeAttrs added ordered));

  byIndex =
    loc: base: markers:
    let
      entries = entriesOf loc markers;
      indexOf =
        key:
        if builtins.match "0|[1-9][0-9]*" key == null then
          refuse loc markers "has the key \"${key}\" in `mkNumberedList`."
            "Keys are indexes from zero, such as \"0\". For names use `lib.mkNamedList`."
        else
          builtins.fromJSON key;
      patched = index: raw: element (loc ++ [ index ]) (raw ++ entries.${toString index} or [ ]);
      beyond = filter (index: index >= length base) (map indexOf (attrNames entries));
    in
    lib.imap0 (index: each: patched index each.raw) base
    ++ map (index: patched index [ ]) (builtins.sort builtins.lessThan beyond);

  # Every leaf at the priority of an option's default, so that any definition replaces it.
  yielding = value: if isMap value then mapAttrs (_: yielding) value else lib.mkOptionDefault value;

  # Each replacement of the markers, as `{ label; matches; raw; }`.
  replacementsOf =
    loc: markers:
    let
      kinds = builtins.partition (is "replaceWhere") markers;
      prefixes = entriesOf loc kinds.wrong;
      labelled = entriesOf loc kinds.right;
      byPrefix = prefix: raw: {
        inherit raw;
        label = prefix;
        matches =
          value:
          if prefix == "" then
            refuse loc raw "has an empty key in `mkReplaceList`." "Use the start of the element to replace."
          else if labelled ? ${prefix} then
            refuse loc markers "uses \"${prefix}\" in both `mkReplaceList` and `mkReplaceWhere`."
              "Give the `mkReplaceWhere` entry another label."
          else if isMap value || builtins.isList value then
            refuse loc markers "is not a list of strings, so `mkReplaceList` cannot patch it."
              "Use `lib.mkReplaceWhere` or `lib.mkNamedList`."
          else
            isString value && lib.hasPrefix prefix value;
      };
      byPredicate =
        label: raw:
        let
          parts = byKey (settle loc raw);
          predicates = settle loc (parts.where or [ ]);
        in
        {
          inherit label;
          raw = parts.value or [ ];
          matches =
            if
              removeAttrs parts [
                "where"
                "value"
              ] != { }
              || length predicates != 1
            then
              refuse (loc ++ [ label ]) raw
                "needs exactly one `where` in `mkReplaceWhere`, and no key besides `value`."
                "Write `{ where = element: …; value = …; }` once; other modules give only `value`."
            else
              (head predicates).value;
        };
      inForce = lib.filterAttrs (_: raw: concatMap (definitions.discharge loc) raw != [ ]);
    in
    lib.mapAttrsToList byPrefix (inForce prefixes) ++ lib.mapAttrsToList byPredicate (inForce labelled);

  byReplacement =
    loc: base: markers:
    let
      values = lib.imap0 (index: each: merge (loc ++ [ index ]) each.defs) base;
      indexOf =
        replacement:
        let
          found = filter (index: replacement.matches (builtins.elemAt values index)) (
            lib.range 0 (length values - 1)
          );
        in
        if length found == 1 then
          toString (head found)
        else
          refuse loc markers
            "has ${toString (length found)} elements that match \"${replacement.label}\"; a replacement needs exactly one."
            (
              if found == [ ] then
                "Correct the match, or add the element with a plain list."
              else
                "Make the match narrower."
            );
      chosen = builtins.groupBy indexOf (replacementsOf loc markers);
      replace =
        index: each:
        let
          here = chosen.${toString index} or [ ];
          original = {
            inherit (head each.defs) file;
            value = yielding (builtins.elemAt values index);
          };
        in
        if here == [ ] then
          each
        else if length here == 1 then
          element (loc ++ [ index ]) ([ original ] ++ (head here).raw)
        else
          refuse (loc ++ [ index ]) markers "is matched by ${
            lib.concatMapStringsSep " and " (each: "\"${each.label}\"") here
          }." "Keep one replacement for each element.";
    in
    builtins.seq chosen (lib.imap0 replace base);

  patchers = {
    namedList = byName;
    numberedList = byIndex;
    replaceList = byReplacement;
  };
  patcherOf = def: if is "replaceWhere" def then "replaceList" else markerOf def;

  isList = def: builtins.isList def.value || isListMarker def;

  # Whether the plain sets among a list's definitions say which elements they mean.
  setsAreEntries =
    loc: defs:
    let
      kinds = builtins.partition isList defs;
      markers = filter isListMarker kinds.right;
      keys = concatMap (def: attrNames def.value) kinds.wrong;
      names = map (nameOf loc) (plainElements loc (filter (def: builtins.isList def.value) defs));
      haveDistinctNames =
        !builtins.elem null names && length (attrNames (builtins.groupBy lib.id names)) == length names;
    in
    builtins.all (def: isMap def.value && markerOf def == null && !def ? data) kinds.wrong
    && (
      if any (is "numberedList") markers then
        builtins.all isIndex keys
      else
        builtins.all (key: !isIndex key || builtins.elem key names) keys
        && (
          if markers != [ ] then
            is "namedList" (head markers)
          else
            haveDistinctNames && (names != [ ] || keys != [ ])
        )
    );

  # All the elements, also those that are removed.
  lineUp =
    loc: defs:
    let
      kinds = builtins.partition (def: builtins.isList def.value) defs;
      markers = filter isListMarker kinds.wrong;
      patcher = if markers == [ ] then "namedList" else patcherOf (head markers);
      base = plainElements loc kinds.right;
    in
    if kinds.wrong == [ ] then
      base
    else if builtins.all (def: patcherOf def == patcher) markers then
      patchers.${patcher} loc base kinds.wrong
    else
      refuse loc markers "has two different list markers." "Patch one list in one way throughout.";
in
{
  inherit
    existing
    isList
    lineUp
    nameOf
    ;

  # Whether settled definitions merge to a list.
  makeList = loc: defs: any isList defs && (builtins.all isList defs || setsAreEntries loc defs);
}
