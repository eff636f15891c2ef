//! Malformed input is refused with file, line and column, and no value is ever quoted.

use crate::{config_map, refusal};

/// Each text follows an object and a marker, so it starts on line 6.
const MALFORMED: &[(&str, &str)] = &[
    ("a: hunter2\n b: c", "7:3: mapping values are not allowed"),
    ("a:\n\tb: hunter2", "7:2: tabs"),
    ("a: \"hunter2\nb: c", "6:4: unclosed quote"),
    ("a: [hunter2", "6:4: unclosed bracket"),
    ("a: @hunter2", "6:4: this character cannot start a value"),
    ("a: *hunter2", "6:4: no anchor above"),
    ("a: &hunter2 [*hunter2]", "6:14: this alias stands inside"),
    ("a: \"hunter2\\q\"", "6:4: unknown escape"),
    ("a: \"hunter2\\/\"", "6:4: kubectl takes \\/"),
    ("a: !!int hunter2", "6:10: this value is not of the type"),
    ("a: !!binary hunter2", "6:13: this !!binary value"),
    ("é: .inf", "6:4: Kubernetes has no infinity"),
    (
        "a: {{ .Values.hunter2 }}",
        "6:5: a map or list cannot be a key",
    ),
    ("<<: hunter2", "6:1: << takes a map"),
    ("a: hunter2\u{1b}", "6:11: a control character"),
    (
        "{\"a\": 1,\n \"é\": \"hunter2\" \"c\": 2}",
        "7:17: invalid JSON: expected `,` or `}`",
    ),
    ("{\"a\": \"hunter2\"", "6:15: invalid JSON: EOF"),
    ("{} {\"a\": hunter2}", "6:10: invalid JSON: expected value"),
    (
        "[{\"a\": \"hunter2\"},]",
        "6:19: invalid JSON: trailing comma",
    ),
    ("hunter2", "6:1: expected an object"),
];

#[test]
fn a_fault_is_named_with_its_place_and_without_the_value() {
    let wrong: Vec<_> = MALFORMED
        .iter()
        .map(|(text, expected)| (refusal(format!("{}---\n{text}", config_map("a"))), expected))
        .filter(|(message, expected)| {
            !message.starts_with(&format!("test.yaml:{expected}")) || message.contains("hunter2")
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn anchors_do_not_cross_documents() {
    assert!(refusal("a: &x 1\n---\nb: *x\n").starts_with("test.yaml:3:4: no anchor"));
}

#[test]
fn the_likely_cause_in_pasted_text_is_named() {
    for (text, cause) in [
        ("```yaml\na: b\n```", "Line 1 is a Markdown fence"),
        ("a:\u{a0}b\nc: d", "Line 1 has a no-break space"),
        ("a:\n\tb: c", "Line 2 is indented with a tab"),
        ("{\n  // note\n  \"a\": 1\n}", "Line 2 looks like a comment"),
        ("a: b\n<<<<<<< HEAD\nc: d", "Line 2 is a conflict marker"),
        (
            "a: b\n{{- if .Values.c }}\nc: d",
            "Line 2 looks like a template",
        ),
    ] {
        let message = refusal(text);
        assert!(message.contains(cause), "{message}");
    }
}
