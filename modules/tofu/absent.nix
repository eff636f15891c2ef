# For a Kubernetes instance, which has no `tofu.*` options: says where they go.
import ./otherClass.nix {
  here = "kubernetes";
  other = "tf";
  names = [ "tofu" ];
  advice = "Give that module a unit: deployment.units.infra = { class = \"tf\"; path = \"infra\"; modules = [ … ]; };";
}
