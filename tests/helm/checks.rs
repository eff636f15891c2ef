//! Errors in a chart or in its values, and how they are reported.

use crate::support::{FileServer, Project, ekn_build};
use crate::{chart, objects, traps};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: keys\n";

#[test]
fn an_unstable_chart_is_reported_by_path_and_never_by_value() {
    needs!("helm");
    let project = chart(&format!(
        "{SECRET}stringData:\n  user: admin\n  password: hunter{{{{ randAlphaNum 20 }}}}\n  hunter{{{{ randAlphaNum 20 }}}}: key\n\
         ---\napiVersion: batch/v1\nkind: Job\nmetadata:\n  name: hunter{{{{ randAlphaNum 20 }}}}\n"
    ));
    let render = |options| {
        project
            .ekn_build()
            .words("helm chart --name web")
            .words(options)
    };
    let report =
        "Helm release \"web\": two renders differ, so each machine would get other manifests
  Secret keys: stringData
  Secret keys: stringData.password
  Job from one/templates/only.yaml (as rendered): metadata.name
  Set these through the chart's values, or accept them with onUnstable = \"ignore\".\n";
    assert_eq!(render("").ok().stderr, format!("warning: {report}"));
    assert_eq!(
        render("--on-unstable error")
            .fails()
            .never_says("hunter")
            .stderr,
        format!("error: {report}")
    );
    assert_eq!(render("--on-unstable ignore").ok().stderr, "");
}

#[test]
fn a_random_comment_or_test_hook_is_not_unstable() {
    needs!("helm");
    let project = chart(&format!(
        "# {{{{ uuidv4 }}}}\n{SECRET}---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: t{{{{ uuidv4 }}}}\n  annotations: {{helm.sh/hook: test-success}}\n"
    ));
    assert_eq!(
        project
            .ekn_build()
            .words("helm chart --on-unstable error")
            .ok()
            .stderr,
        ""
    );
}

#[test]
fn an_integer_that_comes_out_in_exponent_form_is_warned_of() {
    needs!("helm");
    let project = chart(&format!(
        "{SECRET}stringData:\n  flag: --max={{{{ .Values.limits.bytes }}}}\nharmless: {{{{ .Values.count }}}}\nrounded: {{{{ .Values.id }}}}\n"
    ));
    let values =
        "{limits: {bytes: 10000000}, count: 2500000, id: 9007199254740993, unused: 30000000}";
    let output = project
        .ekn_build()
        .words("helm chart -f -")
        .stdin(values)
        .ok();
    assert_eq!(objects(&output)[0].0["harmless"], 2_500_000);
    output
        .says("the value limits.bytes was printed as 1e+07 in Secret keys, at stringData.flag")
        .says("Give it as a string: \"10000000\".")
        .says("the value id was printed as 9.007199254740992e+15")
        .never_says("count")
        .never_says("unused was printed");
}

#[test]
fn a_document_with_no_kind_names_its_template() {
    needs!("helm");
    let project = chart(&format!("{SECRET}---\nstray: setting\n"));
    project.ekn_build().words("helm chart --name web").fails().says(
        "Helm release \"web\": one/templates/only.yaml (as rendered):1:1: this object has no kind",
    );
}

#[test]
fn objects_that_a_template_runs_together_are_taken_as_helm_installs_them() {
    needs!("helm");
    let output = chart(&SECRET.repeat(2))
        .ekn_build()
        .words("helm chart")
        .ok()
        .says("kind is set twice");
    assert_eq!(objects(&output).len(), 1);
}

#[test]
fn a_hook_that_helm_drops_is_warned_of() {
    needs!("helm", "helm3");
    let project = chart(&format!(
        "{SECRET}  annotations: {{helm.sh/hook: crd-install}}\n"
    ));
    for helm in ["helm", "helm3"] {
        project
            .ekn_build()
            .words("helm chart --helm")
            .arg(helm)
            .ok()
            .says("Helm says:")
            .says("crd-install");
    }
}

#[test]
fn a_chart_that_is_not_on_disk_is_never_downloaded() {
    ekn_build()
        .words("helm some/chart")
        .fails()
        .says("no chart folder or archive at some/chart")
        .says("pkgs.fetchHelm");
}

#[test]
fn pull_progress_ahead_of_piped_output_is_an_error() {
    let piped = format!(
        "Pulled: registry.example/app:1\nDigest: sha256:0\n---\n# Source: a/templates/b.yaml\n{SECRET}"
    );
    ekn_build()
        .arg("helm")
        .stdin(piped)
        .fails()
        .says("Helm's output:1:1: this object has no kind");
}

#[test]
fn mistakes_on_the_command_line_are_explained() {
    let render = |options| ekn_build().arg("helm").arg(traps()).words(options);
    render("--helm no-such-helm")
        .fails()
        .says("`no-such-helm` was not found");
    render("-f -")
        .stdin("- a")
        .fails()
        .says("stdin: Helm values must be a map");
    ekn_build()
        .words("helm - --no-hooks")
        .fails()
        .says("stdin holds a chart that is already rendered");
}

#[test]
fn a_schema_that_cannot_be_fetched_names_the_way_out() {
    needs!("helm", "helm3");
    let (project, empty) = (chart(SECRET), Project::new());
    let server = FileServer::serve(empty.path());
    let schema = format!(r#"{{"$ref": "{}/common.json"}}"#, server.url());
    project.write("chart/values.schema.json", schema);
    for helm in ["helm", "helm3"] {
        let render = || project.ekn_build().words("helm chart --helm").arg(helm);
        render().fails().says("skipSchemaValidation = true");
        render().arg("--skip-schema-validation").ok();
    }
}

#[test]
fn crds_that_are_left_out_are_warned_of_unless_that_was_chosen_or_their_chart_is_off() {
    needs!("helm", "helm3");
    let project = chart(SECRET);
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a.b.c}}";
    project
        .write(
            "chart/Chart.yaml",
            "{apiVersion: v2, name: one, version: 0.1.0, dependencies: [{name: sub, version: 0.1.0, condition: sub.enabled}]}",
        )
        .write("chart/charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 0.1.0}")
        .write("chart/charts/sub/crds/a.yaml", crd)
        .write("chart/charts/sub/crds/kustomization.yaml", "resources: [a.yaml]\n");
    let render = |options| project.ekn_build().words("helm chart").words(options);
    render("")
        .ok()
        .says("the crds/ folder of the chart \"sub\" is left out")
        .says("includeCRDs = true");
    assert_eq!(render("--skip-crds").ok().stderr, "");
    assert_eq!(
        render("-f -").stdin("sub: {enabled: false}").ok().stderr,
        ""
    );
    for helm in ["helm", "helm3"] {
        let included = render("--include-crds --helm").arg(helm).ok();
        assert_eq!(objects(&included).len(), 2);
        included
            .says("crds/kustomization.yaml (as rendered) is left out")
            .never_says("includeCRDs");
    }
}
