//! Every name of easykubenix that ekn lacks says so.

use crate::instance::instance;
use crate::support::{checkout, ekn};

#[test]
fn its_other_options_are_refused_when_set() {
    needs!("lib");
    let options = "deployment.engine.pause ekn.cachePackage \
        kubernetes.api kubernetes.apiResources kubernetes.clusterInfo kubernetes.customTypes kubernetes.helm kubernetes.imports \
        kubernetes.importedObjects kubernetes.kindAliases kubernetes.sopsAgeIdentities \
        kubernetes.templates validation.kubeadmConfig validation.kubeconformPackage validation.openapiSpec validation.podSubnet";
    let body: String = options
        .split_whitespace()
        .map(|name| format!("{name}.a = 1;"))
        .collect();
    let mut said = instance(&[&body]).refusal();
    for name in options.split_whitespace() {
        said = said.says(&format!("`{name}` is not supported by ekn."));
    }
}

#[test]
fn its_other_values_and_functions_are_refused_when_read() {
    needs!("lib");
    let empty = instance(&[]);
    let names = "config.kubernetes.generatedExportable config.kubernetes.generatedWithEkn config.kubernetes.novalidateKeys \
        config.validation.schemaCheck adios template ekn.lib.mkInstance ekn.lib.nixTransform ekn.lib.tf.unitsAnnotation \
        lib.conditionalAttrsOf lib.hasMarker lib.isEnvSeed lib.isIfExists lib.isMarkedList lib.isNamedList lib.isNumberedList \
        lib.isReplaceList lib.isSeededObject lib.isUntyped lib.kubeAttrsToLists lib.manifestHash \
        lib.manifestHashAnnotation lib.seededVariables lib.stripListMarker lib.walkWithPath pkgs.chart2json pkgs.chart2yaml \
        pkgs.writeMultipleFiles";
    for name in names.split_whitespace() {
        let read = format!("with import ./.; with eval._module.specialArgs; {name}");
        let shown = name.trim_start_matches("config.");
        empty
            .0
            .eval(&read)
            .fails()
            .says(&format!("`{shown}` is not supported by ekn."));
    }
    for argument in ["system", "nixLane", "debug", "class"] {
        let call = format!("import {:?} {{ {argument} = null; }}", checkout());
        empty
            .0
            .eval(&call)
            .fails()
            .says(&format!("`{argument}` is not supported by ekn."));
    }
}

#[test]
fn its_other_commands_and_flags_are_usage_errors() {
    let kubeapply = "--converge --settle-seconds --assume-unchanged --pause-engine --skip-schema-check \
        --confirm-context --wait-seconds --ready-seconds";
    let commands = "schema-check pushcache assert-cached split-manifest _applyManifest _schemaCheck _tofuJsonSchema \
        _tofuSchemaCheck _yamlToJson _jsonToYAML";
    for (command, names) in [
        ("kubeapply", kubeapply),
        ("deploy", "-v --verbosity --print-build-logs"),
        ("eval", "--update-fod --source-file"),
        ("", commands),
    ] {
        for name in names.split_whitespace() {
            ekn()
                .words(command)
                .arg(name)
                .exits(2)
                .says(&format!("`{name}` is not supported by ekn"));
        }
    }
}

#[test]
fn special_arguments_reach_nested_instances_but_cannot_shadow_parent() {
    needs!("lib");
    let configured = instance(&[r#"ekn.environment = "outer";
        deployment.units.boot.modules = [ ({ given, parent, eknPackage, ... }: {
          kubernetes.namespace.ConfigMap.a.data = { inherit given; inherit (parent.ekn) environment; inherit (eknPackage) name; };
        }) ];"#]);
    let call = format!(
        r#"import {:?} {{ modules = [ ./a.nix ]; specialArgs = {{ given = "yes"; parent = null; }}; }}"#,
        checkout()
    );
    let rendered = configured
        .with("default.nix", call)
        .0
        .ekn()
        .words("render --target boot")
        .ok();
    rendered
        .says("given: \"yes\"")
        .says("environment: outer")
        .says("name: ekn");
}

#[test]
fn a_units_own_instance_cannot_name_another_cluster_and_is_told_what_it_cannot_set() {
    needs!("lib");
    let nested = |settings: &str| {
        let top = r#"ekn = { clusterUid = "00000000-0000-0000-0000-000000000001"; resourcePriority.Job = 5; };"#;
        let unit = format!(
            r#"deployment.units.boot = {{ fieldManager = "argo"; modules = [ {{ {settings} }} ]; }};"#
        );
        instance(&[top, &unit])
            .0
            .ekn()
            .words("render --target boot")
            .run()
    };
    assert_eq!(nested("").stderr, "");
    let elsewhere = nested(r#"ekn.clusterUid = "00000000-0000-0000-0000-000000000002";"#)
        .says("a configuration is for one cluster");
    assert_eq!(elsewhere.code, Some(1));
    nested(r#"deployment.fieldManager = "mine"; ekn.resourcePriority.Job = 6;"#)
        .says("Set `deployment.units.boot.fieldManager`")
        .says("`ekn.resourcePriority` has no effect");
}
