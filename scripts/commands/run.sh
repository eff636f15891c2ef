# ./dev run CMD...: runs CMD in the caller's folder. Only CMD writes to stdout.

if (($# == 0)); then
  say "run needs a command, as in: ./dev run ekn --help"
  exit 2
fi
set_up "${EKN_PROFILE:-release}"
exec "$@"
