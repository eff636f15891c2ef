# ./dev fmt [FILE.nix...]: formats the Rust and Nix files, or only the Nix files given.

set_up_linters
(($# == 0)) || exec nixfmt "$@"
cd "$root" || exit
cargo fmt
sources '*.nix' | xargs -d '\n' nixfmt
