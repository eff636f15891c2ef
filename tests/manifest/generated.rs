//! Seeded property tests of the reader and the writer, and the values that they are made from.

use ekn::manifest::{self, Object};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

const NUMERIC: &[&str] = &[
    "0",
    "1",
    "7",
    "9",
    "10",
    "59",
    "2001",
    "-",
    "+",
    ".",
    "_",
    ":",
    "e",
    "E",
    "0x",
    "0o",
    "0b",
    "F",
    "9223372036854775807",
];
const WORDS: &[&str] = &[
    "a",
    "word",
    "y",
    "No",
    "on",
    "TRUE",
    "null",
    "~",
    "inf",
    ".inf",
    ".NaN",
    "2001-12-14",
    "T21:59:43Z",
    "é",
    "😀",
];
const SYNTAX: &[&str] = &[
    " ", "  ", "\n", "\n", "\n  ", "\t", ": ", ":", "- ", "-", "? ", "#", " #", ",", "[", "]", "{",
    "}", "&a ", "*a", "!", "!!str ", "|", ">", "'", "\"", "\\", "/", "%", "@", "`", "=", "<<",
    "---", "...", "${",
];
const INVISIBLE: &[&str] = &[
    "\0",
    "\r",
    "\u{1b}",
    "\u{7f}",
    "\u{85}",
    "\u{a0}",
    "\u{2028}",
    "\u{3000}",
    "\u{feff}",
    "\u{fffe}",
    "\u{10fffe}",
];

/// The same `count` values in every run.
pub(crate) fn sample<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

pub(crate) fn number_like() -> impl Strategy<Value = String> {
    vec(select(NUMERIC), 1..6).prop_map(|parts| parts.concat())
}

fn awkward(parts: usize) -> impl Strategy<Value = String> {
    let part = prop_oneof![8 => select(WORDS), 3 => select(NUMERIC), 12 => select(SYNTAX), 1 => select(INVISIBLE)];
    vec(part, 0..parts).prop_map(|parts| parts.concat())
}

fn text() -> impl Strategy<Value = String> {
    prop_oneof![100 => number_like(), 300 => awkward(7), 1 => awkward(3).prop_map(|end| "long ".repeat(300) + &end)]
}

fn any_value() -> impl Strategy<Value = Value> {
    let float = any::<f64>().prop_filter("a whole float is an integer", |float| {
        float.fract() != 0.0 || float.abs() > 1e20
    });
    let leaf = prop_oneof![
        12 => text().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => float.prop_map(Value::from),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 30, 5, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Value::from),
            vec((text(), inner), 0..5).prop_map(Value::from_iter)
        ]
    })
}

/// Custom resources with every kind of value in their `spec`, named so that they are in order.
pub(crate) fn objects(count: usize) -> Vec<Object> {
    let object = |(index, value)| {
        let name = format!("n{index:05}");
        json!({"apiVersion": "test.example/v1", "kind": "Thing", "metadata": {"name": name}, "spec": {"value": value}})
    };
    let objects = sample(any_value(), count)
        .into_iter()
        .enumerate()
        .map(object);
    objects
        .map(|object| serde_json::from_value(object).unwrap())
        .collect()
}

#[test]
fn what_is_written_reads_back_the_same_in_every_format() {
    for object in objects(1500) {
        let json = serde_json::to_string_pretty(&object).unwrap();
        let request = String::from_utf8(manifest::to_request_json(&object)).unwrap();
        for text in [
            object.to_yaml(),
            manifest::to_list([&object]),
            json,
            request,
        ] {
            let parsed = manifest::read("generated", text.as_bytes())
                .unwrap_or_else(|error| panic!("{error} in\n{text}"));
            assert_eq!(parsed.documents[0].object, object, "{text}");
        }
    }
}

#[test]
fn serde_yaml_reads_what_is_written() {
    for object in objects(1500) {
        let yaml = object.to_yaml();
        assert_eq!(
            serde_yaml::from_str::<Object>(&yaml).ok(),
            Some(object),
            "{yaml}"
        );
    }
}

#[test]
fn any_text_is_either_refused_with_a_place_or_survives_being_written() {
    let mut accepted = 0;
    for text in sample(awkward(12), 10_000) {
        match manifest::read_values("in", text.as_bytes()) {
            Ok(values) => {
                accepted += 1;
                for value in values {
                    assert_eq!(crate::value(&manifest::to_yaml(&value)), value, "{text:?}");
                }
            }
            Err(error) => {
                let message = error.to_string();
                let numbers = message
                    .split(':')
                    .skip(1)
                    .map_while(|part| part.parse::<usize>().ok());
                assert_eq!(numbers.count(), 2, "{message} for {text:?}");
            }
        }
    }
    assert!((1000..9000).contains(&accepted), "both outcomes are tried");
}

/// Whether the shortcut took `json`; if so, it must agree with the reader.
#[track_caller]
fn shortcut_takes(json: &str) -> bool {
    let Some(parts) = manifest::json_to_stream(json.as_bytes()) else {
        return false;
    };
    let parsed = manifest::read("json", json.as_bytes()).unwrap();
    assert_eq!(parsed.warnings, [""; 0]);
    assert_eq!(
        parts.concat(),
        manifest::to_stream(parsed.documents.iter().map(|document| &document.object))
    );
    true
}

#[test]
fn json_written_directly_equals_json_read_and_then_written() {
    let objects = objects(600);
    let arrays = objects
        .chunks(3)
        .map(|some| serde_json::to_string_pretty(some).unwrap());
    assert!(arrays.filter(|json| shortcut_takes(json)).count() > 100);
}

#[test]
fn json_that_the_reader_would_change_or_refuse_is_not_written_directly() {
    let array = |rest: &str| format!(r#"[{{"apiVersion": "v1", "kind": {rest}}}]"#);
    assert!(shortcut_takes(&array(r#""A", "a": [0.5, {"kind": 1}]"#)));
    for rest in [
        r#""List", "items": []"#,
        r#""""#,
        "1",
        r#"["A"]"#,
        r#""A", "a": {"b": 1, "\u0062": 2}"#,
        r#""A", "a": 1.0"#,
        r#""A", "a": 9223372036854775808"#,
        r#""A", "metadata": {"namespace": ""}"#,
        r#""A"}, {"#,
        r#""A"}, null, {"#,
        r#""A"}] [{"#,
    ] {
        assert!(!shortcut_takes(&array(rest)), "{rest}");
    }
}
