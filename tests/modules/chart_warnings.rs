//! What a release is warned of, and where the warnings show.

use crate::charts::{one_template, release};

#[test]
fn unstable_output_warns_fails_or_passes_as_asked() {
    needs!("lib", "helm");
    let unstable = |choice: &str| {
        release(
            &format!("values.random = true; onUnstable = {choice:?};"),
            "",
        )
    };
    // The second run finds the render in the store, and must still warn.
    for _ in 0..2 {
        unstable("warn")
            .0
            .ekn()
            .arg("render")
            .ok()
            .says("stringData.key");
    }
    unstable("error").refusal().says("stringData.key");
    unstable("ignore")
        .0
        .ekn()
        .arg("render")
        .ok()
        .never_says("stringData.key");
}

#[test]
fn a_generated_field_that_a_module_replaced_is_not_warned_of() {
    needs!("lib", "helm");
    let template = r#"{apiVersion: v1, kind: Secret, metadata: {name: keys},
        data: {one: {{ randAlphaNum 20 | b64enc }} }, stringData: {two: "a\n{{ randAlphaNum 20 }}"}}"#;
    let warned = |patch: &str| {
        let body = format!(
            "helm.releases.app.chart = ./chart; kubernetes.objects.none.Secret.keys = {patch};"
        );
        let said = one_template(template, &[&body]).0.ekn().arg("render").ok();
        ["two renders differ", "data.one", "stringData.two"].map(|sign| said.stderr.contains(sign))
    };
    let one = r#"data.one = lib.mkForce "bWluZQ==";"#;
    assert_eq!(warned(&format!("{{ {one} }}")), [true, false, true]);
    assert_eq!(
        warned(&format!("{{ {one} stringData = lib.mkRemove; }}")),
        [false; 3]
    );
}

#[test]
fn the_outputs_of_nix_show_every_warning_once() {
    needs!("lib", "helm");
    let body = r#"helm.releases.app = { chart = ./chart; values.typo = 1; };
        kubernetes.objectChecks = [ (_: { warnings = [ "checked" ]; }) ];
        postBuild.enable = true;"#;
    let template = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: x{{ randAlpha 20 }} }}";
    let configured = one_template(template, &[body]);
    for output in ["manifestYAMLFile", "config.kluctl.projectDir"] {
        let read = format!("(import ./.).{output}.drvPath");
        let said = configured.0.eval(&read).ok().stderr;
        for sign in ["typo", "checked", "stringData.key"] {
            assert_eq!(said.matches(sign).count(), 1, "{output}: {said}");
        }
    }
}

#[test]
fn render_chart_says_that_its_generated_values_are_replaced_and_where_they_would_be_kept() {
    needs!("lib", "helm");
    let template = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: x{{ randAlpha 20 }} }}";
    let body = r#"kubernetes.resources = (pkgs.renderChart { chart = ./chart; name = "app"; namespace = "shop"; }).resources;"#;
    let said = one_template(template, &[body]).0.ekn().arg("render").ok();
    said.says("Secret shop/a: stringData.key")
        .says("replaces the values that are in place")
        .says("`helm.releases.app`")
        .never_says("onUnstable");
}

#[test]
fn a_chart_that_asks_for_an_api_which_the_configuration_defines_is_warned_of() {
    needs!("lib", "helm");
    let template = r#"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {has: "
        {{- .Capabilities.APIVersions.Has "a.example/v1/Written" }}
        {{- .Capabilities.APIVersions.Has "b.example/v1" }}
        {{- .Capabilities.APIVersions.Has "c.example/v1/Nowhere" }}"}}"#;
    let crd = |group, kind| {
        format!(
            r#"none.CustomResourceDefinition."x.{group}".spec = {{ group = "{group}"; names.kind = "{kind}"; versions = [ {{ name = "v1"; }} ]; }};"#
        )
    };
    let body = format!(
        "helm.releases.app.chart = ./chart; kubernetes.objects.{} validation.prerequisites.{}",
        crd("a.example", "Written"),
        crd("b.example", "Supplied")
    );
    let fix = r#"helm.apiVersions = [ "a.example/v1/Written" "b.example/v1" ];"#;
    let render = |more| {
        one_template(template, &[&body, more])
            .0
            .ekn()
            .arg("render")
            .ok()
    };
    render("").says("falsefalsefalse").says(fix);
    render(fix).says("truetruefalse").never_says("warning");
}

#[test]
fn extra_arguments_reach_helm_and_crds_warn_until_the_option_is_set() {
    needs!("lib", "helm");
    let render = |options| release(options, "").0.ekn().arg("render").ok();
    render(r#"extraArgs = [ "--set" "greeting=10000000" ]; skipSchemaValidation = true;"#)
        .says("10000000")
        .says("crds/ folder");
    render("includeCRDs = lib.mkDefault false;").never_says("crds/ folder");
}

#[test]
fn a_command_with_a_target_warns_only_about_what_it_selected() {
    needs!("lib", "helm");
    let body = r#"
        helm.releases = lib.genAttrs [ "base" "app" "other" ] (name: {
          chart = ./chart; deploymentUnit = name; values."typo-${name}" = 1;
        }) // { loose = { chart = ./chart; values.typo-loose = 1; }; };
        kubernetes.rawFiles = [ { path = ./empty.yaml; deploymentUnit = "other"; } ];
        kubernetes.objectChecks = [ (o: { warnings = [ "check-${o.metadata.name}" ]; }) ];
        deployment.units = { base = { }; other = { }; app.dependencies = [ "base" ]; };
        deployment.units.boot.modules = [ { warnings = [ "from-boot" ]; } ];"#;
    let template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}";
    let configured = one_template(template, &[body]).with("empty.yaml", "");
    let all = [
        "typo-loose",
        "check-loose",
        "typo-base",
        "check-base",
        "typo-app",
        "check-app",
        "typo-other",
        "check-other",
        "empty.yaml",
        "from-boot",
    ];
    for (flags, expected) in [
        ("", &all[..9]),
        ("--target app", &all[2..6]),
        ("--target other", &all[6..9]),
        ("--target boot", &all[9..]),
    ] {
        let said = configured.0.ekn().arg("render").words(flags).ok().stderr;
        for sign in all {
            let times = usize::from(expected.contains(&sign));
            assert_eq!(said.matches(sign).count(), times, "{flags}: {said}");
        }
    }
}
