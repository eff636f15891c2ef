# Reads back the derivation of an `import` or `helm` step: `{ objects; warnings; encryptedFiles; }`.
#
# `fromJSON` refuses context, so the result also has `context`: an empty string with that of the
# file and of `mentioned`, which the objects must regain when they are rendered.
{
  drv,
  mentioned ? "",
}:
let
  # `ekn` looks for these words to explain an infinite recursion.
  text = builtins.addErrorContext "while reading the options of an import" (builtins.readFile drv);
in
builtins.fromJSON (builtins.unsafeDiscardStringContext text)
// {
  context = builtins.substring 0 0 text + builtins.substring 0 0 mentioned;
}
