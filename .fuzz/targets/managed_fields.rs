//! Taking out one manager's fields only ever removes, and removes nothing that another manager owns
//! too or that is declared. Handing the fields over changes nothing but their manager's name.
//! The input is three lines of JSON: an object's `spec`, and two managers' field sets for it.
#![no_main]

use ekn::fuzz::{hand_over, without_fields_of, without_undeclared};
use ekn::manifest::Object;
use serde_json::{Value, json};

fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => (part.iter())
            .all(|(key, value)| whole.get(key).is_some_and(|all| is_part_of(value, all))),
        (Value::Array(part), Value::Array(whole)) => {
            let mut rest = whole.iter();
            part.iter().all(|one| rest.any(|all| is_part_of(one, all)))
        }
        _ => part == whole,
    }
}

fn is_a_set(value: &Value) -> bool {
    (value.as_object()).is_some_and(|set| set.values().all(is_a_set))
}

fn object(spec: &Value, entries: Vec<Value>) -> Object {
    let fields = json!({ "metadata": { "managedFields": entries }, "spec": spec });
    serde_json::from_value(fields).unwrap()
}

fn entry(manager: &str, set: &Value) -> Value {
    json!({ "manager": manager, "operation": "Update", "fieldsV1": { "f:spec": set } })
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let values = Vec::from_iter(input.lines().filter_map(|line| line.parse::<Value>().ok()));
    let [spec, ours, theirs] = &values[..] else {
        return;
    };
    let live = object(spec, vec![entry("a", ours), entry("b", theirs)]);
    let stripped = without_fields_of(&live, "a");
    assert!(is_part_of(&json!(stripped), &json!(live)));
    // The server refuses any other.
    if !is_a_set(ours) || !is_a_set(theirs) {
        return;
    }

    let shared = object(spec, vec![entry("a", ours), entry("b", ours)]);
    assert_eq!(without_fields_of(&shared, "a"), shared);
    let handed = object(spec, hand_over(&live, "a", "c").unwrap());
    assert_eq!(
        without_fields_of(&handed, "c").0.get("spec"),
        stripped.0.get("spec")
    );
    // A null declares nothing.
    if !spec.to_string().contains("null") {
        assert_eq!(without_undeclared(&live, &live, "a"), live);
    }
});
