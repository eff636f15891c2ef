# argocdTrackingId :: { app; namespace; } -> object -> string | null
# The value of `argocd.argoproj.io/tracking-id` by which Argo CD knows an object as its own.
{ kinds, secretSources, ... }:
{ app, namespace }:
object:
let
  group = kinds.groupOf object.apiVersion;
  own = object.metadata.namespace or null;
in
if group == "apiextensions.k8s.io" && object.kind == "CustomResourceDefinition" then
  null
# It is not on the branch, and Argo CD prunes what it tracks and does not find there.
else if secretSources.isKeptOffTheBranch object then
  null
else
  "${app}:${group}/${object.kind}:${
    if own == null || own == "" then namespace else own
  }/${object.metadata.name}"
