# Helm hooks have no meaning outside Helm. One that runs on install or upgrade becomes an ordinary
# object, and the others go.
#
#   hooks :: { lib } -> [event] -> entry -> [entry]
{ lib }:
applyEvents:
let
  # A Job cannot be changed, so a changed one must be a new one.
  renamed =
    job:
    let
      stem = builtins.substring 0 54 (job.metadata.name or job.metadata.generateName);
      hash = builtins.hashString "sha256" (builtins.toJSON (job.spec or { }));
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
