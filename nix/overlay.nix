# Adds our binaries and chart functions to nixpkgs. Binaries that it already has are kept.
final: prev:
let
  programs = import ./programs.nix (removeAttrs final (builtins.attrNames binaries));

  binaries = {
    ekn = prev.ekn or programs.ekn;
    ekn-build = prev.ekn-build or programs.ekn-build;
  };
in
binaries
// {
  fetchHelm = import ./fetchHelm.nix programs;
  renderChart = import ./renderChart.nix {
    inherit (final) lib;
    inherit programs;
  };
}
