//! What `deployment.engine.kind` changes on the branch, and what it warns of.

use serde_json::{Value, json};

use crate::repo::{Repo, add_unit, bundle, config_map, object};
use crate::support::{Output, objects};

const WAVE: &str = "argocd.argoproj.io/sync-wave";
const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const FLUX: &str = "kustomize.toolkit.fluxcd.io/prune";

fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

fn in_shop(api_version: &str, kind: &str, name: &str) -> Value {
    object(api_version, kind, Some("shop"), name)
}

fn job(name: &str, events: &str) -> Value {
    annotated(in_shop("batch/v1", "Job", name), "helm.sh/hook", events)
}

fn web() -> Value {
    in_shop("apps/v1", "Deployment", "web")
}

fn mounting(mut workload: Value, claim: &str) -> Value {
    let volumes = json!([{ "persistentVolumeClaim": { "claimName": claim } }]);
    workload["spec"] = json!({ "template": { "spec": { "volumes": volumes } } });
    workload
}

fn after(waiting: Value, awaited: &Value) -> Value {
    let (api_version, kind) = (&awaited["apiVersion"], &awaited["kind"]);
    let name = &awaited["metadata"]["name"];
    let references = json!([{ "apiVersion": api_version, "kind": kind, "name": name }]);
    annotated(waiting, "kappy.dev/after", &references.to_string())
}

/// A bundle whose unit `shop` holds `objects`.
fn for_engine(kind: &str, objects: &[Value]) -> Value {
    let mut bundle = bundle([]);
    bundle["settings"]["deployment"]["engine"] = json!({ "kind": kind });
    bundle["settings"]["hookEvents"] =
        json!(["pre-install", "pre-upgrade", "post-install", "post-upgrade"]);
    add_unit(&mut bundle, "shop", "shop", objects);
    bundle
}

/// Each object's name, with its value for the annotation `key`.
fn values(bundle: &Value, key: &str) -> Value {
    let rendered = Repo::with(bundle)
        .command("render --target shop")
        .ok()
        .stdout;
    let entry = |object: &Value| {
        let name = object["metadata"]["name"].as_str().unwrap().to_owned();
        (name, object["metadata"]["annotations"][key].clone())
    };
    Value::Object(objects(&rendered).iter().map(entry).collect())
}

fn commit(bundle: &Value) -> Output {
    Repo::with(bundle).command("commit").ok()
}

const PRE: &str = "pre-install,pre-upgrade";
const POST: &str = "post-install,post-upgrade";

#[test]
fn hooks_and_gates_become_waves() {
    let bundle = for_engine(
        "argocd",
        &[
            config_map("settings", ""),
            annotated(job("second", PRE), "helm.sh/hook-weight", "5"),
            job("z-first", PRE),
            web(),
            job("mixed", "post-install,pre-upgrade"),
            job("upgrade-only", "pre-upgrade"),
            job("smoke", POST),
            after(
                object("v1", "ConfigMap", Some("shop"), "last"),
                &job("z-first", PRE),
            ),
        ],
    );
    assert_eq!(
        values(&bundle, WAVE),
        json!({
            "settings": null, "z-first": null, "second": "1", "last": "1",
            "web": "2", "mixed": "2", "upgrade-only": "2", "smoke": "3",
        })
    );
    let repo = Repo::with(&bundle);
    let output = repo.command("commit").ok();
    output
        .says("Job shop/mixed")
        .says("runs together with the workloads")
        .never_says("will not make");
    repo.git().words("grep helm.sh/hook deploy").exits(1);
}

#[test]
fn a_wave_that_an_object_names_is_only_ever_raised() {
    let early = annotated(job("migrate", PRE), WAVE, "-5");
    let late = annotated(config_map("late", ""), WAVE, "7");
    let follows = annotated(after(config_map("follows", ""), &late), WAVE, "1");
    assert_eq!(
        values(&for_engine("argocd", &[early, web(), late, follows]), WAVE),
        json!({ "migrate": "-5", "web": null, "late": "7", "follows": "8" })
    );
}

#[test]
fn what_needs_a_workload_to_be_healthy_does_not_hold_its_wave() {
    let mut crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        None,
        "widgets.a.org",
    );
    crd["spec"] = json!({ "group": "a.org", "names": { "kind": "Widget" } });
    let elsewhere = |api_version, kind, name| object(api_version, kind, Some("other"), name);
    let mut bundle = for_engine(
        "argocd",
        &[
            mounting(job("migrate", PRE), "scratch"),
            mounting(web(), "uploads"),
            in_shop("v1", "PersistentVolumeClaim", "scratch"),
            in_shop("v1", "PersistentVolumeClaim", "uploads"),
            crd,
            elsewhere("a.org/v1", "Widget", "ours"),
            elsewhere("b.org/v1", "Database", "theirs"),
            elsewhere("networking.k8s.io/v1", "Ingress", "site"),
            in_shop("policy/v1", "PodDisruptionBudget", "budget"),
        ],
    );
    // The Job, the Deployment and the CRD are one chart's.
    for index in [0, 1, 4] {
        bundle["objects"][index]["release"] = "operator".into();
    }
    assert_eq!(
        values(&bundle, WAVE),
        json!({
            "migrate": null, "scratch": null, "widgets.a.org": null, "theirs": null,
            "web": "1", "uploads": "1", "ours": "1", "site": "1", "budget": "1",
        })
    );
}

#[test]
fn a_claim_is_in_the_wave_of_its_first_pod_whatever_the_hooks_say() {
    let claim = |name| in_shop("v1", "PersistentVolumeClaim", name);
    let weighted = |hook, weight| annotated(hook, "helm.sh/hook-weight", weight);
    let bundle = for_engine(
        "argocd",
        &[
            weighted(annotated(claim("dump"), "helm.sh/hook", PRE), "-5"),
            job("check", PRE),
            weighted(mounting(job("backup", PRE), "dump"), "5"),
            web(),
            claim("results"),
            mounting(job("smoke", POST), "results"),
        ],
    );
    assert_eq!(
        values(&bundle, WAVE),
        json!({ "check": "1", "dump": "2", "backup": "2", "web": "3", "results": "4", "smoke": "4" })
    );
}

#[test]
fn marked_objects_and_protected_kinds_get_the_engines_marks() {
    let claim = |name| in_shop("v1", "PersistentVolumeClaim", name);
    let all = [
        config_map("plain", ""),
        in_shop("a.org/v1", "Namespace", "namesake"),
        object("v1", "Namespace", None, "shop"),
        annotated(config_map("ours", ""), "ekn.dev/prune", "Disabled"),
        annotated(config_map("helm", ""), "helm.sh/resource-policy", "keep"),
        annotated(claim("options"), OPTIONS, "Replace=true, Prune=confirm"),
        annotated(claim("prunable"), FLUX, "enabled"),
        annotated(config_map("spelling", ""), OPTIONS, "Prune=False"),
    ];
    let both = "Prune=false,Delete=false";
    assert_eq!(
        values(&for_engine("argocd", &all), OPTIONS),
        json!({
            "plain": null, "namesake": null, "shop": both, "ours": both, "helm": both, "prunable": both,
            "spelling": both, "options": "Replace=true,Prune=confirm,Delete=false",
        })
    );
    assert_eq!(
        values(&for_engine("flux", &all), FLUX),
        json!({
            "plain": null, "namesake": null, "prunable": "enabled", "spelling": "disabled",
            "shop": "disabled", "ours": "disabled", "helm": "disabled", "options": "disabled",
        })
    );
    let mut by_unit = for_engine("flux", &all[..1]);
    by_unit["settings"]["units"]["shop"]["stamp"]["labels"]["ekn.dev/prune"] = "disabled".into();
    assert_eq!(values(&by_unit, FLUX), json!({ "plain": "disabled" }));
}

#[test]
fn hooks_stay_hooks_with_no_engine_or_with_the_hook_rules_off() {
    let mut no_engine = for_engine("argocd", &[job("migrate", PRE), web()]);
    let mut no_rules = no_engine.clone();
    no_engine["settings"]["deployment"]["engine"] = json!({ "kind": null });
    no_rules["settings"]["hookEvents"] = json!([]);
    for bundle in [no_engine, no_rules] {
        assert_eq!(values(&bundle, "helm.sh/hook")["migrate"], PRE);
        assert_eq!(values(&bundle, WAVE)["web"], Value::Null);
    }
}

#[test]
fn a_gate_that_flux_cannot_hold_is_warned_of_until_the_unit_is_split() {
    commit(&for_engine("flux", &[job("migrate", PRE), web()]))
        .says("Flux will not make Deployment shop/web wait for Job shop/migrate")
        .says(r#"deployment.units.shop.dependencies = [ "shop-first" ];"#);
    commit(&for_engine("flux", &[job("smoke", "post-install"), web()]))
        .says(r#"shop-last = { path = "shop-last"; dependencies = [ "shop" ]; };"#)
        .says(r#""shop-last"` on Job shop/smoke."#);

    let mut split = split("flux");
    commit(&split).says("They are in different units");
    split["settings"]["units"]["shop"]["dependencies"] = json!(["shop-first"]);
    commit(&split).never_says("warning");

    let namespace = object("v1", "Namespace", None, "shop");
    let waiting = after(config_map("waits", ""), &namespace);
    commit(&for_engine("flux", &[namespace, waiting])).never_says("warning");
}

/// One release, with its hook in a unit of its own.
fn split(kind: &str) -> Value {
    let mut bundle = for_engine(kind, &[web()]);
    add_unit(
        &mut bundle,
        "shop-first",
        "shop-first",
        &[job("migrate", PRE)],
    );
    for entry in bundle["objects"].as_array_mut().unwrap() {
        entry["release"] = "shop".into();
    }
    bundle
}

#[test]
fn argo_cd_cannot_hold_an_upgrade_for_a_hook_in_another_unit() {
    let mut split = split("argocd");
    split["settings"]["units"]["shop"]["dependencies"] = json!(["shop-first"]);
    commit(&split)
        .says("Argo CD will not make Deployment shop/web wait for Job shop/migrate")
        .says("Put both into one unit");
}

#[test]
fn only_the_units_that_the_engine_syncs_are_warned_of() {
    for (has_modules, synced, warns) in [(true, vec!["shop"], true), (false, vec![], false)] {
        let mut bundle = for_engine("flux", &[job("migrate", PRE), web()]);
        bundle["settings"]["units"]["shop"]["handApplied"] = has_modules.into();
        bundle["settings"]["deployment"]["engine"]["synced"] = json!(synced);
        let stderr = commit(&bundle).stderr;
        assert_eq!(stderr.contains("will not make"), warns);
        assert_eq!(stderr.contains("Divide the `modules`"), warns);
    }
}

#[test]
fn an_object_that_the_engine_treats_otherwise_is_warned_of() {
    let pod = annotated(in_shop("v1", "Pod", "probe"), "helm.sh/hook", PRE);
    let mut argo_hook = annotated(
        in_shop("batch/v1", "Job", "own"),
        "argocd.argoproj.io/hook",
        "Sync",
    );
    argo_hook["spec"] = json!({ "ttlSecondsAfterFinished": 60 });
    let nowhere = object("v1", "ConfigMap", None, "nowhere");
    let waited_for = Some("is waited for despite");
    // The first object of each row has `ekn.wait = false`.
    for (kind, objects, says) in [
        ("argocd", vec![web(), job("smoke", POST)], waited_for),
        ("argocd", vec![web(), job("migrate", PRE)], None),
        (
            "argocd",
            vec![job("seed", "post-install")],
            Some("whenever its spec changes"),
        ),
        ("argocd", vec![pod], Some("make it a Job")),
        ("argocd", vec![argo_hook, nowhere.clone()], None),
        ("flux", vec![nowhere], Some("has no namespace")),
    ] {
        let mut bundle = for_engine(kind, &objects);
        bundle["objects"][0]["wait"] = false.into();
        match says {
            Some(text) => commit(&bundle).says(text),
            None => commit(&bundle).never_says("warning"),
        };
    }
}

#[test]
fn what_no_engine_can_do_is_warned_of() {
    let mut expiring = in_shop("batch/v1", "Job", "once");
    expiring["spec"] = json!({ "ttlSecondsAfterFinished": 60 });
    let waiting = after(config_map("waits", ""), &in_shop("v1", "Secret", "foreign"));
    let mut bundle = for_engine("argocd", &[waiting, expiring, job("late", "post-upgrade")]);
    let application = |name, wave| {
        annotated(
            in_shop("argoproj.io/v1alpha1", "Application", name),
            WAVE,
            wave,
        )
    };
    let root = [
        application("a", "0"),
        application("b", "1"),
        config_map("argocd-cm", ""),
    ];
    add_unit(&mut bundle, "root", "root", &root);
    bundle["settings"]["deployment"]["engine"]["unit"] = "root".into();
    (bundle["objects"].as_array_mut().unwrap()).push(json!({ "object": config_map("stray", "") }));
    commit(&bundle)
        .says("Argo CD will not make ConfigMap shop/waits wait for Secret foreign")
        .says("runs again once `ttlSecondsAfterFinished`")
        .says("runs at the first install too")
        .says("will not sync them\n  ConfigMap shop/stray")
        .says("no health check for Applications");
}

#[test]
fn names_that_flux_leaves_out_are_escaped_or_refused() {
    let thing = |group: &str| in_shop(&format!("{group}/v1"), "Thing", "a");
    let names = [config_map("cloudbuild", ""), config_map("appveyor", "")];
    let repo = Repo::new();
    repo.deploy(&bundle(
        names.into_iter().chain([thing("a.zip"), thing("a.org")]),
    ));
    assert_eq!(
        repo.files("deploy:shop"),
        [
            "ConfigMap/%63loudbuild.yaml",
            "ConfigMap/appveyor.yaml",
            "Thing.a.org/a.yaml",
            "Thing.a.zi%70/a.yaml"
        ]
    );
    let mut hidden = for_engine("flux", &[]);
    hidden["settings"]["units"]["shop"]["path"] = ".github/shop".into();
    repo.set(&hidden)
        .refuses("commit")
        .says("leaves out the name \".github\"");
}
