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

      # nixpkgs has kube-apiserver for Linux only.
      onLinux = system: nixpkgs.lib.optionalAttrs (nixpkgs.lib.hasSuffix "-linux" system);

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

      packages = eachSystem (
        system:
        {
          default = cluster.${system}.manifestYAMLFile;
          inherit (cluster.${system}) bundle manifestYAMLFile;
          inherit (ekn.packages.${system}) ekn;
        }
        // onLinux system { inherit (cluster.${system}) validationScript; }
      );

      checks = eachSystem (
        system:
        {
          manifests = cluster.${system}.manifestYAMLFile;
        }
        // onLinux system { validation = cluster.${system}.validationCheck; }
      );
    };
}
