//! `helm.releases`, `importHelm` and `renderChart`, on a chart that holds the traps of real ones.

use serde_json::{Value, json};

use crate::instance::{Instance, instance};

pub(crate) fn with_chart(bodies: &[&str]) -> Instance {
    let configured = instance(bodies);
    configured.0.copy("tests/modules/chart", "chart");
    configured
}

pub(crate) fn release(options: &str, rest: &str) -> Instance {
    with_chart(&[
        &format!(r#"helm.releases.app = {{ chart = ./chart; namespace = "shop"; {options} }};"#),
        rest,
    ])
}

#[test]
fn an_image_an_env_value_an_argument_and_a_field_of_a_crd_can_be_overridden() {
    needs!("lib", "helm", "etcd", "kube-apiserver");
    let overridden = release(
        "includeCRDs = true;",
        r#"kubernetes.objects.shop.Deployment.app.spec.template.spec = {
          initContainers = lib.mkNamedList { migrate.image = lib.mkForce "migrate:2"; };
          containers = lib.mkNamedList { main = {
            image = lib.mkForce "main:2";
            env = lib.mkNamedList { B.value = lib.mkForce "bye"; };
            args = lib.mkReplaceList { "--level=" = "--level=debug"; };
          }; };
        };
        kubernetes.objects.none.CustomResourceDefinition."widgets.traps.example".spec.versions = lib.mkNamedList {
          v1.schema.openAPIV3Schema.properties.match.enum = [ "=~" ];
        };
        kubernetes.objects.none.Widget.one.match = "=~";"#,
    );
    let pod = &overridden.object("Deployment", "app")["spec"]["template"]["spec"];
    assert_eq!(
        pod["initContainers"],
        json!([{ "name": "migrate", "image": "migrate:2" }, { "name": "cache", "image": "cache" }])
    );
    let main = json!({
        "name": "main",
        "image": "main:2",
        "args": ["--port=80", "--level=debug"],
        "env": [{ "name": "B", "value": "bye" }, { "name": "A", "value": "$(B)" }],
    });
    assert_eq!(
        pod["containers"],
        json!([{ "name": "sidecar", "image": "sidecar:1" }, main])
    );
    let crd = overridden.object("CustomResourceDefinition", "widgets.traps.example");
    assert_eq!(
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["match"]["enum"],
        json!(["=", "!=", "=~"])
    );
    overridden.0.ekn().arg("validate").ok();
}

#[test]
fn objects_get_the_releases_namespace_which_is_added_and_can_be_shared() {
    needs!("lib", "helm");
    let second = r#"helm.releases.other = { chart = ./chart; name = "second"; namespace = "shop"; noHooks = true; };"#;
    assert_eq!(
        release("noHooks = true;", second).names(),
        [
            "none/Namespace/shop",
            "shop/Deployment/app",
            "shop/Deployment/second"
        ]
    );
    assert_eq!(
        release("noHooks = true; fillNamespace = false;", "").names(),
        ["none/Deployment/app", "none/Namespace/shop"]
    );
}

#[test]
fn values_merge_keep_null_and_reach_the_chart_with_its_capabilities() {
    needs!("lib", "helm");
    let configured = release(
        r#"values = { removable = null; greeting = lib.mkDefault "lost"; }; kubeVersion = "1.30.2"; apiVersions = [ "monitoring.example/v1/Monitor" ];"#,
        r#"helm.releases.app.values.greeting = "won";"#,
    );
    let deployment = configured.object("Deployment", "app");
    assert_eq!(
        deployment["metadata"]["annotations"],
        json!({ "kube": "30", "removable": "absent" })
    );
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][1]["env"][0]["value"],
        "won"
    );
    assert!(configured.names().contains(&"shop/Monitor/app".to_owned()));
}

#[test]
fn values_may_mention_a_package_which_only_the_final_outputs_build() {
    needs!("lib", "helm");
    let mentioning = release(
        r#"values.greeting = pkgs.runCommand "unbuildable" { } "exit 1";"#,
        r#"kubernetes.filters = [ (o: { "batch/v1" = false; }.${o.apiVersion} or true) ];"#,
    );
    mentioning.0.ekn().arg("render").ok().says("-unbuildable");
    mentioning
        .0
        .nix()
        .words("build --no-link --file . manifestYAMLFile")
        .fails()
        .says("-unbuildable.drv");
}

#[test]
fn changing_one_release_renders_only_that_one_again() {
    needs!("lib", "helm");
    let configured = with_chart(&[
        "helm.releases = lib.mapAttrs (_: greeting: { chart = ./chart; values = { inherit greeting; }; }) (lib.importJSON ./values.json);",
    ]);
    // The folder's name is new in each run, so the store has none of these renders.
    let unique = configured.0.path().display().to_string();
    let built = |second: &str| {
        configured.0.write(
            "values.json",
            json!({ "alpha": unique, "beta": format!("{unique}{second}") }).to_string(),
        );
        let log = configured.0.ekn().arg("render").ok().stderr;
        ["alpha", "beta"].map(|name| {
            log.lines()
                .any(|line| line.starts_with("building") && line.contains(name))
        })
    };
    assert_eq!(built("1"), [true, true]);
    assert_eq!(built("2"), [false, true]);
    assert_eq!(built("2"), [false, false]);
}

#[test]
fn all_charts_are_inputs_of_one_derivation_so_that_they_build_side_by_side() {
    needs!("lib", "helm");
    let chart = "{ chart = ./chart; values.greeting = toString ./.; }";
    let in_a_unit = format!(
        r#"deployment.units.boot = {{ path = "boot"; modules = [ {{ helm.releases.beta = {chart}; }} ]; }};"#
    );
    let beside = format!("helm.releases.beta = {chart};");
    for (second, attribute) in [
        (&beside, "manifestJSON"),
        (&beside, "config.internal.bundleJSON"),
        (&in_a_unit, "config.internal.bundleJSON"),
    ] {
        let configured = with_chart(&[&format!("helm.releases.alpha = {chart}; {second}")]);
        let eval = || {
            configured
                .0
                .nix()
                .words("eval --raw --file .")
                .arg(attribute)
        };
        // Nix names the first derivation that the evaluation waits for.
        eval()
            .words("--option allow-import-from-derivation false")
            .fails()
            .says("ekn-imports.drv");
        let log = eval().ok().stderr;
        let position = |word: &str| {
            log.lines()
                .position(|line| line.starts_with("building") && line.contains(word))
                .expect(&log)
        };
        let last_chart = position("alpha").max(position("beta"));
        assert!(last_chart < position("ekn-imports"), "{log}");
    }
}

#[test]
fn helms_own_error_arrives_whole_with_the_releases_name() {
    needs!("lib", "helm");
    release("values.broken = true;", "")
        .refusal()
        .says("\"app\"")
        .says("first line")
        .says("last line");
}

#[test]
fn a_release_that_reads_the_objects_is_explained() {
    needs!("lib", "helm");
    release(
        "values.greeting = config.kubernetes.objects.shop.ConfigMap.a.data.b;",
        r#"kubernetes.objects.shop.ConfigMap.a.data.b = "c";"#,
    )
    .refusal()
    .says("The options of a Helm release or an import cannot read `kubernetes.objects`");
}

#[test]
fn import_helm_gives_what_a_release_gives() {
    needs!("lib", "helm");
    let function = with_chart(&[
        r#"config = ekn.lib.importHelm { name = "app"; chart = ./chart; namespace = "shop"; kubeVersion = "1.33.0"; };"#,
    ]);
    assert_eq!(
        function.objects(),
        release(r#"kubeVersion = "1.33.0";"#, "").objects()
    );
}

#[test]
fn render_chart_returns_crds_apart_adds_no_namespace_and_refuses_a_unit() {
    needs!("lib", "helm");
    let call = |more: &str| {
        format!(
            r#"pkgs.renderChart {{ chart = ./chart; name = "app"; namespace = "shop"; noHooks = true; {more} }}"#
        )
    };
    let used = with_chart(&[&format!(
        "kubernetes = {{ inherit ({}) crds resources; }};",
        call("")
    )]);
    assert_eq!(
        used.names(),
        [
            "shop/Deployment/app",
            "none/CustomResourceDefinition/widgets.traps.example"
        ]
    );
    let kinds: Value = used.eval(&format!("map (o: o.kind) ({}).objects", call("")));
    assert_eq!(kinds, json!(["Deployment"]));
    let refused = used
        .0
        .eval(&format!(
            "with import ./.; {}",
            call(r#"deploymentUnit = "apps";"#)
        ))
        .fails();
    refused.says("unexpected argument 'deploymentUnit'");
}

#[test]
fn an_object_that_is_replaced_whole_stays_in_its_releases_unit() {
    needs!("lib", "helm");
    let replaced = release(
        r#"deploymentUnit = "apps";"#,
        "deployment.units.apps = { }; kubernetes.objects.shop.Deployment.app = lib.mkForce { spec.paused = true; };",
    );
    replaced
        .0
        .ekn()
        .words("render --target apps")
        .ok()
        .says("paused: true");
}

#[test]
fn a_patch_under_none_of_an_object_whose_namespace_was_filled_is_refused() {
    needs!("lib", "helm");
    release(
        "",
        "kubernetes.objects.none.Deployment.app.spec.replicas = 3;",
    )
    .refusal()
    .says("Patch it under its namespace: `shop`");
}

#[test]
fn a_function_of_one_object_among_the_transformers_is_explained() {
    needs!("lib", "helm");
    release("transformers = [ (o: o // { a = 1; }) ];", "")
        .refusal()
        .says("belongs in `overrides`");
}

#[test]
fn values_can_be_read_from_a_file() {
    needs!("lib", "helm");
    let values = "values = builtins.head (ekn.lib.parseYAMLStream { src = ./values.yaml; });";
    let configured = release(values, "").with("values.yaml", "greeting: read");
    let pod = &configured.object("Deployment", "app")["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][1]["env"][0]["value"], "read");
}

/// A release of a chart that has this one template.
pub(crate) fn one_template(template: &str, bodies: &[&str]) -> Instance {
    instance(bodies)
        .with(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: one, version: 0.1.0}",
        )
        .with("chart/templates/only.yaml", template)
}

#[test]
fn a_seed_in_a_routed_release_is_rendered_and_left_out_of_a_commit() {
    needs!("lib", "helm");
    let configured = one_template(
        "{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {key: {{ b64enc .Values.key }} }}",
        &[
            r#"deployment = { deployBranch = "deploy"; units.app.path = "app"; };
            helm.releases.app = { chart = ./chart; namespace = "shop"; deploymentUnit = "app"; values.key = ekn.envSeed "KEY"; };
            kubernetes.objects.shop.Secret.key.metadata.annotations."ekn.dev/env-0" = "KEY";"#,
        ],
    );
    let project = configured.0.commit_all();
    project
        .ekn()
        .words("render --target app")
        .ok()
        .says("kind: Secret");
    project
        .ekn()
        .arg("commit")
        .ok()
        .says("seeded objects are not committed");
    let files = project.git().words("ls-tree -r --name-only deploy").ok();
    files.says("Namespace/shop").never_says("Secret");
}
