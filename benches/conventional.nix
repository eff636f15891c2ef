# The baseline that our merge is measured against: a submodule for each object, `types.json` inside.
{ lib, apiVersions }:
modules:
let
  inherit (lib.types) attrsOf json submodule;

  options.kubernetes.objects = lib.mkOption {
    type = attrsOf (
      attrsOf (
        attrsOf (submodule {
          freeformType = json;
        })
      )
    );
  };

  inherit ((lib.evalModules { modules = modules ++ [ { inherit options; } ]; }).config) kubernetes;

  each = attrs: f: lib.concatLists (lib.mapAttrsToList f attrs);
in
each kubernetes.objects (
  namespace: kinds:
  each kinds (
    kind:
    lib.mapAttrsToList (
      name: object:
      object
      // {
        inherit kind;
        apiVersion = apiVersions.${kind};
        metadata = object.metadata // {
          inherit name namespace;
        };
      }
    )
  )
)
