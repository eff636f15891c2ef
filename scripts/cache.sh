# The cache outside the checkout, which several checkouts may use at once.

cache=${EKN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ekn-dev}

say() { printf 'dev: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 1
}

# cache_entry NAME PIN...: the folder for NAME at these pins. A new pin gets a new folder.
cache_entry() {
  local sum
  sum=$(cksum <<<"$*")
  echo "$cache/$1-${sum%% *}"
}

is_installed() { [[ -e $1/.complete ]]; }

# install_once FOLDER FUNCTION: has FUNCTION fill FOLDER, unless an earlier run completed it.
install_once() {
  local folder=$1
  is_installed "$folder" && return
  mkdir -p "$cache"
  (
    flock 9
    is_installed "$folder" && exit
    rm -rf "$folder"
    mkdir "$folder"
    "$2" "$folder" >&2 9>&- </dev/null
    touch "$folder/.complete"
  ) 9>"$folder.lock"
}

# quietly CMD...: shows what CMD printed only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "this failed: $*"$'\n'"$output"
}
