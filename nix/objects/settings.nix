# `<object>.ekn`: what ekn is told about an object. It never reaches the output.
{ lib, merge }:
let
  defaults = {
    deploymentUnit = null;
    novalidate = false;
    substitute = true;
  };

  known = builtins.attrNames defaults;

  absent = {
    after = "Order kinds with `ekn.resourcePriority`.";
    probe = "`ekn kubeapply` retries while a webhook starts, and `--wait` waits for readiness.";
  };

  isUnit = value: value == null || builtins.isString value;

  refuse =
    loc: files: settings:
    let
      unknown = builtins.attrNames (removeAttrs settings known);
      key =
        if unknown != [ ] then
          builtins.head unknown
        else if !isUnit settings.deploymentUnit then
          "deploymentUnit"
        else if builtins.isBool settings.novalidate then
          "substitute"
        else
          "novalidate";
      place = "${merge.showLocation loc}.ekn.${key}";
      from = "(${lib.concatStringsSep ", " files})";
    in
    if absent ? ${key} then
      throw (import ../notSupported.nix place "${absent.${key}} ${from}")
    else if unknown != [ ] then
      throw ''
        `${place}` does not exist ${from}.${merge.suggest key known}
        An object's `ekn` takes `deploymentUnit`, `novalidate` and `substitute`.''
    else
      throw "`${place}` must be ${
        if key == "deploymentUnit" then "a unit's name or null" else "`true` or `false`"
      } ${from}.";
in
{
  inherit defaults;

  # complete :: location -> files -> the settings so far -> what was given -> settings
  complete =
    loc: files: inherited: given:
    let
      # The old name stays silent: a warning here would have to read every object.
      settings =
        if given ? gitOpsTarget then
          inherited // removeAttrs given [ "gitOpsTarget" ] // { deploymentUnit = given.gitOpsTarget; }
        else
          inherited // given;
    in
    if !builtins.isAttrs given then
      throw "`${merge.showLocation loc}.ekn` must be an attribute set (${lib.concatStringsSep ", " files})."
    else if
      removeAttrs settings known == { }
      && isUnit settings.deploymentUnit
      && builtins.isBool settings.novalidate
      && builtins.isBool settings.substitute
    then
      settings
    else
      refuse loc files settings;
}
