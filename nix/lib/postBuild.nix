# Writes the expressions of `postBuild`, whose `${` Nix would otherwise take for its own.
{ lib, ... }:
let
  # src/substitute/typed.rs reads the same text.
  typedMark = "\${ekn_typed:=}";

  ref =
    expression:
    if builtins.isString expression && expression != "" && !lib.hasPrefix "$" expression then
      "\${${expression}}"
    else
      throw ''
        `ekn.lib.postBuild` takes what stands between `''${` and `}`, not ${
          lib.generators.toPretty { } expression
        }.
        Write `ref "region"`, or `ref "region:=eu-west-1"`.'';
in
{
  # ref :: string -> string
  # A reference that gives a string: `ref "env:=dev"` is `${env:=dev}`.
  inherit ref;

  # typed :: string -> string
  # A whole field that becomes a number, a boolean or null if its result reads as one.
  typed = expression: typedMark + ref expression;

  # escape :: string -> string
  # Text that substitution gives back unchanged: `escape "echo ${HOME}"` is `echo $${HOME}`.
  escape =
    text:
    # A lone `$` means nothing, unless it comes last and a reference is put after it.
    lib.concatMapStrings (
      part:
      if builtins.isList part then lib.replaceStrings [ "$" ] [ "$$" ] (builtins.head part) else part
    ) (builtins.split "([$]+[{]|[$][$]+|[$]$)" text);
}
