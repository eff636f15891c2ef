# Builds the crate's binary `pname`. The other attributes go to `buildRustPackage`.
{ lib, rustPlatform }:
{ pname, meta, ... }@attrs:
rustPlatform.buildRustPackage (
  attrs
  // {
    inherit ((lib.importTOML ../../Cargo.toml).package) version;

    # Only what the compiler reads, so that a change to a module or a page rebuilds nothing.
    src = lib.fileset.toSource {
      root = ../..;
      fileset = lib.fileset.unions [
        ../../Cargo.lock
        ../../Cargo.toml
        ../../src
      ];
    };
    cargoLock.lockFile = ../../Cargo.lock;
    cargoBuildFlags = [
      "--bin"
      pname
    ];

    # The tests drive Nix itself, so they cannot run inside a build. `./dev test` runs them.
    doCheck = false;

    meta = meta // {
      license = lib.licenses.mit;
      mainProgram = pname;
      platforms = lib.platforms.unix;
    };
  }
)
