# An application written by hand. The keys give each object its namespace, kind and name.
{ config, lib, ... }:
let
  inherit (config.kubernetes.objects) shop;
in
{
  kubernetes.objects.shop = {
    ConfigMap.web.data."default.conf" = ''
      server {
        listen 8080;
        location / { return 200 "Welcome to the shop\n"; }
      }
    '';

    Deployment.web.spec = {
      replicas = 2;
      # One field may read another, so the selector cannot drift from the labels.
      selector.matchLabels = shop.Deployment.web.spec.template.metadata.labels;
      template = {
        metadata.labels.app = "web";
        # The pods restart whenever the configuration changes.
        metadata.annotations.config = lib.hashAttrs shop.ConfigMap.web.data;
        spec.containers = [
          {
            name = "web";
            image = "nginxinc/nginx-unprivileged:1.29";
            volumeMounts = [
              {
                name = "config";
                mountPath = "/etc/nginx/conf.d";
              }
            ];
          }
        ];
        spec.volumes = [
          {
            name = "config";
            configMap.name = "web";
          }
        ];
      };
    };

    Service.web.spec = {
      selector = shop.Deployment.web.spec.selector.matchLabels;
      ports = [
        {
          port = 80;
          targetPort = 8080;
        }
      ];
    };
  };
}
