# importYaml :: { src; … } -> definitions
# The objects of a YAML file or folder, for `config` or `mkMerge`. The arguments are those of `importyaml.<name>`.
{ imports, ... }:
{
  src,
  transformers ? [ ],
  overrides ? [ ],
  crdSplit ? true,
  deploymentUnit ? null,
  substitute ? true,
}:
imports.fragment {
  inherit (imports.yaml { inherit src; }) label result;
  inherit
    transformers
    overrides
    crdSplit
    deploymentUnit
    substitute
    ;
}
