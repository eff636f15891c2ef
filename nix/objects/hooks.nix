# Helm hooks have no meaning outside Helm. One that runs on install or upgrade becomes an ordinary
# object, and the others go.
#
#   hooks :: { lib; variablesOf; } -> [event] -> entry -> [entry]
{ lib, variablesOf }:
applyEvents:
let
  # A Job cannot be changed, so a changed one must be a new one.
  renamed =
    job:
    let
      stem = builtins.substring 0 54 (job.metadata.name or job.metadata.generateName);
      spec = builtins.toJSON (job.spec or { });
      # Substitution comes later, but changes the Job all the same.
      mentioned = builtins.concatLists (
        builtins.filter builtins.isList (builtins.split "[$][{]#?([A-Za-z0-9_]+)" spec)
      );
      variables = lib.optionalAttrs (mentioned != [ ] && job.ekn.substitute) (
        lib.filterAttrs (name: _: builtins.elem name mentioned) (variablesOf job.ekn.deploymentUnit)
      );
      hash = builtins.hashString "sha256" (
        spec + lib.optionalString (variables != { }) (builtins.toJSON variables)
      );
    in
    job
    // {
      metadata = removeAttrs job.metadata [ "generateName" ] // {
        name = "${lib.removeSuffix "-" stem}-${builtins.substring 0 8 hash}";
      };
    };

  eventsOf = hook: map (event: lib.toLower (lib.trim event)) (lib.splitString "," hook);
in
entry:
let
  hook = entry.object.metadata.annotations."helm.sh/hook" or null;
in
if hook == null then
  [ entry ]
else if lib.mutuallyExclusive (eventsOf hook) applyEvents then
  [ ]
else if entry.object.kind == "Job" then
  [ (entry // { object = renamed entry.object; }) ]
else
  [ entry ]
