# Carries the priorities that an import's function sets past the later functions, which see plain
# values, to the modules. They travel in the object, as `ekn.priorities`.
{ lib, merge }:
let
  inherit (builtins) concatMap isAttrs;

  # Those on a map's keys. What stands inside a list or a merge has met its rivals already.
  find =
    path: before: after:
    let
      marker = merge.markerOf { value = after; };
    in
    if !isAttrs after || before == after || !merge.isMap after then
      [ ]
    else if marker == "override" then
      lib.optional (path != [ ] && path != [ "ekn" ]) {
        inherit path;
        inherit (after) priority;
      }
    else if marker == "if" && after.condition == true then
      find path before after.content
    else if marker == null then
      concatMap (key: find (path ++ [ key ]) (before.${key} or null) after.${key}) (
        builtins.attrNames after
      )
    else
      [ ];
in
{
  # note :: what a function was given -> what it made -> that, resolved -> object
  note =
    before: made: object:
    let
      found = find [ ] before made;
    in
    if found == [ ] then
      object
    else
      lib.recursiveUpdate object { ekn.priorities = object.ekn.priorities or [ ] ++ found; };

  # restore :: object -> definition
  restore =
    object:
    let
      bare = object // {
        ekn = removeAttrs object.ekn [ "priorities" ];
      };
      updates = map (each: {
        inherit (each) path;
        update = lib.mkOverride each.priority;
      }) (builtins.filter (each: lib.hasAttrByPath each.path bare) object.ekn.priorities);
    in
    if object ? ekn.priorities then lib.updateManyAttrsByPath updates bare else object;
}
