# The module system refuses a module of the wrong class only if it states its `_class`, and few do.
# This module catches the rest by their top-level options.
#
#   otherClass :: { here; other; names; advice; } -> module
{
  here,
  other,
  names,
  advice,
}:
{ lib, options, ... }:
let
  fault =
    name:
    "`${name}` belongs to modules of class \"${other}\", but is used in modules of class \"${here}\"";
in
{
  options = lib.genAttrs names (
    name:
    lib.mkOption {
      type = lib.types.raw;
      visible = false;
      apply =
        _: throw "${fault name}.${lib.optionalString (here == "tf") " Read it as `parent.${name}`."}";
      description = "${fault name}.";
    }
  );

  config.assertions = map (name: {
    assertion = !options.${name}.isDefined;
    message = "${lib.concatStringsSep ", " options.${name}.files}: ${fault name}. ${advice}";
  }) names;
}
