//! What YAML means: scalars, keys, anchors and merge keys, all as kubectl has them.

use ekn::manifest::{self, Scalar};
use serde_json::{Value, json};

use crate::{config_map, value};

#[test]
fn every_recorded_scalar_reads_as_kubectl_reads_it() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("yaml-scalars.json")).unwrap();
    assert_eq!(cases.len(), 206);
    for case in cases {
        let yaml = format!("v: {}\n", case["yaml"].as_str().unwrap());
        let read = manifest::read_values("case", yaml.as_bytes())
            .ok()
            .map(|values| values[0]["v"].clone());
        // The file spells a float beyond int64 without a point, so serde takes it for an integer.
        let expected = case.get("json").map(|json| match json.as_u64() {
            Some(large) if !json.is_i64() => json!(large as f64),
            _ => json.clone(),
        });
        assert_eq!(read, expected, "{yaml}");
    }
}

#[test]
fn a_file_mode_is_octal() {
    assert_eq!(value("defaultMode: 0555"), json!({"defaultMode": 365}));
}

#[test]
fn a_bare_equals_sign_is_a_string_and_is_written_back_quoted() {
    let read = value("enum:\n- =\n- =~\n");
    assert_eq!(read, json!({"enum": ["=", "=~"]}));
    assert_eq!(manifest::to_yaml(&read), "enum:\n- \"=\"\n- \"=~\"\n");
}

#[test]
fn keys_are_resolved_and_then_turned_into_text() {
    assert_eq!(
        value("{on: a, n: b, 010: c, 1.50: d, 3.14159265358979: e, 1e7: f, 'no': g, .inf: h}"),
        json!({"true": "a", "false": "b", "8": "c", "1.5": "d", "3.1415927": "e", "1e+07": "f", "no": "g", ".inf": "h"})
    );
    for key in ["~", "[a]", "{a: b}", "18446744073709551615"] {
        assert!(
            manifest::read_values("x", format!("{key}: a").as_bytes()).is_err(),
            "{key}"
        );
    }
}

#[test]
fn keys_keep_their_order() {
    assert_eq!(
        value("z: 1\na: 2\nm: 3").to_string(),
        r#"{"z":1,"a":2,"m":3}"#
    );
}

#[test]
fn anchors_and_merge_keys_are_expanded_and_never_written() {
    let read = value("base: &b {x: 1, w: &s two}\ncopy: *b\nmore:\n  <<: *b\n  x: 3\n  *s : *s\n");
    assert_eq!(
        manifest::to_yaml(&read),
        "base:\n  x: 1\n  w: two\ncopy:\n  x: 1\n  w: two\nmore:\n  x: 3\n  w: two\n  two: two\n"
    );
}

#[test]
fn merge_keys_apply_in_document_order() {
    assert_eq!(value("{x: 2, <<: {x: 1}}"), json!({"x": 1}));
    assert_eq!(value("{<<: {x: 1}, x: 2}"), json!({"x": 2}));
    assert_eq!(value("<<: [{x: 1}, {x: 2, z: 3}]"), json!({"x": 1, "z": 3}));
    assert_eq!(value("'<<': {x: 1}"), json!({"<<": {"x": 1}}));
}

fn warnings(rest: &str) -> Vec<String> {
    manifest::read("a.yaml", (config_map("a") + rest).as_bytes())
        .unwrap()
        .warnings
}

#[test]
fn the_last_of_two_equal_keys_wins_with_a_warning() {
    assert_eq!(value("a: {x: 1}\na: {z: 2}"), json!({"a": {"z": 2}}));
    assert_eq!(
        warnings("  labels:\n    a/b: one\n    a/b: two\n"),
        ["a.yaml:7:5: metadata.labels.\"a/b\" is set twice; the last one wins"]
    );
}

#[test]
fn only_a_merge_that_replaces_a_written_key_is_warned_of() {
    assert_eq!(warnings("data: {<<: {x: a}, x: b}"), [""; 0]);
    assert!(warnings("data: {x: b, <<: {x: a}}")[0].contains("data.x is replaced by the <<"));
}

#[test]
fn an_escaped_apostrophe_is_an_escape_only_in_double_quotes() {
    assert_eq!(
        value("a: \"it\\'s\"\nb: 'C:\\'\nc: it\\'s\nd: \"\\\\'\"\ne: |\n  \\'\n"),
        json!({"a": "it's", "b": "C:\\", "c": "it\\'s", "d": "\\'", "e": "\\'\n"})
    );
}

#[test]
fn a_flow_collection_or_quoted_string_may_continue_too_far_left() {
    assert_eq!(
        value("a:\n  b: [1,\n2]\n  c: \"x\ny\"\n"),
        json!({"a": {"b": [1, 2], "c": "x y"}})
    );
}

#[test]
fn json_has_its_own_escapes_and_whole_floats_become_integers() {
    assert_eq!(
        value(r#"{"a": "\/\ud83d\ude00", "b": 1.0, "on": "on"}"#),
        json!({"a": "/😀", "b": 1, "on": "on"})
    );
}

#[test]
fn a_hook_can_tell_plain_values_from_keys_and_quoted_ones() {
    let hook = |scalar: &Scalar<'_>| {
        Ok((scalar.text == "$a" && scalar.plain && !scalar.is_key).then(|| json!(2)))
    };
    let yaml = config_map("a") + "s: {$a: [&x $a, *x, '$a', !!str $a]}";
    let parsed = manifest::read_with("x", yaml.as_bytes(), &hook).unwrap();
    assert_eq!(
        parsed.documents[0].object.0["s"],
        json!({"$a": [2, 2, "$a", "$a"]})
    );
}

#[test]
fn a_long_stream_keeps_its_order_its_aliases_and_its_first_fault() {
    let document = |n: usize| {
        let data = if n.is_multiple_of(7) {
            "{a: &x b, c: *x}"
        } else {
            "{a: b, c: b}"
        };
        format!("---\n{}data: {data}\n", config_map(&format!("n{n}")))
    };
    let yaml: String = (0..2000).map(document).collect();
    let documents = manifest::read("x", yaml.as_bytes()).unwrap().documents;
    assert_eq!(documents.len(), 2000);
    for (n, document) in documents.iter().enumerate() {
        assert_eq!(
            (document.object.name(), document.line),
            (&*format!("n{n}"), 6 * n + 2)
        );
        assert_eq!(document.object.0["data"], json!({"a": "b", "c": "b"}));
    }
    let broken = yaml
        .replace("name: n1000", "name: @")
        .replace("name: n1999", "name: @");
    assert!(crate::refusal(broken).starts_with("test.yaml:6005:9:"));
}
