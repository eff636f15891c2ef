//! Generators, transformers, filters, checks, assertions and warnings.

use serde_json::json;

use crate::instance::instance;

const TWO: &str =
    "kubernetes.objects.shop = { Deployment.web.spec.replicas = 1; ConfigMap.web = { }; };";

#[test]
fn generators_then_transformers_in_order_then_filters() {
    needs!("lib");
    let made = instance(&[
        TWO,
        r#"kubernetes = {
          generators = [ (o: lib.optionalAttrs (o.kind != "ConfigMap") {
            apiVersion = "policy/v1"; kind = "PodDisruptionBudget"; metadata = { inherit (o.metadata) name; };
          }) ];
          transformers = map (n: o: lib.recursiveUpdate o { metadata.labels.seen = o.metadata.labels.seen or "" + n; }) [ "1" "2" ];
          filters = [ (o: o.metadata.labels.seen == "12") (o: o.kind != "ConfigMap") ];
        };"#,
    ]);
    assert_eq!(
        made.names(),
        ["shop/Deployment/web", "none/PodDisruptionBudget/web"]
    );
}

#[test]
fn a_generated_object_inherits_its_sources_unit_and_a_transformer_may_route() {
    needs!("lib");
    let routed = instance(&[
        TWO,
        r#"deployment.units = { apps = { }; config = { }; };
        kubernetes.objects.shop.Deployment.web.ekn.deploymentUnit = "apps";
        kubernetes.generators = [ (o: lib.optionalAttrs (o.kind == "Deployment") { inherit (o) metadata; apiVersion = "v1"; kind = "Service"; }) ];
        kubernetes.transformers = [ (o: if o.kind == "ConfigMap" then o // { ekn.deploymentUnit = "config"; } else o) ];"#,
    ]);
    let kinds = routed
        .eval("lib.mapAttrs (_: u: map (o: o.kind) u.objects) config.kubernetes.deploymentUnits");
    assert_eq!(
        kinds,
        json!({ "apps": ["Deployment", "Service"], "config": ["ConfigMap"] })
    );
}

#[test]
fn markers_that_a_function_leaves_are_resolved() {
    needs!("lib");
    let made = instance(&[
        TWO,
        "kubernetes.transformers = [ (o: lib.recursiveUpdate o {
           spec = { env = lib.mkNamedList { A = { }; }; off = lib.mkIf false 1; };
           metadata.labels.n = lib.mkDefault 1;
         }) ];",
    ])
    .object("Deployment", "web");
    assert_eq!(
        made["spec"],
        json!({ "replicas": 1, "env": [{ "name": "A" }] })
    );
    assert_eq!(made["metadata"]["labels"], json!({ "n": "1" }));
}

#[test]
fn a_transformer_that_returns_only_its_change_is_refused() {
    needs!("lib");
    instance(&[
        TWO,
        "kubernetes.transformers = [ (_: { metadata.labels.a = 1; }) ];",
    ])
    .refusal()
    .says("did not return a whole object for ConfigMap shop/web");
}

#[test]
fn what_a_filter_drops_is_not_evaluated() {
    needs!("lib");
    let filtered = instance(&[
        TWO,
        r#"kubernetes.objects.shop.Secret.a.data.b = abort "read"; kubernetes.filters = [ (o: o.kind != "Secret") ];"#,
    ]);
    assert_eq!(
        filtered.names(),
        ["shop/ConfigMap/web", "shop/Deployment/web"]
    );
}

#[test]
fn object_checks_report_every_error_together_and_each_warning_once() {
    needs!("lib");
    instance(&[
        TWO,
        r#"kubernetes.objectChecks = [ (_: { errors = [ "needs a team" ]; }) ];"#,
    ])
    .refusal()
    .says("- ConfigMap shop/web   (a.nix): needs a team")
    .says("- Deployment shop/web   (a.nix): needs a team");
    let check = r#"kubernetes.objectChecks = [ (o: { warnings = lib.optional (o ? spec) "one replica"; }) ];"#;
    let said = instance(&[TWO, check]).0.ekn().arg("render").ok();
    assert_eq!(
        said.stderr.matches("one replica").count(),
        1,
        "{}",
        said.stderr
    );
}

#[test]
fn one_object_may_be_made_from_another_as_it_is_rendered() {
    needs!("lib");
    let hashed = instance(&[
        TWO,
        r#"kubernetes.transformers = [ (o: if o.kind == "ConfigMap" then o // { data.a = "b"; } else o) ];
        kubernetes.objects.shop.Deployment.web.spec.template.hash = lib.hashAttrs config.kubernetes.generatedByPath.shop.ConfigMap.web.data;"#,
    ]);
    // md5 of {"a":"b"}
    assert_eq!(
        hashed.object("Deployment", "web")["spec"]["template"]["hash"],
        "92eff9dda44cb8003ee13990782580ff"
    );
}

#[test]
fn assertions_fail_together_and_may_read_the_objects() {
    needs!("lib");
    let failing = instance(&[
        TWO,
        r#"assertions = [
          { assertion = config.kubernetes.objects.shop.Deployment.web.spec.replicas > 1; message = "too few"; }
          { assertion = false; message = config.lib.mine.word; }
          { assertion = true; message = "fine"; }
        ];
        lib.mine.word = "also this";"#,
    ]);
    failing
        .refusal()
        .says("- too few")
        .says("- also this")
        .never_says("fine");
    failing
        .0
        .eval("(import ./.).config.kubernetes.generated")
        .fails()
        .says("too few");
}

#[test]
fn an_assertion_that_reads_rendered_output_is_explained() {
    needs!("lib");
    instance(&[
        TWO,
        r#"warnings = lib.optional (config.kubernetes.generated == [ ]) "empty";"#,
    ])
    .refusal()
    .says("Read `kubernetes.objects`, or use `kubernetes.objectChecks`");
}

#[test]
fn renamed_options_warn_on_use_and_the_per_object_one_is_silent() {
    needs!("lib");
    let old = instance(&[
        TWO,
        r#"deployment.units.apps = { }; kubernetes.objects.shop.ConfigMap.web.ekn.gitOpsTarget = "apps";"#,
    ]);
    assert_eq!(
        old.0
            .ekn()
            .words("render --target apps")
            .ok()
            .says("kind: ConfigMap")
            .stderr,
        ""
    );
    old.0
        .eval("(import ./.).config.kubernetes.gitOpsTargets")
        .ok()
        .says("is now `kubernetes.deploymentUnits`");

    let warned = instance(&[r#"gitOps.targets.apps = { }; warnings = [ "mind the gap" ];"#])
        .0
        .ekn()
        .words("render --target apps")
        .ok();
    assert_eq!(
        warned
            .says("deployment.units")
            .stderr
            .matches("mind the gap")
            .count(),
        1
    );
}

#[test]
fn a_check_that_returns_something_else_does_not_pass() {
    needs!("lib");
    for verdict in [
        r#"{ errors = "one"; }"#,
        r#"[ "bad" ]"#,
        r#"{ error = [ "bad" ]; }"#,
    ] {
        instance(&[
            TWO,
            &format!("kubernetes.objectChecks = [ (_: {verdict}) ];"),
        ])
        .refusal()
        .says("must return `{ errors");
    }
}

#[test]
fn a_transformer_may_return_a_merge() {
    needs!("lib");
    let made = instance(&[
        TWO,
        "kubernetes.transformers = [ (o: lib.mkMerge [ o { spec.replicas = lib.mkForce 2; } ]) ];",
    ]);
    assert_eq!(made.object("Deployment", "web")["spec"]["replicas"], 2);
}
