//! `ekn tofu output`

use serde_json::json;

use crate::units::{Units, storing};

#[test]
fn stdout_is_the_value_and_nothing_else() {
    needs!("tofu");
    let text = "line \"one\" <&>\n{\n    \"ü\": 1\n}\n\n";
    let units = Units::infra(json!({ "output": {
        "text": { "value": text },
        "secret": { "value": "hunter2", "sensitive": true },
        "empty": { "value": "" },
        "number": { "value": "${123456789012345678901234567890}" },
        "truth": { "value": true },
    } }));
    units.apply("infra").ok().never_says("hunter2");
    // So that the first read has to initialise.
    std::fs::remove_dir_all(units.join(".ekn/tofu/infra/.terraform")).unwrap();
    for (name, value) in [
        ("text", text),
        ("secret", "hunter2"),
        ("empty", ""),
        ("number", "123456789012345678901234567890"),
        ("truth", "true"),
    ] {
        let output = units.tofu("output --target infra").arg(name).ok();
        assert_eq!(output.stdout, value);
        assert!(!output.stderr.contains("hunter2"));
    }
}

#[test]
fn with_no_state_it_fails_and_prints_nothing() {
    needs!("tofu");
    let units = Units::infra(storing("a"));
    let fails = || {
        let output = units.tofu("output --target infra value").fails();
        assert_eq!(output.stdout, "");
        output.says("\"infra\" has no state").says("ekn tofu apply");
    };
    fails();
    units.apply("infra").ok();
    units.tofu("destroy --auto-approve --target infra").ok();
    fails();
}

#[test]
fn an_unknown_name_lists_the_outputs_and_an_object_needs_json() {
    needs!("tofu");
    let nodes = json!({ "names": ["a", "b"] });
    let units = Units::infra(json!({ "output": {
        "nodes": { "value": nodes },
        "secret": { "value": "hunter2", "sensitive": true },
    } }));
    units.apply("infra").ok();
    (units.tofu("output --target infra node").fails())
        .says("It has: nodes, secret.")
        .never_says("hunter2");
    let refused = units.tofu("output --target infra nodes").fails();
    assert_eq!(refused.says("nodes -- -json").stdout, "");
    let printed = units.tofu("output --target infra nodes -- -json").ok();
    assert_eq!(printed.stdout, format!("{nodes:#}\n"));
}
