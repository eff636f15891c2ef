# The final objects, for other modules to read.
{
  config,
  ekn,
  lib,
  ...
}:
let
  inherit (lib) mkOption types;
  inherit (config.internal) final;

  # Storing reads no more than the names, so one object may be made from another that it finds here.
  stored = ekn.internal.imports.file "kubernetes.generated" (
    map (entry: {
      inherit (entry.unchecked) apiVersion kind metadata;
      inherit (entry) object;
    }) final
  );
in
{
  options.kubernetes = {
    generated = mkOption {
      type = types.raw // {
        description = "list of Kubernetes objects";
      };
      readOnly = true;
      description = ''
        The final objects, routed or not, without their units' labels and annotations. Raw files and
        the objects of units' own `modules` are not among them.
      '';
    };

    generatedByPath = mkOption {
      type = types.raw // {
        description = "attribute set of Kubernetes objects";
      };
      readOnly = true;
      description = "`generated` as `<namespace or none>.<Kind>.<name>`.";
    };
  };

  config.kubernetes = {
    generated = map config.internal.objects.listFields.lazily final;
    generatedByPath = config.internal.objects.objectsOf stored;
  };
}
