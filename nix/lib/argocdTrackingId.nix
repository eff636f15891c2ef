# argocdTrackingId :: { app; namespace; } -> object -> string | null
# The value of `argocd.argoproj.io/tracking-id` by which Argo CD knows an object as its own.
{ kinds, ... }:
{ app, namespace }:
object:
let
  group = kinds.groupOf object.apiVersion;
  own = object.metadata.namespace or null;
in
if group == "apiextensions.k8s.io" && object.kind == "CustomResourceDefinition" then
  null
else
  "${app}:${group}/${object.kind}:${
    if own == null || own == "" then namespace else own
  }/${object.metadata.name}"
