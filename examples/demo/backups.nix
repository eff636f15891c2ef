# A CRD and its custom resource. The CRD also tells ekn the `apiVersion` of a Backup.
{
  kubernetes.objects.none.CustomResourceDefinition."backups.shop.example".spec = {
    group = "shop.example";
    scope = "Namespaced";
    names = {
      kind = "Backup";
      plural = "backups";
    };
    versions = [
      {
        name = "v1";
        served = true;
        storage = true;
        schema.openAPIV3Schema = {
          type = "object";
          properties.spec = {
            type = "object";
            required = [ "schedule" ];
            properties = {
              schedule.type = "string";
              keep = {
                type = "integer";
                minimum = 1;
              };
            };
          };
        };
      }
    ];
  };

  kubernetes.objects.shop.Backup.nightly.spec = {
    schedule = "0 3 * * *";
    keep = 7;
  };
}
