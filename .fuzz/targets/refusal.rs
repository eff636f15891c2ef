//! No answer of an API server crashes its reader. A Secret's value that the server quotes is never
//! shown, and never decides whether a field is immutable. A warning's text comes out whole.
//! The input is a line with the value, in which `|` stands for a secret word, and then an answer.
#![no_main]

use ekn::fuzz::{refusal, warning_header};
use ekn::manifest::Object;
use serde_json::{Value, json};

const SECRET: &str = "hunter2hunter2";

fn object(fields: Value) -> Object {
    serde_json::from_value(fields).unwrap()
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (line, body) = input.split_once('\n').unwrap_or((input, ""));
    let containers = json!([{ "name": "web", "env": [{ "name": "A" }, { "name": "A" }] }]);
    let pod =
        object(json!({ "apiVersion": "v1", "kind": "Pod", "spec": { "containers": containers } }));
    for status in [409, 422, 500] {
        refusal(&pod, status, body.as_bytes());
    }
    warning_header(body);

    let value = line.replace("\\n", "\n").replace('|', SECRET);
    let quoted = json!(value);
    assert_eq!(warning_header(&format!("299 - {quoted}")), value);
    // A reference to a seed, or what SOPS has encrypted, is no secret.
    if value.contains("$ekn:") || value.starts_with("ENC[") {
        return;
    }
    // The server's list is ambiguous if a value has the end of one entry and the start of the next.
    let wordings = [": expected ", ": field not ", ": duplicate ", ": element "];
    if value.contains("}\n  .") && wordings.iter().any(|wording| value.contains(wording)) {
        return;
    }
    let secret =
        object(json!({ "apiVersion": "v1", "kind": "Secret", "stringData": { "k": value } }));
    let typed = "failed to create typed patch object (a/b; /v1, Kind=Secret): ";
    let several = format!("{typed}errors:\n  .a: field not declared in schema\n  ");
    for (status, message, is_immutable) in [
        (422, format!("Invalid value: {quoted}: is too odd"), false),
        (
            422,
            format!("Invalid value: {quoted}: field is immutable"),
            true,
        ),
        (
            422,
            format!("Unsupported value: {quoted}: supported values: \"a\""),
            false,
        ),
        (
            500,
            format!("{typed}.k: expected map, got &{{{value}}}"),
            false,
        ),
        (
            500,
            format!("{several}.k: expected map, got &{{{value}}}"),
            false,
        ),
        (
            500,
            format!("{several}.env: duplicate entries for key [name={quoted}]"),
            false,
        ),
        (
            400,
            format!("admission webhook \"a\" denied the request: {value} is odd"),
            false,
        ),
    ] {
        let causes = json!([{ "field": "data[k]", "message": message }]);
        let body = json!({ "message": message, "details": { "causes": causes } });
        let (shown, verdict) = refusal(&secret, status, body.to_string().as_bytes());
        assert!(!shown.concat().contains(SECRET), "{message}\n{shown:?}");
        assert_eq!(verdict, is_immutable, "{message}");
    }
});
