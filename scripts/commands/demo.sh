# ./dev demo: builds the demo's manifests, says where they are, and validates them.

set_up "${EKN_PROFILE:-release}"
cd "$root" || exit

if in_dev_shell || has_lib; then
  manifests=$(nix build --no-link --print-out-paths --file . manifestYAMLFile)
  echo "The demo's manifests: $manifests"
  exec nix run --file . validationScript
fi

manifests=$(nix build --no-link --print-out-paths --file scripts/demoChart.nix)
echo "The demo's chart, rendered without the modules: $manifests"
exec ekn validate --manifests "$manifests"
