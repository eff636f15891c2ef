//! Any string, as a value and as a key, reads back as itself here and in serde_yaml.
#![no_main]

use ekn::manifest::{read_values, resolve_plain, to_yaml};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let meaning = resolve_plain(text).unwrap_or_default();
    let value = json!({ "in": [text, { text: text }, meaning] });
    let yaml = to_yaml(&value);
    assert_eq!(serde_yaml::from_str::<Value>(&yaml).unwrap(), value);
    assert_eq!(read_values("written", yaml.as_bytes()).unwrap(), [value]);
});
