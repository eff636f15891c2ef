# Gives an imported object back the priorities that its functions set, for the modules to meet. The
# functions themselves see only plain values.
#
#   withPriorities :: [ { before; after; } ] -> object -> definition
#
# A step is what one function was given and what it returned, the latest first.
{ lib, merge }:
let
  markerOf = value: merge.markerOf { inherit value; };

  # `lib.recursiveUpdate` leaves a map's keys beside those of a `mkIf`.
  opened =
    value:
    if markerOf value != "if" || value.condition != true then
      value
    else if merge.isMap value.content then
      opened (
        lib.recursiveUpdate (removeAttrs value [
          "_type"
          "condition"
          "content"
        ]) value.content
      )
    else
      value.content;

  # A marker leaves alone what it does not mention.
  within =
    key:
    { before, after }:
    let
      given = before.${key} or null;
      made = opened after;
    in
    {
      before = given;
      after = made.${key} or (if markerOf made == null then null else given);
    };

  below = steps: builtins.mapAttrs (key: at (map (within key) steps));

  at =
    steps: value:
    let
      changes = builtins.filter (step: step.before != step.after) steps;
      latest = opened (builtins.head changes).after;
    in
    if changes == [ ] then
      value
    else if markerOf latest == "override" then
      lib.mkOverride latest.priority value
    else if merge.isMap value then
      below changes value
    else
      value;
in
steps: if steps == [ ] then lib.id else below steps
