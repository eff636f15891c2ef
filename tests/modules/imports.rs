//! `importyaml` and the functions that read and write YAML.

use serde_json::json;

use crate::instance::{Instance, instance};
use crate::support::Project;

const SOURCE: &str = "importyaml.app.src = ./app.yaml;";

const APP: &str = "
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, labels: null}
spec:
  ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]
  mounts: [{name: data, mountPath: /a}, {name: data, mountPath: /b}]
  args: [--first]
  mode: 0555
  looksLikeAMarker: {_type: if, condition: false}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: bare}
";

fn crd(kind: &str, group: &str) -> String {
    format!(
        "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: x.{group}}}\n\
         spec: {{group: {group}, names: {{kind: {kind}}}, versions: [{{name: v1, storage: false}}, {{name: v2, storage: true}}]}}\n"
    )
}

fn resource(kind: &str, group: &str) -> String {
    format!("---\napiVersion: {group}/v1\nkind: {kind}\nmetadata: {{name: db, namespace: shop}}\n")
}

fn importing(bodies: &[&str]) -> Instance {
    instance(bodies).with("app.yaml", APP)
}

#[test]
fn an_import_renders_as_it_was_read_with_repeated_names_and_marker_lookalikes() {
    needs!("lib");
    let expected = json!({
        "ports": [{ "port": 53, "protocol": "TCP" }, { "port": 53, "protocol": "UDP" }],
        "mounts": [{ "name": "data", "mountPath": "/a" }, { "name": "data", "mountPath": "/b" }],
        "args": ["--first"],
        "mode": 365,
        "looksLikeAMarker": { "_type": "if", "condition": false },
    });
    let plain = importing(&[SOURCE]);
    assert_eq!(plain.names(), ["none/ConfigMap/bare", "shop/Pod/web"]);
    assert_eq!(plain.object("Pod", "web")["spec"], expected);

    let patched = importing(&[
        SOURCE,
        r#"kubernetes.objects.shop.Pod.web = { spec.args = [ "--second" ]; metadata.labels.a = "b"; };"#,
    ]);
    let pod = patched.object("Pod", "web");
    assert_eq!(pod["spec"]["args"], json!(["--first", "--second"]));
    assert_eq!(
        pod["spec"]["looksLikeAMarker"],
        expected["looksLikeAMarker"]
    );
    assert_eq!(pod["metadata"]["labels"], json!({ "a": "b" }));
}

#[test]
fn changing_an_imported_value_needs_mk_force() {
    needs!("lib");
    importing(&[SOURCE, "kubernetes.objects.shop.Pod.web.spec.mode = 1;"])
        .refusal()
        .says("app.yaml: 365")
        .says("b.nix: 1");
    let forced = importing(&[
        SOURCE,
        "kubernetes.objects.shop.Pod.web.spec.mode = lib.mkForce 1;",
    ]);
    assert_eq!(forced.object("Pod", "web")["spec"]["mode"], 1);
}

#[test]
fn overrides_and_transformers_run_before_filing_and_may_use_markers() {
    needs!("lib");
    let changed = importing(&[
        r#"importyaml.app = {
          src = ./app.yaml;
          overrides = [ (o: lib.recursiveUpdate o { metadata.namespace = "moved"; spec.n = lib.mkDefault 1; }) ];
          transformers = [ (builtins.filter (o: o.kind == "ConfigMap" && o.metadata.namespace == "moved")) ];
        };"#,
        "kubernetes.objects.moved.ConfigMap.bare.spec.n = 2;",
    ]);
    assert_eq!(changed.names(), ["moved/ConfigMap/bare"]);
    assert_eq!(changed.object("ConfigMap", "bare")["spec"]["n"], 2);
}

#[test]
fn an_import_is_routed_whole_and_one_object_can_be_routed_elsewhere() {
    needs!("lib");
    let routed = importing(&[
        SOURCE,
        r#"importyaml.app.deploymentUnit = "apps"; deployment.units = { apps = { }; config = { }; };
        kubernetes.objects.none.ConfigMap.bare.ekn.deploymentUnit = "config";"#,
    ]);
    let kinds = routed
        .eval("lib.mapAttrs (_: u: map (o: o.kind) u.objects) config.kubernetes.deploymentUnits");
    assert_eq!(kinds, json!({ "apps": ["Pod"], "config": ["ConfigMap"] }));
}

#[test]
fn a_folder_or_a_derivation_can_be_the_source() {
    needs!("lib");
    let sources = instance(&[r#"
        importyaml.folder.src = ./manifests;
        importyaml.built.src = pkgs.writeText "c.json" (builtins.toJSON { apiVersion = "v1"; kind = "ConfigMap"; metadata.name = "c"; data.p = "${pkgs.ekn-build}"; });
    "#])
    .with("manifests/deep/a.yml", APP)
    .with("manifests/README.md", "not a manifest");
    assert_eq!(
        sources.names(),
        ["none/ConfigMap/bare", "none/ConfigMap/c", "shop/Pod/web"]
    );
    assert_eq!(sources.eval("builtins.hasContext manifestJSON"), true);
}

#[test]
fn an_imported_crd_maps_its_kind_is_patchable_and_is_exempt_from_the_functions() {
    needs!("lib");
    let rest = r#"kubernetes.namespace.Widget.a = { };
        kubernetes.objects.none.CustomResourceDefinition."x.a.example".spec.scope = "Cluster";
        kubernetes.transformers = [ (o: o // { seen = true; }) ];"#;
    let split = instance(&[SOURCE, rest]).with("app.yaml", crd("Widget", "a.example"));
    assert_eq!(split.object("Widget", "a")["apiVersion"], "a.example/v2");
    let definition = split.object("CustomResourceDefinition", "x.a.example");
    assert_eq!(
        (&definition["spec"]["scope"], definition.get("seen")),
        (&json!("Cluster"), None)
    );

    let joined = instance(&[SOURCE, rest, "importyaml.app.crdSplit = false;"])
        .with("app.yaml", crd("Widget", "a.example"));
    assert_eq!(
        joined.object("CustomResourceDefinition", "x.a.example")["seen"],
        true
    );
}

#[test]
fn kinds_of_one_name_in_one_import_are_stored_with_their_group() {
    needs!("lib");
    let stream = [
        resource("Cluster", "a.example"),
        resource("Cluster", "b.example"),
        resource("Service", "serving.example"),
    ]
    .concat();
    let keys = instance(&[SOURCE])
        .with("app.yaml", stream)
        .eval("builtins.attrNames config.kubernetes.objects.shop");
    assert_eq!(
        keys,
        json!([
            "Cluster.a.example",
            "Cluster.b.example",
            "Service.serving.example"
        ])
    );
}

#[test]
fn a_clash_between_imports_names_both_and_the_fix() {
    needs!("lib");
    let both = "importyaml = { one.src = ./one.yaml; two.src = ./two.yaml; };";
    instance(&[both])
        .with("one.yaml", resource("Cluster", "a.example"))
        .with("two.yaml", resource("Cluster", "b.example"))
        .refusal()
        .says("one.yaml: a.example/v1")
        .says("two.yaml: b.example/v1")
        .says("transformers");

    let with_crds = |body| {
        instance(&[both, body])
            .with("one.yaml", crd("Cluster", "a.example"))
            .with("two.yaml", crd("Cluster", "b.example"))
    };
    with_crds("kubernetes.namespace.Cluster.db = { };")
        .refusal()
        .says("\"Kind.group\"");
    let qualified = with_crds(r#"kubernetes.namespace."Cluster.b.example".db = { };"#);
    assert_eq!(
        qualified.object("Cluster", "db")["apiVersion"],
        "b.example/v2"
    );
}

#[test]
fn an_object_that_is_twice_in_one_import_is_not_silently_lost() {
    needs!("lib");
    let twice = resource("Cluster", "a.example").repeat(2);
    instance(&[SOURCE])
        .with("app.yaml", &twice)
        .refusal()
        .says("holds Cluster shop/db 2 times");
    let once = instance(&[SOURCE, "importyaml.app.transformers = [ lib.unique ];"])
        .with("app.yaml", twice);
    assert_eq!(once.names(), ["shop/Cluster/db"]);
}

#[test]
fn a_malformed_file_is_named_with_its_line() {
    needs!("lib");
    instance(&[SOURCE])
        .with("app.yaml", "kind: Pod\na: b: c\n")
        .refusal()
        .says("app.yaml:2:")
        .never_says("builder for");
}

#[test]
fn a_modules_whole_config_can_be_an_import() {
    needs!("lib");
    let whole = importing(&[
        "config = ekn.lib.importYaml { src = ./app.yaml; };",
        "kubernetes.objects.shop.Pod.web.spec.mode = lib.mkForce 1;",
    ]);
    assert_eq!(whole.object("Pod", "web")["spec"]["mode"], 1);
}

#[test]
fn yaml_is_parsed_and_written_by_kubectls_rules() {
    needs!("lib");
    let data = instance(&[r#"kubernetes.namespace.ConfigMap.a = {
        parsed = ekn.lib.parseYAMLStream { src = ./values.yaml; };
        data.one = ekn.lib.toYAML { word = "no"; path = "${pkgs.runCommand "never-built" { } "exit 1"}"; };
        data.stream = ekn.lib.toYAML [ { a = 1; } { b = 2; } ];
    };"#])
    .with("values.yaml", "a: on\n---\n# nothing\n---\n- 0644\n")
    .object("ConfigMap", "a");
    assert_eq!(data["parsed"], json!([{ "a": true }, [420]]));
    assert!(
        data["data"]["one"]
            .as_str()
            .unwrap()
            .ends_with("-never-built\nword: \"no\"\n"),
        "{data}"
    );
    assert_eq!(data["data"]["stream"], "a: 1\n---\nb: 2\n");
}

#[test]
fn a_source_may_be_a_link() {
    needs!("lib");
    let linked = importing(&["importyaml.app.src = ./result;"]);
    std::os::unix::fs::symlink("app.yaml", linked.0.join("result")).unwrap();
    assert_eq!(linked.names(), ["none/ConfigMap/bare", "shop/Pod/web"]);
}

#[test]
fn a_link_out_of_an_imported_folder_is_followed_or_named() {
    needs!("lib", "helm");
    let linked = |module| {
        let linked = instance(&[module])
            .with("app/README.md", "")
            .with(
                "chart/Chart.yaml",
                "{apiVersion: v2, name: app, version: 1.0.0}",
            )
            .with("shared/app.yaml", APP);
        for link in ["app/example.com", "chart/templates"] {
            std::os::unix::fs::symlink("../shared", linked.0.join(link)).unwrap();
        }
        linked
    };
    (linked("importyaml.app.src = ./app;").refusal())
        .says("the link \"example.com\" leads nowhere");
    (linked("helm.releases.app.chart = ./chart;").refusal())
        .says("the link \"templates\" leads nowhere");
    for module in [
        r#"importyaml.app.src = "${./.}/app";"#,
        r#"helm.releases.app.chart = "${./.}/chart";"#,
    ] {
        assert_eq!(linked(module).objects().len(), 2);
    }
}

#[test]
fn a_label_that_loses_its_spelling_is_warned_of_and_a_name_must_be_a_string() {
    needs!("lib");
    let with_metadata = |metadata: &str| {
        let yaml = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{{metadata}}}\n");
        instance(&[SOURCE]).with("app.yaml", yaml)
    };
    let labelled =
        with_metadata("name: a, labels: {version: 1.0, shown: yes, port: 80, kept: true}");
    let output = labelled.0.ekn().arg("render").ok();
    output
        .says("app.yaml:1: ConfigMap a")
        .says("metadata.labels.version: has no quotes, so it is read as a number")
        .says("metadata.labels.shown: has no quotes, so it is read as a Boolean")
        .never_says("labels.port")
        .never_says("labels.kept");
    let refused = with_metadata("name: 123").refusal();
    refused
        .says("app.yaml:1")
        .says("metadata.name: must be a string");
}

#[test]
fn a_list_of_one_list_is_written_as_a_yaml_list() {
    needs!("lib");
    let body = "kubernetes.namespace.ConfigMap.a.data.b = ekn.lib.toYAML [ [ 1 2 ] ];";
    let written = instance(&[body]).object("ConfigMap", "a");
    assert_eq!(written["data"]["b"], "- 1\n- 2\n");
}

#[test]
fn an_imported_or_raw_file_with_no_object_is_named_in_a_warning() {
    needs!("lib");
    let empty = [
        ("cut.yaml", ""),
        ("comments.yaml", "\u{feff}# nothing\r\n---\r\n"),
        ("null.yaml", "null\n"),
        ("list.yaml", "apiVersion: v1\nkind: List\nitems: []\n"),
        ("array.json", "[]"),
    ];
    let project = Project::with_module(
        "{ importyaml.folder.src = ./folder; importyaml.file.src = ./one.yaml;
           kubernetes.rawFiles = [ { path = ./raw.yaml; } ]; }",
    );
    project.write("folder/app.yaml", APP);
    project.write("one.yaml", "").write("raw.yaml", "");
    for (name, text) in empty {
        project.write(format!("folder/{name}"), text);
    }
    let output = project.ekn().arg("render").ok().says("kind: Pod");
    let names = empty.iter().map(|(name, _)| *name);
    for name in names.chain(["one.yaml", "raw.yaml"]) {
        let warning = format!("{name} holds no object");
        assert_eq!(output.stderr.matches(&warning).count(), 1, "{name}");
    }
    output.never_says("app.yaml holds");
}

#[test]
fn prerequisites_can_be_files() {
    needs!("lib");
    let namespace =
        |name| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}");
    let configured = instance(&[
        "validation.prerequisites = ./one.yaml;",
        r#"validation.prerequisites = [ ./list.yaml ./empty.yaml { apiVersion = "v1"; kind = "Namespace"; metadata.name = "c"; } ];"#,
    ])
    .with("one.yaml", namespace("a"))
    .with("empty.yaml", "")
    .with("list.yaml", format!("{{apiVersion: v1, kind: List, items: [{}]}}", namespace("b")));
    let names = "builtins.sort builtins.lessThan (map (o: o.metadata.name) (import ./.).config.validation.prerequisites)";
    let output = configured.0.eval(names).ok().says("empty.yaml holds no");
    assert_eq!(output.json(), json!(["a", "b", "c"]));

    let quoted = instance(&[r#"validation.prerequisites = "./one.yaml";"#]);
    quoted.0.eval(names).fails().says("without quotes");
}
