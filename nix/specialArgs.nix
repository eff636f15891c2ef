# The special arguments that ekn's modules need, for those who call `evalModules` themselves.
#
#   lib.evalModules { specialArgs = ekn.lib.specialArgs pkgs; modules = [ ekn.nixosModules.default … ]; }
pkgs: import ./arguments.nix { inherit pkgs; }
