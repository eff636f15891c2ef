# nixpkgs' lib at its pinned revision, checked against its hash and cached.

lib_source=${EKN_NIXPKGS_LIB:-https://github.com/nix-community/nixpkgs.lib}
lib_revision=de42d44212d207476489bce163375d8306a26d59
lib_hash=sha256-0iaTCZDEORJeWamOjfDZaoZZx686f7QO5oL3ynmj+ew=
lib_cache=$(cache_entry nixpkgs-lib "$lib_revision")
lib_remedy="set EKN_NIXPKGS_LIB to a git URL or path of nix-community/nixpkgs.lib that has revision $lib_revision"

has_lib() { [[ $lib_source != none ]] && is_installed "$lib_cache"; }

# Every step is checked by hand: `set -e` is off under the caller's `||`.
install_lib() {
  local git=(git --git-dir "$1/git") source=$lib_source hash
  [[ ! -e $source ]] || source=$(readlink -f "$source")
  quietly git init --bare "$1/git"
  GIT_TERMINAL_PROMPT=0 quietly timeout 120 "${git[@]}" fetch --depth 1 -- "$source" "$lib_revision"
  mkdir "$1/source"
  "${git[@]}" -c core.autocrlf=false archive "$lib_revision" | tar -x -C "$1/source" || exit
  rm -rf "$1/git"
  hash=$(nix hash path "$1/source")
  [[ $hash == "$lib_hash" ]] || die "nixpkgs' lib from $source has the hash $hash, not $lib_hash"
}

# Gets the lib if it can. A source that failed is left alone for an hour, so that `./dev run` stays quick.
fetch_lib() {
  local failed
  has_lib && return
  failed=$(cache_entry unreachable "$lib_source")
  if [[ $lib_source != none && (-n ${EKN_NIXPKGS_LIB:-} || -z $(find "$failed" -mmin -60 2>/dev/null)) ]]; then
    install_once "$lib_cache" install_lib || touch "$failed"
  fi
  has_lib || say "nixpkgs' lib is out of reach, so modules cannot be evaluated; $lib_remedy"
}
