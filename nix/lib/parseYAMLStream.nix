# parseYAMLStream :: { src; } -> [value]
# The documents of a YAML file, read as kubectl reads them, without the empty ones.
{ imports, ... }:
{ src }:
(imports.yaml {
  inherit src;
  values = true;
}).result.documents
