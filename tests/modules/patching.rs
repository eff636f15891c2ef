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
    let patch = r#"{ spec = {
        containers = map (c: c // { args = lib.mkIf true (lib.mkAfter [ "-v" ]); }) (lib.reverseList o.spec.containers ++ [ { name = "c"; } ]);
        ports = map (p: lib.mkMerge [ p { hosts = lib.mkBefore [ "o" ]; } ]) o.spec.ports;
    }; }"#;
    for wrapper in [
        "lib.id",
        "lib.mkIf true",
        "(p: lib.mkMerge [ { } (lib.mkIf true p) ])",
    ] {
        let functions = format!("[ (o: lib.recursiveUpdate o ({wrapper} {patch})) ]");
        assert_everywhere(&functions, |spec| {
            let containers = spec["containers"].as_array_mut().unwrap();
            containers.reverse();
            containers.push(json!({ "name": "c", "args": [] }));
            for container in containers {
                push(&mut container["args"], "-v".into());
            }
            spec["ports"] = json!([{ "hosts": ["o", "p"] }, { "hosts": ["o", "q"] }]);
        });
    }
}

#[test]
fn a_marker_is_refused_where_what_it_displaced_cannot_be_told() {
    needs!("lib");
    let update = |patch: &str| format!("(o: lib.recursiveUpdate o {{ {patch} }})");
    let nameless =
        update(r#"spec.ports = map (p: p // { hosts = lib.mkAfter [ "r" ]; }) o.spec.ports;"#);
    let renamed = update(r#"metadata.name = "new"; spec.priority = lib.mkIf false 1;"#);
    let mut modules = places(&format!("[ {nameless} ]")).to_vec();
    modules.push(format!(
        "importyaml.app.transformers = [ (map {renamed}) ];"
    ));
    modules.push(format!("kubernetes.generators = [ {renamed} ];"));
    for module in modules {
        let refused = importing(&module).refusal();
        refused.says("cannot tell which value it should patch");
    }
}

#[test]
fn an_object_that_an_imports_transformer_moves_is_still_patched() {
    needs!("lib");
    let moved = importing(
        r#"importyaml.app.transformers = [ (map (o: lib.recursiveUpdate o {
          metadata.namespace = "moved"; spec.priority = lib.mkIf false 1;
        })) ];"#,
    );
    assert_eq!(moved.names(), ["moved/Pod/web"]);
    assert_eq!(moved.object("Pod", "web")["spec"], spec());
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
        r#"[ (o: lib.recursiveUpdate o (lib.mkIf true {
               metadata.annotations = lib.mkDefault { owner = "us"; };
               spec = {
                 priority = lib.mkDefault 1;
                 nodeSelector = lib.mkDefault { zone = "a"; };
                 containers = lib.mkNamedList { b.image = lib.mkDefault "b:2"; };
                 limit = lib.mkDefault 1;
               };
             }))
             (o: lib.recursiveUpdate o (lib.mkIf true { spec.seen = o.spec.priority + 1; })) ]"#,
    );
    let mut expected = spec();
    (expected["limit"], expected["seen"]) = (1.into(), 8.into());
    let pod = importing(&global).object("Pod", "web");
    assert_eq!(pod["spec"], expected);
    assert_eq!(pod["metadata"]["annotations"], json!({ "owner": "us" }));

    for key in ["limit", "seen"] {
        expected[key] = 2.into();
    }
    expected["priority"] = 1.into();
    expected["nodeSelector"] = json!({ "zone": "a" });
    expected["containers"][1]["image"] = "b:2".into();
    for module in of_import {
        let module = module + "kubernetes.objects.shop.Pod.web.spec.limit = 2;";
        assert_eq!(importing(&module).object("Pod", "web")["spec"], expected);
    }
}

#[test]
fn an_import_made_of_defaults_can_still_be_filtered_and_overridden() {
    needs!("lib");
    let soft = importing(
        "importyaml.app.overrides = [ ekn.mkDefaults ekn.mkDefaults ]; kubernetes.objects.shop.Pod.web.spec.priority = 1;",
    );
    assert_eq!(soft.names(), ["shop/Pod/web"]);
    assert_eq!(soft.object("Pod", "web")["spec"]["priority"], 1);
}

#[test]
fn a_generators_result_has_nothing_of_its_source_but_what_it_asks_for() {
    needs!("lib");
    let made = importing(
        r#"kubernetes.generators = [
          (o: lib.mkMerge [ o { metadata.name = lib.mkForce "copy"; spec.containers = lib.mkNamedList { a.image = lib.mkForce "a:2"; }; } ])
          (o: { inherit (o) apiVersion metadata; kind = "Service"; spec = {
            ports = lib.mkForce (lib.mkNamedList { http = { }; });
            type = lib.mkIf false "NodePort";
          }; })
        ];"#,
    );
    let mut copy = spec();
    copy["containers"][0]["image"] = "a:2".into();
    assert_eq!(made.object("Pod", "copy")["spec"], copy);
    let ports = json!({ "ports": [{ "name": "http" }] });
    assert_eq!(made.object("Service", "web")["spec"], ports);
}

#[test]
fn markers_within_a_merge_or_a_forced_list_patch_too() {
    needs!("lib");
    let functions = r#"[
      (o: lib.mkMerge [ (lib.recursiveUpdate o { spec.containers = lib.mkNamedList { a.image = "a:2"; }; }) { spec.more = 1; } ])
      (o: lib.recursiveUpdate o { spec.containers = lib.mkForce (map (c: c // { args = lib.mkAfter [ "-v" ]; }) o.spec.containers); })
    ]"#;
    assert_everywhere(functions, |spec| {
        spec["more"] = 1.into();
        spec["containers"][0]["image"] = "a:2".into();
        for container in spec["containers"].as_array_mut().unwrap() {
            push(&mut container["args"], "-v".into());
        }
    });
}

#[test]
fn a_marker_in_a_new_element_takes_nothing_from_the_old() {
    needs!("lib");
    let functions = r#"[ (o: lib.recursiveUpdate o {
      spec.containers = o.spec.containers ++ [ { name = "b"; image = lib.mkIf false "x"; } ];
    }) ]"#;
    assert_everywhere(functions, |spec| {
        push(&mut spec["containers"], json!({ "name": "b" }));
    });
}

#[test]
fn a_marker_adds_to_a_list_whatever_that_list_holds() {
    needs!("lib");
    let functions = r#"[ (o: lib.recursiveUpdate o { spec.containers = lib.mkNamedList {
      a.args = lib.mkAfter [ "-x" "1" ];
      b.args = lib.mkBefore [ "-x" "1" ];
    }; })
    (o: lib.recursiveUpdate o { spec.containers = map (c: c // { args = lib.mkAfter c.args; }) o.spec.containers; }) ]"#;
    assert_everywhere(functions, |spec| {
        spec["containers"][0]["args"] = json!(["-x", "-x", "1", "-x", "-x", "1"]);
        spec["containers"][1]["args"] = json!(["-x", "1", "-y", "-x", "1", "-y"]);
    });
}

#[test]
fn a_function_removes_with_mk_remove() {
    needs!("lib");
    let functions = r#"[ (o: lib.recursiveUpdate o { spec = {
      priority = lib.mkRemove;
      nodeSelector = lib.mkIf true lib.mkRemove;
      data = lib.mkRemove;
      ports = lib.mkIf false lib.mkRemove;
      containers = lib.mkNamedList { a.env = lib.mkRemove; b = lib.mkRemove; };
    }; }) ]"#;
    assert_everywhere(functions, |spec| {
        let container = json!({ "name": "a", "image": "a:1", "args": ["-x"] });
        *spec = json!({ "containers": [container], "ports": spec["ports"] });
    });
}

#[test]
fn a_plain_set_or_an_old_marker_patches_a_named_list_in_a_function_too() {
    needs!("lib");
    for patch in [
        r#"{ a.env.A.value = "2"; }"#,
        r#"{ _namedlist = true; a.env = { _numberedlist = true; "0".value = "2"; }; }"#,
        r#"map (c: lib.recursiveUpdate c (lib.optionalAttrs (c ? env) { env.A.value = "2"; })) o.spec.containers"#,
    ] {
        let functions = format!("[ (o: lib.recursiveUpdate o {{ spec.containers = {patch}; }}) ]");
        assert_everywhere(&functions, |spec| {
            spec["containers"][0]["env"][0]["value"] = "2".into();
        });
    }
}

#[test]
fn an_imports_priority_is_unseen_by_later_functions_and_ends_with_its_value() {
    needs!("lib");
    let with_overrides = |later: &str| {
        importing(&format!(
            "importyaml.app.overrides = [ (o: lib.recursiveUpdate o {{ spec.priority = lib.mkDefault 1; }}) {later} ];
             kubernetes.objects.shop.Pod.web.spec.priority = 2;"
        ))
    };
    let wrapped =
        with_overrides("(o: o // { ekn.novalidate = true; copy = o; })").object("Pod", "web");
    assert_eq!(wrapped["spec"]["priority"], 2);
    assert_eq!(wrapped["copy"]["spec"]["priority"], 1);
    assert_eq!(wrapped["copy"].get("ekn"), None);
    let replaced = with_overrides("(o: lib.recursiveUpdate o { spec.priority = 3; })");
    replaced.refusal().says("conflicting values");
}

#[test]
fn an_imports_function_is_evaluated_no_further_than_filing_needs() {
    needs!("lib");
    let functions = "[ (o: lib.recursiveUpdate o { spec.nodeSelector.zone = config.kubernetes.objects.shop.ConfigMap.a.data.b; }) ]";
    for module in places(functions).into_iter().skip(1) {
        let module = module + r#"kubernetes.objects.shop.ConfigMap.a.data.b = "c";"#;
        let pod = importing(&module).object("Pod", "web");
        assert_eq!(pod["spec"]["nodeSelector"]["zone"], "c");
    }
}
