# The type of an option that holds objects. It takes anything and merges nothing: the option's module
# hands the definitions to `tree` in ./default.nix, where each object's files can be kept.
lib:
lib.mkOptionType {
  name = "kubernetesObjects";
  description = "attribute set of Kubernetes objects";
  check = _: true;
  merge = _: _: null;
}
