# Reads back the derivation of an `import` or `helm` step: `{ objects; warnings; encryptedFiles; }`.
#
# `mentioned` is a string whose context the objects must regain. `fromJSON` refuses context, so it
# rides on each object's `apiVersion` to whichever output holds that object.
{
  drv,
  mentioned ? "",
}:
let
  text = builtins.readFile drv;
  result = builtins.fromJSON (builtins.unsafeDiscardStringContext text);
  context = builtins.substring 0 0 text + builtins.substring 0 0 mentioned;
  regain = object: object // { apiVersion = object.apiVersion + context; };
in
if builtins.hasContext context && result ? objects then
  result // { objects = map regain result.objects; }
else
  result
