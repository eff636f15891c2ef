//! The masking functions themselves. They share one memory, so each test has values of its own.

use ekn::bundle::Item;
use ekn::manifest::Object;
use ekn::redact::{self, Sensitive};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::site::base64;

fn object(kind: &str, mut body: Value) -> Object {
    body["apiVersion"] = "v1".into();
    body["kind"] = kind.into();
    body["metadata"]["name"] = "db".into();
    serde_json::from_value(body).unwrap()
}

#[test]
fn a_pair_shows_which_key_changed_and_no_value() {
    let last = "kubectl.kubernetes.io/last-applied-configuration";
    let metadata =
        json!({ "annotations": { last: "{\"data\":{\"same\":\"YQ==\"}}", "team": "a" } });
    let data = json!({ "same": "YQ==", "changed": "Yg==", "gone": "Yw==" });
    let mut old = object("Secret", json!({ "metadata": metadata, "data": data }));
    let data = json!({ "same": "YQ==", "changed": "ZA==", "added": 5 });
    let mut new = object("Secret", json!({ "data": data }));
    redact::mask_pair(Some(&mut old), Some(&mut new));
    let expected =
        json!({ "same": "<hidden>", "changed": "<hidden: old value>", "gone": "<hidden>" });
    assert_eq!(old.0["data"], expected);
    let expected =
        json!({ "same": "<hidden>", "changed": "<hidden: new value>", "added": "<hidden>" });
    assert_eq!(new.0["data"], expected);
    assert_eq!(old.annotation(last), Some("<hidden>"));
    assert_eq!(old.annotation("team"), Some("a"));
}

#[test]
fn a_secret_of_the_wrong_shape_is_masked_too() {
    let body = json!({ "stringData": "oops", "data": [{ "a": { "b": true } }] });
    let mut wrong = object("Secret", body);
    redact::mask_object(&mut wrong);
    assert_eq!(wrong.0["stringData"], "<hidden>");
    assert_eq!(wrong.0["data"], json!([{ "a": { "b": "<hidden>" } }]));
}

#[test]
fn a_value_is_scrubbed_in_every_spelling() {
    let value = "k3y\"<\\&>\u{7}\té-0123";
    assert_eq!(format!("{:?}", Sensitive::new(value.into())), "<hidden>");
    let spellings = [
        value,
        &base64(value),
        r#"k3y\"<\\&>\u0007\té-0123"#,
        r#"k3y\"\u003c\\\u0026\u003e\u0007\té-0123"#,
        r#"k3y\"<\\&>\a\té-0123"#,
        r#"k3y\\\"<\\\\&>\\a\\té-0123"#,
    ];
    for spelling in spellings {
        assert_eq!(
            redact::scrub(&format!("is ({spelling}).")),
            "is (<hidden>)."
        );
    }
    for user in ["a:", "ab:", "abc:"] {
        let header = redact::scrub(&base64(format!("{user}{value}!")));
        assert!(header.contains("<hidden>") && header.len() < 20, "{header}");
    }
}

#[test]
fn the_lines_of_a_value_are_scrubbed_at_any_indent_but_not_its_keys() {
    redact::remember("receivers:\n- api_token: \"xoxb-11-22-33\"\n  tail\nMIIEvQIBADANBgkq\n");
    let shown = "+    receivers:\n+    - api_token: \"xoxb-11-22-33\"\n+    MIIEvQIBADANBgkq\n";
    let expected = "+    receivers:\n+    - api_token: \"<hidden>\"\n+    <hidden>\n";
    assert_eq!(redact::scrub(shown), expected);
}

#[test]
fn short_values_and_words_leave_other_text_alone() {
    for value in [
        "1",
        "true",
        "\"",
        ",",
        "admin",
        "required",
        "unchanged",
        "        ",
    ] {
        redact::remember(value);
    }
    let text = "{\"admin\": true, \"unchanged\": 1}        image: required";
    assert_eq!(redact::scrub(text), text);
}

#[test]
fn what_the_configuration_shows_elsewhere_is_not_scrubbed() {
    let url = "https://git.example.org/shop.git";
    let repository = object(
        "Secret",
        json!({ "stringData": { "url": url, "key": "s3cr3t-9f2" } }),
    );
    let application = object("ConfigMap", json!({ "data": { "repository": url } }));
    redact::admit(&[repository, application].map(|o| Item::new(o, Vec::new()))).unwrap();
    assert_eq!(
        redact::scrub(&format!("{url} s3cr3t-9f2")),
        format!("{url} <hidden>")
    );
}

#[test]
fn a_message_about_an_object_loses_even_its_shortest_values_and_keeps_its_path() {
    let short = object(
        "Secret",
        json!({ "stringData": { "pin": 0, "a": "a" }, "data": { "b": "eHk=" } }),
    );
    let message =
        r#".stringData.a, items[0]: a value {Value:0}, "xy", invalid character 'x' in it"#;
    let expected = r#".stringData.a, items[0]: <hidden> value {Value:<hidden>}, "<hidden>", invalid character '<hidden>' in it"#;
    assert_eq!(redact::mask_message(&short, message), expected);
}

#[test]
fn a_value_that_looks_like_the_servers_diff_is_hidden_up_to_the_cut() {
    let value = "hunter2: x\n@@ -1 +1 @@";
    let patch = object("Secret", json!({ "stringData": { "a": value } }));
    let message = format!("denied: {value} is odd");
    assert_eq!(redact::mask_message(&patch, &message), "denied: <hidden>");
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_value_is_scrubbed_whole_from_text_and_json(tail in "(?s).{0,20}") {
        let value = format!("prop-9x7{tail}");
        redact::remember(&value);
        prop_assert_eq!(redact::scrub(&format!("\u{1}{value}\u{1}")), "\u{1}<hidden>\u{1}");
        let mut result = json!({ "error": format!("got {}", json!(value)), "count": 1 });
        redact::scrub_json(&mut result);
        prop_assert_eq!(result, json!({ "error": "got \"<hidden>\"", "count": 1 }));
    }
}
