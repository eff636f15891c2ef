# pkgs.renderChart: fetches and renders a chart, CRDs included, outside the module system.
#
#   renderChart :: { chart; name; namespace; … } -> { crds; objects; resources; }
#
# `crds` and `objects` are lists; `resources` is `objects` filed for `kubernetes.resources`.
{ pkgs }:
let
  inherit (import ./specialArgs.nix { inherit pkgs; }) ekn;
  inherit (ekn.internal) imports;
  fetchHelm = pkgs.fetchHelm or (pkgs.callPackage ./fetchHelm.nix { });
in
{
  chart,
  name,
  namespace,
  values ? { },
  kubeVersion ? null,
  noHooks ? false,
  apiVersions ? null,
}:
let
  release = imports.helm {
    inherit
      name
      namespace
      values
      kubeVersion
      noHooks
      ;
    chart =
      if chart ? repoURL then
        fetchHelm {
          inherit (chart) version sha256;
          repo = chart.repoURL;
          chart = chart.name;
        }
      else
        chart;
    apiVersions = if apiVersions == null then [ ] else apiVersions;
    includeCRDs = true;
  };
  split = builtins.partition (object: object.kind == "CustomResourceDefinition") (
    pkgs.lib.showWarnings release.result.warnings release.result.objects
  );
in
{
  crds = split.right;
  objects = split.wrong;
  resources = imports.file release.label split.wrong;
}
