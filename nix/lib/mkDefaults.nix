# mkDefaults :: value -> value
# Puts `mkDefault` on every leaf. A list is one leaf, and a marker is left as it is.
{ lib, merge, ... }:
let
  mkDefaults =
    value:
    if value ? _type then
      value
    else if merge.isMap value then
      builtins.mapAttrs (_: mkDefaults) value
    else
      lib.mkDefault value;
in
mkDefaults
