//! Names of older easykubenix revisions, which warn or still work.

use serde_json::json;

use crate::instance::instance;

#[test]
fn names_that_no_longer_matter_warn_and_can_be_read() {
    needs!("lib");
    let old = instance(&[
        r#"kubernetes.namespacedMappings.Toy = true; ekn.discriminator = "shop";
           gitops = { enable = true; branch = "out"; deployBranch = "deploy"; targets.apps = { path = "apps"; branch = "b"; }; };"#,
        r#"kubernetes.namespacedMappings.Game = false;
           kubernetes.objects.shop.ConfigMap.a.ekn.gitOpsTarget = "apps";"#,
    ]);
    (old.0.ekn().words("render --target apps").ok())
        .says("kind: ConfigMap")
        .says("`kubernetes.namespacedMappings` has no effect")
        .says("`ekn.discriminator` no longer decides what is pruned")
        .says("These have no effect: `gitops.branch`, `gitops.targets.apps.branch`.");
    let read = old.eval(
        "with config; [ { inherit (kubernetes.namespacedMappings) Toy Game Pod Node; } ekn.discriminator
           gitops.branch gitops.path gitops.targets.apps.path deployment.deployBranch deployment.units.apps.path ]",
    );
    let scopes = json!({ "Toy": true, "Game": false, "Pod": true, "Node": false });
    assert_eq!(
        read,
        json!([scopes, "shop", "out", "./", "apps", "deploy", "apps"])
    );
    assert_eq!(instance(&[]).0.ekn().arg("render").ok().stderr, "");
}

#[test]
fn an_objects_unit_is_read_and_written_by_either_name() {
    needs!("lib");
    let routed = instance(&[
        r#"deployment.units = lib.genAttrs [ "first" "rest" "last" ] (path: { inherit path; });
        importyaml.a = { src = ./a.yaml; deploymentUnit = "first"; };
        kubernetes.objects.shop.ConfigMap = {
          old.ekn.gitOpsTarget = "first";
          new.ekn.deploymentUnit = "first";
          none = { };
          moved.ekn.gitOpsTarget = "first";
          weak-old.ekn = { gitOpsTarget = lib.mkDefault "last"; deploymentUnit = "first"; };
          weak-new.ekn = { gitOpsTarget = "first"; deploymentUnit = lib.mkDefault "last"; };
        };
        kubernetes.objects.other.ConfigMap.copy.ekn = config.kubernetes.objects.shop.ConfigMap.none.ekn // { deploymentUnit = "last"; };
        kubernetes.transformers = [
          (o: if o.ekn.gitOpsTarget or null != null then o else lib.recursiveUpdate o { ekn.gitOpsTarget = "rest"; })
          (o: if o.metadata.name == "moved" then lib.recursiveUpdate o { ekn.deploymentUnit = "last"; } else o)
        ];
        kubernetes.filters = [ (o: o.ekn.gitOpsTarget == o.ekn.deploymentUnit) ];"#,
    ])
    .with("a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: imported, namespace: shop}}");
    let names = routed.eval(
        "lib.mapAttrs (_: u: map (o: o.metadata.name) u.objects) config.kubernetes.deploymentUnits",
    );
    let first = ["new", "old", "weak-new", "weak-old", "imported"];
    assert_eq!(
        names,
        json!({ "first": first, "rest": ["none"], "last": ["copy", "moved"] })
    );
}

#[test]
fn two_units_under_the_two_names_are_refused() {
    needs!("lib");
    let both = r#"{ gitOpsTarget = "a"; deploymentUnit = "b"; }"#;
    instance(&[&format!("kubernetes.namespace.ConfigMap.a.ekn = {both};")])
        .refusal()
        .says("ekn.deploymentUnit` has conflicting values");
    instance(&[&format!("kubernetes = {{ namespace.ConfigMap.a = {{ }}; transformers = [ (o: o // {{ ekn = {both}; }}) ]; }};")])
        .refusal()
        .says("Set only one");
}

#[test]
fn a_line_of_kubenix_is_shown_in_our_form() {
    needs!("lib");
    for (line, ours) in [
        (r#"configMaps.a.data.k = "v""#, "ConfigMap.a"),
        ("deployments.web.spec.replicas = 1", "Deployment.web"),
        ("namespaces.shop = { }", "Namespace.shop"),
        (r#"networkPolicies."a.b" = { }"#, r#"NetworkPolicy."a.b""#),
        ("ingresses.web = { }", "Ingress.web"),
        ("apps.v1.Deployment.web = { }", "Deployment.web"),
        ("ingressRoutes.web = { }", "<Kind>.web"),
    ] {
        instance(&[&format!("kubernetes.resources.{line};")])
            .refusal()
            .says(&format!("kubernetes.resources.default.{ours} = {{ … }};"));
    }
    let namespaces = instance(&["kubernetes.resources.jobs.ConfigMap.a = { };"]);
    assert_eq!(namespaces.names(), ["jobs/ConfigMap/a"]);
}

#[test]
fn a_configuration_of_many_optional_modules_renders_and_builds_its_script() {
    needs!("lib");
    let staged = instance(&[
        r#"options = {
          parts = lib.mkOption { type = lib.types.anything; };
          patches = lib.mkOption { type = lib.types.attrsOf lib.types.anything; };
        };"#,
        r#"parts.ports = lib.mkNamedList { web = { name = "web"; port = 80; }; };
        patches.values = lib.recursiveUpdate { on = lib.mkDefault false; } { list = lib.mkNumberedList { "0".a = 1; }; };
        kubernetes.resources = lib.mkIf true {
          shop.Service.a.spec = { inherit (config.parts) ports; };
          shop.Toy.a.spec = config.patches.values;
          shop.StatefulSet = lib.mkIf false { absent.spec.replicas = 1; };
        };
        kubernetes.apiMappings.Toy = "example.org/v1";
        kubernetes.transformers = [ (o: if o.spec.type or null == null then lib.recursiveUpdate o { metadata.annotations.a = "b"; } else o) ];
        kluctl.package = pkgs.writeShellScriptBin "kluctl" "";
        kluctl.preDeployScript = "cat ${config.internal.manifestJSONFile}";"#,
        "parts.ports = pkgs.lib.mkNamedList { tls.port = 443; };",
    ]);
    let script = staged.0.build("deploymentScript").join("bin/kubenixDeploy");
    let items = staged.0.program(&script).ok().json()["items"].take();
    let ports = json!([{ "name": "tls", "port": 443 }, { "name": "web", "port": 80 }]);
    assert_eq!(items[0]["spec"]["ports"], ports);
    assert_eq!(
        items[1]["spec"],
        json!({ "on": false, "list": [{ "a": 1 }] })
    );
}

#[test]
fn the_hash_of_a_whole_object_is_what_the_first_release_gave() {
    needs!("lib");
    let hashed = instance(&[
        r#"kubernetes.resources.a = let own = config.kubernetes.resources.a; in {
          ConfigMap.b.data.c = "d";
          Pod.p.metadata.annotations = {
            one = lib.hashAttrs own.ConfigMap.b;
            joined = lib.hashAttrs ({ } // own.ConfigMap.b or { } // own.ConfigMap.absent or { });
            several = lib.hashAttrs [ own.ConfigMap own.Secret.imported ];
          };
        };
        importyaml.a.src = ./a.yaml;"#,
    ])
    .with(
        "a.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: imported, namespace: a}}",
    );
    let one = "f134b0cbd17fac0f81f2bd7cbd073013";
    assert_eq!(
        hashed.object("Pod", "p")["metadata"]["annotations"],
        json!({ "one": one, "joined": one, "several": "9a4a7fbc075c15bcf84c41d0dd311ab7" })
    );
}

#[test]
fn a_module_patches_anothers_custom_resource_and_may_count_from_one() {
    needs!("lib");
    let shared = instance(&[
        r#"options.shapes = lib.mkOption { type = lib.types.anything; };
        config = {
          _module.args.shapes = config.shapes;
          shapes.role = secret: { passwordSecret.name = secret; };
          kubernetes.apiMappings.Database = "example.org/v1";
          kubernetes.resources.db.Database.main = {
            metadata.annotations."example.org/ignore" = true;
            spec.roles = lib.mkNamedList { owner.login = true; };
            spec.window = lib.mkIf false { open = true; };
            spec.steps = lib.mkNumberedList { "1".run = "first"; "10".run = "last"; "2".run = "second"; };
          };
        };"#,
        r#"imports = [ ({ shapes, ... }: { kubernetes.resources.db.Database.main.spec.roles.app = shapes.role "app"; }) ];"#,
    ]);
    let database = shared.object("Database", "main");
    assert_eq!(
        database["metadata"]["annotations"]["example.org/ignore"],
        "true"
    );
    assert_eq!(
        database["spec"],
        json!({
            "roles": [{ "name": "app", "passwordSecret": { "name": "app" } }, { "name": "owner", "login": true }],
            "steps": [{ "run": "first" }, { "run": "second" }, { "run": "last" }],
        })
    );
}
