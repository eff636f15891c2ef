# name -> the path that scripts/host.sh stored under it. Unlike `builtins.storePath`, this works in flakes.
name:
let
  path = (import ./stored.nix).${name};
in
builtins.appendContext path { ${path}.path = true; }
