# ./dev bench [ARG...]: the benchmark in benches/, on release binaries.

[[ " $* " =~ \ (-h|--help)\  ]] || set_up "${EKN_PROFILE:-release}"
cd "$root" || exit
# It only starts the programs on PATH and times them, so it needs no optimised build itself.
exec cargo test --quiet --bench ratios -- "$@"
