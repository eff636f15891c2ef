//! `postBuild.by = "flux"` and `ekn.lib.fluxKustomization`, against the real Flux.

use serde_json::{Value, json};

use crate::flux_build::{comparable, flux_build};
use crate::support::{Project, checkout};
use crate::{encrypt, evaluate, named, objects};

/// Commits the configuration, and checks its deploy branch out as the folder `branch`.
fn deploy(project: &Project, flags: &[&str], branch: &str) -> String {
    project.commit_all();
    let warnings = project.ekn().arg("commit").args(flags).ok().stderr;
    project
        .git()
        .words("worktree add --quiet branch")
        .arg(branch)
        .ok();
    warnings
}

/// What Flux makes of the unit in the folder `unit`, with the Kustomization that was committed.
fn applied_by_flux(project: &Project, unit: &str) -> Vec<Value> {
    let file = format!("branch/flux-system/Kustomization/{unit}.yaml");
    let build = flux_build(project, unit, &format!("branch/{unit}"), &file);
    comparable(&build.arg("--strict-substitute").ok().stdout)
}

#[test]
fn the_example_serves_two_clusters_from_one_set_of_modules() {
    needs!("lib", "flux", "git");
    let example = checkout().join("examples/two-clusters");
    let flags = |cluster| ["-f", example.to_str().unwrap(), "-A", cluster];
    let project = Project::new();
    let staging = objects(
        &project
            .ekn()
            .arg("render")
            .args(flags("staging"))
            .ok()
            .stdout,
    );
    let warnings = deploy(&project, &flags("production"), "deploy/production");
    assert!(!warnings.contains("Flux would"), "{warnings}");
    assert!(
        project
            .read("branch/shop/shop/Deployment/web.yaml")
            .contains("${replicas:=1}")
    );
    let production = applied_by_flux(&project, "shop");

    let clusters = [(staging, "staging", 1, 0), (production, "production", 4, 2)];
    for (objects, name, replicas, available) in clusters {
        assert_eq!(
            named(&objects, "Deployment", "web")["spec"]["replicas"],
            replicas
        );
        assert_eq!(
            named(&objects, "PodDisruptionBudget", "web")["spec"]["minAvailable"],
            available
        );
        let files = &named(&objects, "ConfigMap", "web")["data"];
        assert_eq!(
            files["site.json"],
            format!(r#"{{"title":"Shop ({name})"}}"#)
        );
        assert!(
            files["start.sh"]
                .as_str()
                .unwrap()
                .contains(" ${WORKERS:-2};")
        );
    }
}

#[test]
fn flux_honours_a_prefix_an_exemption_and_defaults_with_no_variable() {
    needs!("lib", "flux", "git");
    let project = Project::with_module(
        r#"{ config, ekn, ... }: {
          deployment.deployBranch = "deploy";
          deployment.units.apps = {
            path = "apps";
            postBuild = { enable = true; by = "flux"; prefix = "flux_"; };
          };
          kubernetes.objects.flux-system.Kustomization.apps =
            ekn.lib.fluxKustomization { inherit config; unit = "apps"; };
          kubernetes.objects.shop.ConfigMap = {
            "\${flux_name:=script}" = {
              ekn.deploymentUnit = "apps";
              data = { "run.sh" = "echo \${my_env} $$ \${a[0]}\n"; env = "\${flux_env:=dev}"; port = "\${flux_port:=80}"; };
            };
            chart = {
              ekn = { deploymentUnit = "apps"; substitute = false; };
              data.dashboard = "\${flux_env} $$";
            };
          };
        }"#,
    );
    let warnings = deploy(&project, &[], "deploy");
    assert!(
        warnings.contains("data.port: Flux makes this a number, not a string"),
        "{warnings}"
    );
    let applied = applied_by_flux(&project, "apps");
    let expected = json!({ "run.sh": "echo ${my_env} $$ ${a[0]}\n", "env": "dev", "port": 80 });
    assert_eq!(named(&applied, "ConfigMap", "script")["data"], expected);
    assert_eq!(
        named(&applied, "ConfigMap", "chart")["data"]["dashboard"],
        "${flux_env} $$"
    );
}

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: shop\nstringData:\n  password: hunter2\n";

/// The transformer reads into every `spec`, the Kustomizations' too, and routes the Secret.
const UNITS: &str = r#"{ config, ekn, lib, ... }: {
  importyaml.flux = { src = ./flux.yaml; substitute = false; };
  importyaml.db.src = ./db.yaml;
  kubernetes.rawFiles = [ { path = ./raw.yaml; deploymentUnit = "raw"; } ];
  kubernetes.transformers = [
    (o: if o ? spec.template || o.kind != "Secret" then o else lib.recursiveUpdate o { ekn.deploymentUnit = "apps"; })
  ];
  kubernetes.filters = [
    (o: o ? sops || builtins.elem o.metadata.name [ "flux-system" "shop" "kustomizations.kustomize.toolkit.fluxcd.io" ] || o.kind == "Kustomization")
  ];
  postBuild = { by = "flux"; substitute = { region = "eu"; replicas = 3; }; };
  deployment.units = {
    apps = {
      path = "./apps/";
      dependencies = [ "infra" ];
      postBuild.substituteFrom = [ { kind = "Secret"; name = "cluster"; optional = true; } ];
    };
    infra = { path = "infra"; postBuild.by = "ekn"; };
    raw.path = "raw";
  };
  kubernetes.objects.none.Namespace.shop = { };
  kubernetes.objects.flux-system.Kustomization =
    lib.genAttrs [ "apps" "infra" "raw" ] (unit: ekn.lib.fluxKustomization { inherit config unit; });
}"#;

#[test]
fn the_kustomization_fits_fluxs_crd_and_decrypts_where_there_are_encrypted_files() {
    needs!(
        "lib",
        "flux",
        "sops",
        "age-keygen",
        "etcd",
        "kube-apiserver"
    );
    let project = Project::with_module(UNITS);
    let install = project
        .program("flux")
        .words("install --export --components=source-controller,kustomize-controller");
    project.write("flux.yaml", install.ok().stdout);
    let encrypted = encrypt(&project, SECRET);
    project
        .write("db.yaml", &encrypted)
        .write("raw.yaml", encrypted.replace("name: db", "name: raw"));

    let rendered = objects(
        &project
            .ekn()
            .words("render --validate --skip-crds")
            .ok()
            .stdout,
    );
    let spec = |name| &named(&rendered, "Kustomization", name)["spec"];
    let expected = json!({
        "interval": "10m",
        "path": "./apps",
        "prune": true,
        "sourceRef": { "kind": "GitRepository", "name": "flux-system" },
        "dependsOn": [{ "name": "infra" }],
        "decryption": { "provider": "sops", "secretRef": { "name": "sops-age" } },
        "postBuild": {
            "substitute": { "region": "eu", "replicas": "3" },
            "substituteFrom": [{ "kind": "Secret", "name": "cluster", "optional": true }],
        },
    });
    assert_eq!(spec("apps"), &expected);
    assert_eq!(spec("raw")["decryption"], expected["decryption"]);
    assert_eq!(
        [
            spec("infra").get("decryption"),
            spec("infra").get("postBuild")
        ],
        [None, None]
    );

    // The same check does reject what the CRD forbids.
    let wrong = UNITS.replace(
        "inherit config unit;",
        "inherit config unit; spec.interval = \"soon\";",
    );
    project
        .write("cluster.nix", wrong)
        .ekn()
        .arg("validate")
        .fails()
        .says("spec.interval");
}

#[test]
fn a_kustomization_that_flux_could_not_honour_is_refused() {
    needs!("lib");
    let sources =
        r#"map (namespace: { kind = "ConfigMap"; name = "v"; inherit namespace; }) [ "a" "b" ]"#;
    for (settings, message) in [
        (
            "deployment.units.app = { };".to_owned(),
            "there is no Kubernetes unit \"apps\"",
        ),
        (
            r#"deployment.units = { apps.postBuild.substitute.a = 1; other = { }; };"#.to_owned(),
            "share the folder ./, but not their `postBuild`",
        ),
        (
            format!("deployment.units.apps.postBuild.substituteFrom = {sources};"),
            "the sources of the unit \"apps\" are in a and b",
        ),
        (
            r#"deployment = { sops = "ksops"; units.apps = { }; };
               kubernetes.objects.a.Secret.a = { ekn.deploymentUnit = "apps"; sops = { }; };"#
                .to_owned(),
            "Set `deployment.sops = \"flux\"`",
        ),
    ] {
        let body = format!(
            r#"(configure ({{ config, ekn, ... }}: {{
              imports = [ {{ {settings} }} ];
              postBuild.by = "flux";
              kubernetes.objects.flux-system.Kustomization.apps =
                ekn.lib.fluxKustomization {{ inherit config; unit = "apps"; }};
            }})).config.kubernetes.generated"#
        );
        evaluate(&Project::new(), &body).fails().says(message);
    }
}

#[test]
fn other_objects_in_a_folder_in_which_flux_substitutes_are_exempted() {
    needs!("lib", "git", "flux", "sops", "age-keygen");
    let project = Project::with_module(
        r#"{ config, ekn, ... }: {
          deployment = { deployBranch = "deploy"; sops = "flux"; };
          deployment.units.apps.postBuild = { by = "flux"; substitute.a = 1; };
          importyaml.db.src = ./db.yaml;
          kubernetes.objects.shop.ConfigMap = { script.data.run = "rm \${DIR}/cache"; plain = { }; };
          kubernetes.objects.flux-system.Kustomization.apps = ekn.lib.fluxKustomization { inherit config; unit = "apps"; };
        }"#,
    );
    project.write("db.yaml", encrypt(&project, SECRET));
    deploy(&project, &[], "deploy");
    let file = "branch/flux-system/Kustomization/apps.yaml";
    let built = objects(&flux_build(&project, "apps", "branch", file).ok().stdout);
    assert_eq!(
        named(&built, "ConfigMap", "script")["data"]["run"],
        "rm ${DIR}/cache"
    );
    let opt_out = |kind, name| &named(&built, kind, name)["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/substitute"];
    assert_eq!(opt_out("Secret", "db"), "disabled");
    assert!(opt_out("ConfigMap", "plain").is_null());
}

#[test]
fn a_kustomization_that_its_sources_move_still_finds_its_repository_and_dependencies() {
    needs!("lib");
    let project = Project::with_module(
        r#"{ config, ekn, ... }: {
          deployment.units = { infra.path = "infra"; near.path = "near"; };
          kubernetes.objects.shop.Kustomization.near = ekn.lib.fluxKustomization { inherit config; unit = "near"; };
          deployment.units.apps = { path = "apps"; dependencies = [ "infra" "near" ]; postBuild = {
            by = "flux"; substituteFrom = [ { kind = "ConfigMap"; name = "v"; namespace = "shop"; } ];
          }; };
          kubernetes.objects.flux-system.Kustomization.apps = ekn.lib.fluxKustomization { inherit config; unit = "apps"; };
        }"#,
    );
    let rendered = objects(&project.ekn().arg("render").ok().stdout);
    let apps = named(&rendered, "Kustomization", "apps");
    assert_eq!(apps["metadata"]["namespace"], "shop");
    assert_eq!(apps["spec"]["sourceRef"]["namespace"], "flux-system");
    assert_eq!(
        apps["spec"]["dependsOn"],
        json!([{ "name": "infra", "namespace": "flux-system" }, { "name": "near" }])
    );
}
