# The sources of values that are known only at apply time. src/secret/source.rs says the same for `ekn`.
{ seeds, ... }:
let
  # The group of each kind that an operator must get encrypted. `ekn` reads the same file.
  groups = builtins.fromJSON (builtins.readFile ../../src/bundle/operator-decrypts.json);

  isForAnOperator =
    object: groups.${object.kind} or null == builtins.head (builtins.split "/" object.apiVersion);

  isSeeded = seeds.isSeededObject;
in
rec {
  isEncrypted = object: object ? sops;

  # Whether it is one for ekn or an engine to decrypt, given its `ekn.decrypt` or null.
  needsDecrypting =
    object: decrypt:
    isEncrypted object && (if decrypt == null then !isForAnOperator object else decrypt);

  # Whether something stands in the place of a secret value.
  withholdsValues = object: isEncrypted object || isSeeded object;

  # Whether an apply must put a value in, given the object's `ekn.decrypt` or null.
  isFilledAtApply = object: decrypt: needsDecrypting object decrypt || isSeeded object;

  # Whether only `ekn kubeapply` can, so that the deploy branch must not hold the object.
  isKeptOffTheBranch = isSeeded;
}
