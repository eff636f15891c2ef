//! Markers in what a function returns, which patch what it was given.

use serde_json::{Value, json};

use crate::instance::{Instance, instance};

fn spec() -> Value {
    json!({
        "containers": [
            { "name": "a", "image": "a:1", "args": ["-x"], "env": [{ "name": "A", "value": "1" }] },
            { "name": "b", "image": "b:1", "args": ["-y"] },
        ],
        "nodeSelector": { "disk": "ssd", "content": "any" },
        "ports": [{ "hosts": ["p"] }, { "hosts": ["q"] }],
        "data": { "_type": "if", "condition": false },
        "priority": 7,
    })
}

fn importing(module: &str) -> Instance {
    let pod = |namespace, spec| {
        let metadata = json!({ "name": "web", "namespace": namespace });
        json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec })
    };
    let text = format!("{}{}", pod("other", json!({})), pod("shop", spec()));
    let source = r#"importyaml.app.src = ./app.json;
        importyaml.app.transformers = lib.mkBefore [ (builtins.filter (o: o.metadata.namespace == "shop")) ];"#;
    instance(&[source, module]).with("app.json", text)
}

/// Each place that takes `functions`, a list of functions from an object to an object.
fn places(functions: &str) -> [String; 3] {
    let in_shop = r#"(f: o: if o.metadata.namespace == "shop" then f o else o)"#;
    [
        format!("kubernetes.transformers = {functions};"),
        format!("importyaml.app.overrides = map {in_shop} {functions};"),
        format!("importyaml.app.transformers = map map {functions};"),
    ]
}

#[track_caller]
fn assert_everywhere(functions: &str, change: impl Fn(&mut Value)) {
    let mut expected = spec();
    change(&mut expected);
    for module in places(functions) {
        let pod = importing(&module).object("Pod", "web");
        assert_eq!(pod["spec"], expected, "{module}");
    }
}

fn push(list: &mut Value, element: Value) {
    list.as_array_mut().unwrap().push(element);
}

#[test]
fn a_list_marker_patches_the_list_that_it_displaced() {
    needs!("lib");
    let functions = r#"[ (o: lib.recursiveUpdate o { spec.containers = lib.mkNamedList {
        a = { image = "a:2"; args = lib.mkAfter [ "-z" ]; env = lib.mkNamedList { B.value = "2"; }; };
        b.args = [ "-w" ];
    }; }) ]"#;
    assert_everywhere(functions, |spec| {
        let containers = &mut spec["containers"];
        containers[0]["image"] = "a:2".into();
        containers[0]["args"] = json!(["-x", "-z"]);
        push(
            &mut containers[0]["env"],
            json!({ "name": "B", "value": "2" }),
        );
        containers[1]["args"] = json!(["-w"]);
    });
}

#[test]
fn a_marker_inside_an_element_patches_that_element_wherever_it_has_moved() {
    needs!("lib");
    let functions = r#"[ (o: lib.recursiveUpdate o { spec = {
        containers = map (c: c // { args = lib.mkAfter [ "-v" ]; }) (lib.reverseList o.spec.containers ++ [ { name = "c"; } ]);
        ports = map (_: { hosts = lib.mkBefore [ "o" ]; }) o.spec.ports;
    }; }) ]"#;
    assert_everywhere(functions, |spec| {
        let containers = spec["containers"].as_array_mut().unwrap();
        containers.reverse();
        containers.push(json!({ "name": "c", "args": [] }));
        for container in containers {
            push(&mut container["args"], "-v".into());
        }
        spec["ports"] = json!([{ "hosts": ["o", "p"] }, { "hosts": ["o", "q"] }]);
    });
}

#[test]
fn a_condition_adds_to_a_map_or_leaves_things_as_they_were() {
    needs!("lib");
    let functions = r#"[
      (o: lib.recursiveUpdate o { spec = {
        nodeSelector = lib.mkIf true { zone = "a"; };
        containers = lib.mkIf false [ ];
        priority = lib.mkIf false 1;
        absent = lib.mkIf false 1;
      }; })
      (o: lib.recursiveUpdate o { spec = lib.mkIf false { priority = 1; }; })
      (o: lib.mkIf true (lib.recursiveUpdate o { spec.ports = lib.mkNumberedList { }; }))
    ]"#;
    assert_everywhere(functions, |spec| spec["nodeSelector"]["zone"] = "a".into());
}

#[test]
fn what_a_function_removes_or_forces_does_not_come_back() {
    needs!("lib");
    let functions = r#"[
      (o: o // { spec = lib.mkMerge [ (removeAttrs o.spec [ "priority" ]) { ports = [ 1 ]; } ]; })
      (o: lib.recursiveUpdate o { spec = {
        nodeSelector = lib.mkForce { zone = "a"; };
        containers = lib.mkForce (lib.mkNamedList { c = { }; });
      }; })
      (o: lib.recursiveUpdate o { spec.ports = [ (lib.mkIf false 0) (lib.mkDefault 2) (lib.last o.spec.ports) ]; })
    ]"#;
    assert_everywhere(functions, |spec| {
        spec.as_object_mut().unwrap().remove("priority");
        spec["ports"] = json!([2, 1]);
        spec["nodeSelector"] = json!({ "zone": "a" });
        spec["containers"] = json!([{ "name": "c" }]);
    });
}

#[test]
fn each_function_sees_the_markers_of_the_last_resolved() {
    needs!("lib");
    let functions = r#"[
      (o: lib.mkMerge [ o { spec.first = 1; } ])
      (o: lib.recursiveUpdate o { spec.second = o.spec.first + 1; spec.data.more = o.kind; })
    ]"#;
    assert_everywhere(functions, |spec| {
        (spec["first"], spec["second"]) = (1.into(), 2.into());
        spec["data"]["more"] = "Pod".into();
    });
}

#[test]
fn a_default_yields_to_the_object_in_a_transformer_and_to_the_modules_in_an_import() {
    needs!("lib");
    let [global, of_import @ ..] = places(
        r#"[ (o: lib.recursiveUpdate o { spec.priority = lib.mkDefault 1; spec.limits = lib.mkDefault { a = 1; b = 1; }; })
             (o: lib.recursiveUpdate o { spec.limits.c = 3; }) ]"#,
    );
    let pod = importing(&global).object("Pod", "web");
    assert_eq!(pod["spec"]["priority"], 7);
    for module in of_import {
        let module = module + "kubernetes.objects.shop.Pod.web.spec.limits.b = 2;";
        let pod = importing(&module).object("Pod", "web");
        assert_eq!(pod["spec"]["priority"], 1);
        assert_eq!(pod["spec"]["limits"], json!({ "a": 1, "b": 2, "c": 3 }));
    }
}

#[test]
fn a_generator_patches_a_copy_of_its_source_and_no_other_kind() {
    needs!("lib");
    let made = importing(
        r#"kubernetes.generators = [
          (o: lib.recursiveUpdate o { metadata.name = "copy"; spec.containers = lib.mkNamedList { a.image = "a:2"; }; })
          (o: { inherit (o) apiVersion metadata; kind = "Service"; spec.ports = lib.mkNamedList { http = { }; }; })
        ];"#,
    );
    let mut copy = spec();
    copy["containers"][0]["image"] = "a:2".into();
    assert_eq!(made.object("Pod", "copy")["spec"], copy);
    let ports = json!({ "ports": [{ "name": "http" }] });
    assert_eq!(made.object("Service", "web")["spec"], ports);
}
