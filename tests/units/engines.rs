//! examples/engines, from its modules to a branch that either engine can sync.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::engine_model::Engine;
use crate::support::cluster::{eventually, path_of};
use crate::support::kubelet::Kubelet;
use crate::support::{Project, checkout, corpus, objects};
use crate::{committed, kustomize, names, render};

const UNITS: [&str; 4] = ["base", "database", "shop", "root"];

fn example(engine: &str) -> Project {
    let project = Project::new();
    project.copy("examples/engines", "");
    project.instantiate(&["platform.nix", &format!("{engine}.nix")]);
    project
}

/// Without the labels by which Flux knows its objects.
fn flux_build(branch: &Project, unit: &str) -> Vec<Value> {
    let file = format!("root/flux-system/Kustomization/{unit}.yaml");
    let flags = format!("{unit} --dry-run --path {unit} --kustomization-file {file}");
    let build = branch.program("flux").words("build kustomization");
    let mut built = objects(&build.words(&flags).ok().stdout);
    for object in &mut built {
        let labels = object["metadata"]["labels"].as_object_mut().unwrap();
        labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/"));
    }
    built
}

#[test]
fn each_folder_builds_to_what_its_unit_renders_and_nothing_is_warned_of() {
    needs!("lib", "kustomize", "flux");
    for engine in ["argocd", "flux"] {
        let project = example(engine);
        assert!(project.read(format!("{engine}.nix")).lines().count() <= 6);
        let branch = committed(&project, "deploy");
        project.ekn().arg("commit").ok().never_says("warning");
        branch.git().words("grep helm.sh/hook").exits(1);
        for unit in UNITS {
            let rendered = render(&project, &format!("--target {unit}"));
            assert!(!rendered.is_empty());
            assert_eq!(kustomize(&branch, unit), rendered, "{engine} {unit}");
            if engine == "flux" && unit != "root" {
                assert_eq!(flux_build(&branch, unit), rendered, "{unit}");
            }
        }
    }
}

#[test]
fn the_real_crds_accept_what_is_generated() {
    needs!(
        "lib",
        "corpus",
        "etcd",
        "kube-apiserver",
        "kube-controller-manager"
    );
    let cluster = &Kubelet::shared().cluster;
    for (engine, file, namespace, count) in [
        ("argocd", "argo-cd.yaml", "argocd", 3),
        ("flux", "flux.yaml", "flux-system", 4),
    ] {
        let generated = render(&example(engine), "--target root");
        assert_eq!(generated.len(), count);
        let is_used = |crd: &&Value| {
            (generated.iter()).any(|object| object["kind"] == crd["spec"]["names"]["kind"])
        };
        let all = objects(&std::fs::read_to_string(corpus().join(file)).unwrap());
        for crd in all.iter().filter(is_used) {
            cluster.apply("test", crd);
            eventually("the CRD is established", || {
                let status = cluster.get(&path_of(crd)).unwrap()["status"].take();
                let mut conditions = status["conditions"].as_array().into_iter().flatten();
                conditions.any(|each| each["type"] == "Established" && each["status"] == "True")
            });
        }
        cluster.create_namespace(namespace);
        // A server-side apply refuses a field that the schema lacks.
        for object in &generated {
            cluster.apply("test", object);
        }
    }
}

#[test]
fn deploy_checks_the_engines_objects_only_where_it_has_their_crds() {
    needs!("lib", "etcd", "kube-apiserver");
    let project = example("flux");
    // So that there is a generation in the engine's dialect to upgrade from.
    project.commit_all().ekn().arg("commit").ok();
    let platform = project.read("platform.nix").replace("1.4.0", "1.5.0");
    let deploy = project
        .write("platform.nix", platform)
        .ekn()
        .arg("deploy")
        .ok();
    deploy
        .says("Kustomization flux-system/shop")
        .says("the engine's CRD")
        .never_says("warning");
}

/// The example with namespaces of its own, and a Secret that is encrypted.
fn with_a_secret(engine: &str) -> Project {
    let project = Project::new();
    for file in ["platform.nix", &format!("{engine}.nix")] {
        let text = std::fs::read_to_string(checkout().join("examples/engines").join(file)).unwrap();
        let own = |name: &str| format!("{name}-{engine}");
        project.write(
            file,
            text.replace("shop", &own("shop"))
                .replace("database", &own("database")),
        );
    }
    let recipient = project.age_key("age.key");
    let clear = format!(
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: shop-{engine}\n\
         stringData:\n  # rotated yearly\n  password: \"hunter2 $x: 0644\"\n"
    );
    let flags =
        format!("encrypt --age {recipient} --encrypted-regex ^stringData$ --in-place db.yaml");
    project
        .write("db.yaml", clear)
        .program("sops")
        .words(&flags)
        .ok();
    project.write("db.nix", "{ importyaml.db.src = ./db.yaml; }");
    project.instantiate(&["platform.nix", &format!("{engine}.nix"), "db.nix"]);
    project
}

#[test]
fn a_model_of_each_engine_migrates_before_the_workload_and_decrypts_the_secret() {
    needs!("lib", "kustomize", "sops", "age-keygen");
    needs!("etcd", "kube-apiserver", "kube-controller-manager");
    let cluster = &Kubelet::shared().cluster;
    for kind in ["argocd", "flux"] {
        let project = with_a_secret(kind);
        let branch = committed(&project, "deploy");
        branch.write("age.key", project.read("age.key"));
        let mut engine = Engine {
            cluster,
            branch: &branch,
            sent: BTreeMap::new(),
        };
        match kind {
            "argocd" => engine.argo_cd("root"),
            _ => engine.flux("root"),
        }
        let shop = format!("shop-{kind}");
        let migrated = &engine.sent[&format!("/apis/apps/v1/namespaces/{shop}/deployments/web")];
        assert!(migrated.contains(&shop), "{kind}: {:#?}", engine.sent);
        let secret = cluster.get(&format!("/api/v1/namespaces/{shop}/secrets/db"));
        let password = STANDARD.encode("hunter2 $x: 0644");
        assert_eq!(secret.unwrap()["data"], json!({ "password": password }));
    }
}

fn overridden(engine: &str, body: &str) -> Project {
    let project = example(engine);
    project.write(
        "own.nix",
        format!("{{ config, ekn, lib, ... }}: {{\n{body}\n}}"),
    );
    project.instantiate(&["platform.nix", &format!("{engine}.nix"), "own.nix"]);
    project
}

#[test]
fn an_application_takes_the_engines_spec_then_the_units_then_its_own() {
    needs!("lib");
    let project = overridden(
        "argocd",
        r#"deployment.engine.spec = { project = lib.mkDefault "all"; syncPolicy.syncOptions = [ "PruneLast=true" ]; };
           deployment.units.database.engine.spec = { project = "unit"; syncPolicy.automated = lib.mkRemove; };
           deployment.units.shop.engine.spec.project = "unit";
           kubernetes.objects.argocd.Application.shop.spec.project = "own";
           deployment.units.manual = { path = "manual"; engine.enable = false; dependencies = [ "shop" ]; };
           deployment.units.top = { path = "./top/"; dependencies = [ "manual" "root" ]; };
           deployment.units.root.engine.enable = true;
           kubernetes.objects.argocd.Application.rest = lib.mkMerge [
             (ekn.lib.argocdApplication { inherit config; spec.project = "rest"; })
             { ekn.deploymentUnit = "root"; }
           ];"#,
    );
    let applications = render(&project, "--target root");
    let facts = applications.iter().map(|each| {
        let wave = &each["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"];
        let spec = &each["spec"];
        json!([
            spec["source"]["path"],
            wave,
            spec["project"],
            spec["syncPolicy"]["automated"]["allowEmpty"]
        ])
    });
    assert_eq!(
        Value::from_iter(facts),
        json!([
            ["base", "0", "all", true],
            ["database", "1", "unit", null],
            [".", "0", "rest", true],
            ["root", "4", "all", true],
            ["shop", "2", "own", true],
            ["top", "3", "all", true],
        ])
    );
    assert_eq!(
        applications[0]["spec"]["syncPolicy"]["syncOptions"],
        json!(["ServerSideApply=true", "PruneLast=true"])
    );
}

#[test]
fn a_kustomization_waits_for_what_is_synced_and_can_be_overridden() {
    needs!("lib");
    let project = overridden(
        "flux",
        r#"deployment.engine = { repoURL = lib.mkForce null; namespace = "sync"; spec.interval = lib.mkDefault "1h"; };
           kubernetes.objects.sync.Kustomization.base.spec = { wait = false; sourceRef.name = "other"; };
           deployment.units.database.engine.enable = false;
           deployment.units.shop.dependencies = [ "root" ];"#,
    );
    let generated = render(&project, "--target root");
    assert_eq!(names(&generated), ["base", "shop"]);
    assert_eq!(generated[0]["spec"]["wait"], false);
    assert_eq!(generated[0]["spec"]["sourceRef"]["name"], "other");
    assert_eq!(
        generated[1]["spec"],
        json!({
            "path": "./shop", "prune": true, "wait": true, "deletionPolicy": "Orphan",
            "interval": "1h", "retryInterval": "1m", "dependsOn": [{ "name": "base" }],
            "sourceRef": { "kind": "GitRepository", "name": "flux-system", "namespace": "flux-system" },
        })
    );
}

#[test]
fn a_setting_that_cannot_work_is_refused_with_its_fix() {
    needs!("lib");
    for (body, says) in [
        (
            "deployment.engine.spec.postBuild = { };",
            "Set the unit's `postBuild`",
        ),
        (
            "deployment.engine.spec.syncPolicy.automated = null;",
            "own.nix: null",
        ),
        (
            "deployment.engine.kind = lib.mkForce null;",
            "needs `deployment.engine.kind`",
        ),
        (
            "deployment.engine.repoURL = lib.mkForce null;",
            "Set `deployment.engine.repoURL`",
        ),
        (
            r#"deployment.units.more.path = "./shop/";"#,
            "more, shop share the folder ./shop",
        ),
        (
            r#"deployment.units.My_app.path = "mine";"#,
            "only lower-case letters",
        ),
        (
            r#"deployment.units.base.namespaces = [ "shop" ];"#,
            "more than one unit: base, shop",
        ),
        (
            r#"postBuild = { enable = true; by = "flux"; };"#,
            "the engine is Argo CD",
        ),
        (
            r#"deployment.engine = { kind = lib.mkForce "flux"; repoURL = lib.mkForce "git@a.org:b.git"; };"#,
            "as ssh://git@",
        ),
    ] {
        overridden("argocd", body)
            .ekn()
            .arg("render")
            .fails()
            .says(says);
    }
}

#[test]
fn engine_enable_decides_which_units_are_warned_of() {
    needs!("lib");
    let project = overridden(
        "flux",
        r#"kubernetes.objects.shop.Job.migrate.ekn.deploymentUnit = lib.mkForce "shop";
           deployment.units.shop.engine = { enable = false; spec.prune = false; };"#,
    );
    (project.commit_all().ekn().arg("commit").ok())
        .says("`deployment.units.shop.engine.spec`: no effect")
        .never_says("will not make");
}

#[test]
fn a_namespace_routes_itself_and_what_names_no_unit() {
    needs!("lib");
    let project = crate::configured(
        r#"deployment.units = { shop.namespaces = [ "shop" ]; other.namespaces = [ "none" ]; };
           kubernetes.transformers = [
             (o: if o.metadata.name == "moved" then lib.recursiveUpdate o { metadata.namespace = "shop"; } else o)
           ];
           kubernetes.objects = {
             none.Namespace = { shop = { }; mail = { }; };
             none.ClusterRole.shop = { };
             mail.ConfigMap = { elsewhere = { }; moved = { }; };
             shop.ConfigMap = { plain = { }; named.ekn.deploymentUnit = "other"; };
             shop.Secret.seeded = ekn.envSeeded { stringData.token = ekn.envSeed "TOKEN"; };
           };"#,
    );
    assert_eq!(
        names(&render(&project, "--target shop")),
        ["shop", "moved", "plain"]
    );
    assert_eq!(
        names(&render(&project, "--target other")),
        ["shop", "mail", "named"]
    );
}

#[test]
fn a_seeded_object_gets_no_tracking_id_and_flux_is_known_to_be_strict() {
    needs!("lib");
    let project = crate::configured(
        r#"deployment.units.boot = {
             path = "boot";
             postBuild = { enable = true; by = "flux"; strict = false; };
             annotations."argocd.argoproj.io/tracking-id" = ekn.lib.argocdTrackingId { app = "a"; namespace = "b"; };
             modules = [ {
               kubernetes.objects.shop.Secret = {
                 plain = { };
                 seeded = ekn.envSeeded { stringData.token = ekn.envSeed "TOKEN"; };
               };
             } ];
           };"#,
    );
    let output = project.ekn().words("render --target boot").ok();
    let output =
        output.says("`deployment.units.boot.postBuild`: `strict = false` does not reach Flux");
    let id = |o: &Value| o["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"].clone();
    let ids = Value::from_iter(objects(&output.stdout).iter().map(id));
    assert_eq!(ids, json!(["a:/Secret:shop/plain", null]));
}

#[test]
fn deploy_warns_of_a_unit_that_needs_what_no_dependency_holds() {
    needs!("lib", "etcd", "kube-apiserver");
    let project = overridden(
        "argocd",
        r#"deployment.units.extra.path = "extra";
           kubernetes.objects.shop.ConfigMap.extra.ekn.deploymentUnit = "extra";"#,
    );
    let output = project.commit_all().ekn().arg("deploy").ok();
    let output = output.says("the unit \"extra\" cannot be applied to an empty cluster");
    assert_eq!(
        output.stderr.matches("warning:").count(),
        1,
        "{}",
        output.stderr
    );
    output.says("which is in the unit \"base\"");
}
