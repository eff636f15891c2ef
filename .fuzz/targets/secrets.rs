//! The search for secrets finds what comparing at every offset finds. A Secret's value never
//! survives in a message: bare, quoted once or twice, or inside a longer text in base64.
//! The input is a line of text, and then a line for each batch of needles, separated by `;`.
#![no_main]

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use ekn::fuzz::find_needles;
use ekn::manifest::Object;
use ekn::redact::mask_message;
use serde_json::json;

const SECRET: &str = "hunter2hunter2";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, rest) = input.split_once('\n').unwrap_or((input, ""));
    let batch = |line| Vec::from_iter(str::split(line, ';').filter(|needle| !needle.is_empty()));
    let batches = Vec::from_iter(rest.lines().map(batch));
    let mut expected = Vec::new();
    for needle in BTreeSet::from_iter(batches.concat()) {
        let windows = text.as_bytes().windows(needle.len()).enumerate();
        let places = windows.filter(|(_, window)| *window == needle.as_bytes());
        expected.extend(places.map(|(at, _)| at..at + needle.len()));
    }
    let mut found = find_needles(&batches, text);
    for list in [&mut found, &mut expected] {
        list.sort_by_key(|place| (place.start, place.end));
    }
    assert_eq!(found, expected);

    if input.contains(SECRET) || input.contains("$ekn:") || input.contains("ENC[") {
        return;
    }
    let value = format!("{SECRET}{rest}");
    let secret = json!({ "apiVersion": "v1", "kind": "Secret", "stringData": { "k": value } });
    let secret: Object = serde_json::from_value(secret).unwrap();
    let once = json!(value).to_string();
    for spelling in [json!(once).to_string(), once, value.clone()] {
        let shown = mask_message(&secret, &format!("{text}{spelling}{text}"));
        assert!(!shown.contains(SECRET), "{shown}");
    }
    let encoded = BASE64_STANDARD.encode(format!("{text}{value}{text}"));
    assert!(!mask_message(&secret, &encoded).contains(&encoded));
});
