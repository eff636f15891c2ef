# Answers `ekn explain`: a field's value, and each definition of it.
{
  config,
  ekn,
  lib,
  options,
  ...
}:
let
  inherit (ekn.internal) merge;
  inherit (config.internal) objects;
  option = options.kubernetes.objects;

  # One definition's own value. A patch such as `mkReplaceList` has none by itself.
  alone =
    def:
    let
      value = merge.merge [ ] [ def ];
      attempt = builtins.tryEval (builtins.deepSeq (builtins.toJSON value) value);
    in
    lib.optionalAttrs attempt.success { inherit (attempt) value; };

  definitionsOf =
    place: field:
    let
      loc = option.loc ++ place;
      whole = builtins.partition (each: each.won) (
        merge.explain option.loc place option.definitionsWithLocations
      );
      within = found: merge.explain loc field (objects.open loc (map (each: each.def) found));
      lost = builtins.concatMap (
        each: map (inner: inner // { won = false; }) (within [ each ])
      ) whole.wrong;
    in
    map (
      { def, won }:
      {
        inherit won;
        file = toString def.file;
        priority = def.priority or option.highestPrio;
      }
      // alone def
    ) (within whole.right ++ lost);

  explain =
    {
      namespace,
      kind,
      name,
      field,
    }:
    let
      place = [
        namespace
        kind
        name
      ];
      defined = lib.attrByPath place null config.kubernetes.objects;
      rendered = lib.attrByPath place null config.kubernetes.generatedByPath;
    in
    lib.optional (defined != null || rendered != null) {
      inherit rendered;
      defined = lib.mapNullable objects.bare defined;
      definitions = lib.optionals (defined != null) (definitionsOf place field);
    };

  inUnits =
    question:
    builtins.concatMap (
      unit:
      map (found: found // { inherit unit; }) (
        config.deployment.units.${unit}.instance.config.internal.explainOwn question
      )
    ) (builtins.attrNames config.internal.nested);

  known = builtins.concatLists (
    lib.mapAttrsToList (
      namespace: inNamespace:
      builtins.concatLists (
        lib.mapAttrsToList (
          kind: ofKind: map (name: "${namespace}/${kind}/${name}") (builtins.attrNames ofKind)
        ) inNamespace
      )
    ) config.kubernetes.objects
  );
in
{
  options.internal = {
    explainOwn = lib.mkOption {
      type = lib.types.raw;
      internal = true;
      description = "From a question to a list of at most one answer, for this instance alone.";
    };

    explain = lib.mkOption {
      type = lib.types.raw;
      internal = true;
      description = "From a question to the first answer of this instance or a unit's, or else to the objects that exist.";
    };
  };

  config.internal = {
    explainOwn = explain;
    explain =
      question:
      let
        own = explain question;
        found = if own != [ ] then own else inUnits question;
      in
      if found != [ ] then { found = builtins.head found; } else { inherit known; };
  };
}
