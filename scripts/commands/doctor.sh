# ./dev doctor: lists each program and nixpkgs' lib with its version. It installs nothing.

missing=0

row() { printf '%-24s %s\n' "$1" "$2"; }

# check PROGRAM ARG...: the arguments make PROGRAM print its version.
check() {
  local output
  if output=$("$@" 2>&1 </dev/null); then
    [[ ! $output =~ [0-9]+(\.[0-9]+)+ ]] || output=${BASH_REMATCH[0]}
    row "$1" "$output"
  else
    row "$1" "missing (./dev test sets it up)"
    missing=1
  fi
}

for program in cargo git nix etcd kube-apiserver kube-controller-manager tofu sops age flux yq shellcheck nixfmt deadnix docker-registry; do
  check "$program" --version
done
check kubectl version --client
check helm version --short
in_dev_shell || check helm3 version --short
check kustomize version

if in_dev_shell; then
  row "nixpkgs' lib" "$(nix eval --raw "$EKN_HOST_NIXPKGS#lib.version")"
elif has_lib; then
  row "nixpkgs' lib" "$(<"$lib_cache/source/lib/.version") ($lib_revision)"
else
  row "nixpkgs' lib" "missing (./dev test fetches it; without GitHub, first $lib_remedy)"
  missing=1
fi
exit "$missing"
