//! Normalising any text leaves no real store path, and a second pass changes nothing.
//! The input is a line for the annotation that points at hashes, and then the text.
#![no_main]

use ekn::bundle::Item;
use ekn::manifest::Object;
use ekn::preview::{normalize, store_path_warning};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (pointers, text) = input.split_once('\n').unwrap_or(("[]", input));
    let mut object: Object = serde_json::from_value(json!({
        "metadata": { "annotations": { "ekn.dev/package-placeholder-hashes": pointers } },
        "data": { "text": text },
        "env": [{ "name": "PATH", "value": text }],
    }))
    .unwrap();
    if normalize(&mut [&mut object]).is_ok() {
        let mut again = object.clone();
        normalize(&mut [&mut again]).unwrap();
        assert_eq!(again, object);
        assert_eq!(store_path_warning(&[Item::new(object, Vec::new())]), None);
    }
});
