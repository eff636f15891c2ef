{
  description = "A stand-in for nixpkgs, made of the programs that ./dev installed";

  outputs =
    _:
    let
      pkgs = import ./. { };
    in
    {
      inherit (pkgs) lib;
      legacyPackages.${pkgs.stdenv.hostPlatform.system} = pkgs;
    };
}
