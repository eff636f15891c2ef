# `<object>.ekn`: what ekn is told about an object. It never reaches the output.
{ lib, merge }:
let
  defaults = {
    deploymentUnit = null;
    novalidate = false;
    substitute = true;
  };

  expected = {
    deploymentUnit = value: value == null || builtins.isString value;
    novalidate = builtins.isBool;
    substitute = builtins.isBool;
  };

  absent = {
    after = "Order kinds with `ekn.resourcePriority`.";
    probe = "`ekn kubeapply` retries while a webhook starts, and `--wait` waits for readiness.";
  };

  check =
    loc: files: key: value:
    let
      place = merge.showLocation (
        loc
        ++ [
          "ekn"
          key
        ]
      );
      from = "(${lib.concatStringsSep ", " files})";
    in
    if absent ? ${key} then
      throw (import ../notSupported.nix place "${absent.${key}} ${from}")
    else if !expected ? ${key} then
      throw ''
        `${place}` does not exist ${from}.${merge.suggest key (builtins.attrNames defaults)}
        An object's `ekn` takes `deploymentUnit`, `novalidate` and `substitute`.''
    else
      expected.${key} value
      || throw "`${place}` must be ${
        if key == "deploymentUnit" then "a unit's name or null" else "`true` or `false`"
      } ${from}.";
in
{
  # complete :: location -> files -> the source's defaults -> what was given -> settings
  complete =
    loc: files: inherited: given:
    let
      # The old name stays silent: a warning here would have to read every object.
      renamed =
        if given ? gitOpsTarget then
          removeAttrs given [ "gitOpsTarget" ] // { deploymentUnit = given.gitOpsTarget; }
        else
          given;
    in
    if given == { } then
      defaults // inherited
    else if !builtins.isAttrs given then
      throw "`${merge.showLocation loc}.ekn` must be an attribute set (${lib.concatStringsSep ", " files})."
    else
      assert builtins.all (key: check loc files key renamed.${key}) (builtins.attrNames renamed);
      defaults // inherited // renamed;
}
