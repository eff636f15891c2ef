# The files that the compiler reads for one binary, so that an edit to any other rebuilds nothing.
# A new `ekn-build` would render every chart again.
#
#   source :: lib -> "ekn" | "ekn-build" -> source
lib: binary:
let
  inherit (lib) fileset;

  isCli = binary == "ekn";
  unmet = if isCli then "test|fuzzing" else ''test|fuzzing|feature = "cli"'';

  # The files of the modules that `parent` declares under a condition that this build does not meet.
  leftOutBy =
    parent:
    let
      declaration = "#\\[cfg\\((${unmet})\\)]\r?\n(pub[^ ]* )?mod ([a-z0-9_]+);";
      found = builtins.filter builtins.isList (builtins.split declaration (builtins.readFile parent));
      filesOf = name: [
        (dirOf parent + "/${name}")
        (dirOf parent + "/${name}.rs")
      ];
    in
    builtins.filter builtins.pathExists (builtins.concatMap (each: filesOf (lib.last each)) found);

  parents = fileset.fileFilter (file: file.name == "lib.rs" || file.name == "mod.rs") ../../src;

  leftOut = builtins.concatMap leftOutBy (fileset.toList parents) ++ [
    (if isCli then ../../src/bin/ekn-build else ../../src/bin/ekn)
  ];
in
fileset.toSource {
  root = ../..;
  fileset = fileset.unions [
    ../../Cargo.lock
    ../../Cargo.toml
    (fileset.difference ../../src (fileset.unions leftOut))
  ];
}
