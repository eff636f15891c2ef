# The Nix formatter and linter, compiled from their crates into the cache.

linter_crates=(nixfmt_rs@0.5.3 deadnix@1.3.1)
linters=$(cache_entry linters "${linter_crates[@]}")

install_linters() {
  say "compiling ${linter_crates[*]} into $1"
  # Unoptimised, they compile in a fraction of the time and are quick enough.
  CARGO_PROFILE_DEV_DEBUG=false quietly nice cargo install --locked --debug \
    --root "$1" --target-dir "$1/target" "${linter_crates[@]}"
  rm -rf "$1/target"
}

# sources PATTERN...: the checkout's files that match, whether or not git tracks them yet.
sources() {
  local file
  git -C "$root" ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -f $root/$file ]] || echo "$file"
  done
}
