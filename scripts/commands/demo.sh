# ./dev demo: builds the demo's manifests, says where they are, and validates them.

set_up "${EKN_PROFILE:-release}"
cd "$root" || exit

manifests=$(nix build --no-link --print-out-paths --file . manifestYAMLFile)
echo "The demo's manifests: $manifests"
nix run --file . validationScript
