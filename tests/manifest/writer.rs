//! How written YAML looks, and the JSON sent to an API server.

use ekn::manifest::{Object, to_request_json, to_yaml};
use serde_json::json;

use crate::config_map;
use crate::support::ekn_build;

#[test]
fn ordinary_strings_are_written_bare() {
    for text in [
        "registry.example/app:1.0",
        "--port=80",
        "-c",
        "100m",
        "1Gi",
        "10.0.0.0/8",
        "1.2.3",
        "/healthz",
        "./run",
        "https://example.org/a?b=c#d",
        "$(HOME)",
        "it's a sentence, [really]",
        "héllo",
        "25%",
    ] {
        assert_eq!(to_yaml(&json!([text])), format!("- {text}\n"));
    }
}

#[test]
fn strings_that_some_reader_would_retype_are_quoted_as_values_and_as_keys() {
    for text in [
        "1e3",
        "0192117",
        "on",
        "y",
        "NO",
        "1:30",
        "1_000",
        "2024-01-01",
        "<<",
        "=",
        "",
        "~",
        "null",
        "08",
        "0o644",
        "1234e56",
        "0x10000000000000000",
        "1.",
        ".5",
        "-.INF",
        "2001-12-14 21:59:43",
        "-",
        "a: b",
        "a #b",
        "a:",
        "${n}",
    ] {
        assert_eq!(
            to_yaml(&json!({text: text})),
            format!("\"{text}\": \"{text}\"\n")
        );
    }
}

#[test]
fn multi_line_text_is_a_block_that_keeps_its_ends() {
    for (text, expected) in [
        ("a\n\n  b\n", "k: |\n  a\n\n    b\n"),
        ("a\nb", "k: |-\n  a\n  b\n"),
        ("a\n\n", "k: |+\n  a\n\n"),
        (" a\nb\n", "k: |2\n   a\n  b\n"),
        ("a\r\nb", "k: \"a\\r\\nb\"\n"),
        ("\n", "k: \"\\n\"\n"),
    ] {
        assert_eq!(to_yaml(&json!({"k": text})), expected);
    }
}

#[test]
fn collections_are_laid_out_as_kubectl_does() {
    let value = json!({"a": [{"b": [[1, 2], []], "c": {"d": {}}}, r#"{"it's": 1}"#], "f": [1e21, 1e-7, 0.5]});
    assert_eq!(
        to_yaml(&value),
        "a:\n- b:\n  - - 1\n    - 2\n  - []\n  c:\n    d: {}\n- '{\"it''s\": 1}'\nf:\n- 1.0e+21\n- 1.0e-7\n- 0.5\n"
    );
}

#[test]
fn sorted_keys_put_identity_and_names_first_but_leave_encrypted_objects_alone() {
    let clear = "spec: {z: [{image: i, name: c}], a: 1}\nmetadata: {labels: {}, namespace: s, name: a}\ndata: 1\nkind: K\napiVersion: v1\n";
    assert_eq!(
        ekn_build()
            .words("yaml --sort-keys")
            .stdin(clear)
            .ok()
            .stdout,
        "---\napiVersion: v1\nkind: K\nmetadata:\n  name: a\n  namespace: s\n  labels: {}\ndata: 1\nspec:\n  a: 1\n  z:\n  - name: c\n    image: i\n"
    );
    let encrypted = "---\nsops:\n  mac: x\nkind: K\napiVersion: v1\n";
    assert_eq!(
        ekn_build()
            .words("yaml --sort-keys")
            .stdin(encrypted)
            .ok()
            .stdout,
        encrypted
    );
}

#[test]
fn a_list_holds_the_objects_as_its_items() {
    let list = |yaml: &str| ekn_build().words("yaml --list").stdin(yaml).ok().stdout;
    assert_eq!(list(""), "apiVersion: v1\nkind: List\nitems: []\n");
    assert_eq!(
        crate::names(list(&format!(
            "{}---\n{}",
            config_map("a"),
            config_map("b")
        ))),
        ["a", "b"]
    );
}

#[test]
fn any_value_can_be_written_and_an_array_becomes_a_stream() {
    let yaml = |json: &str| ekn_build().words("yaml --values").stdin(json).ok().stdout;
    assert_eq!(yaml(r#"{"a": "on"}"#), "a: \"on\"\n");
    assert_eq!(
        yaml(r#"[{"a": 1}, [2], "x\ny"]"#),
        "a: 1\n---\n- 2\n---\n\"x\\ny\"\n"
    );
}

#[test]
fn request_json_escapes_what_the_servers_yaml_parser_would_alter() {
    let object: Object =
        serde_json::from_value(json!({"a": "/😀\u{7f}\u{85}\u{9f} \u{2028}\u{fffe}"})).unwrap();
    assert_eq!(
        String::from_utf8(to_request_json(&object)).unwrap(),
        r#"{"a":"/😀\u007f\u0085\u009f \u2028\ufffe"}"#
    );
}
