# Content hashes of values and objects.
{ seeds, ... }:
{
  # hashAttrs :: value -> string
  # For an annotation that restarts a workload when its configuration changes.
  hashAttrs = value: builtins.hashString "md5" (builtins.toJSON value);

  # stampManifestHash :: object -> object
  # Adds `ekn.dev/manifest-hash`, but not where a secret could be guessed from it.
  stampManifestHash =
    object:
    let
      key = "ekn.dev/manifest-hash";
      given = object.metadata.annotations or null;
      annotations = if given == null then { } else removeAttrs given [ key ];
      metadata = removeAttrs (object.metadata or { }) [ "annotations" ];
      bare = object // {
        metadata = if annotations == { } then metadata else metadata // { inherit annotations; };
      };
      hash = "sha256:${builtins.hashString "sha256" (builtins.toJSON bare)}";
    in
    if object ? sops || seeds.isSeededObject object then
      object
    else
      object
      // {
        metadata = metadata // {
          annotations = annotations // {
            ${key} = hash;
          };
        };
      };
}
