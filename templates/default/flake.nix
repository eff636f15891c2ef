{
  description = "A Kubernetes cluster's configuration";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixpkgs-unstable";
    # Replace this with where you got ekn: the URL of its repository, or your checkout.
    ekn.url = "git+file:///path/to/ekn";
    ekn.inputs.nixpkgs.follows = "nixpkgs";
  };

  outputs =
    { nixpkgs, ekn, ... }:
    let
      eachSystem = nixpkgs.lib.genAttrs [
        "aarch64-darwin"
        "aarch64-linux"
        "x86_64-linux"
      ];

      cluster = eachSystem (
        system:
        ekn.lib.easykubenix {
          pkgs = nixpkgs.legacyPackages.${system};
          modules = [ ./cluster.nix ];
        }
      );
    in
    {
      # What `ekn` reads. Add one for each cluster, and choose with `--flake .#NAME`.
      eknConfig = eachSystem (system: {
        default = cluster.${system};
      });

      packages = eachSystem (system: {
        default = cluster.${system}.manifestYAMLFile;
        inherit (cluster.${system}) bundle manifestYAMLFile validationScript;
        inherit (ekn.packages.${system}) ekn;
      });

      checks = eachSystem (system: {
        validation = cluster.${system}.validationCheck;
      });
    };
}
