# Reads a YAML or JSON file, or a folder of them, into JSON for `builtins.fromJSON`:
# `{ objects; warnings; encryptedFiles; }`, or with `values` any `{ documents; }`.
#
#   import :: programs -> { name; src; values ? false; } -> derivation
programs:
{
  name,
  src,
  values ? false,
}:
import ../step.nix programs {
  name = "${name}.json";
  args = [
    "import"
    "--for-modules"
    "${src}"
  ]
  ++ (if values then [ "--values" ] else [ ]);
}
