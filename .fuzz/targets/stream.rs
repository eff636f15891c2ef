//! Any bytes are refused, or give values and objects that survive being written and read again.
#![no_main]

use ekn::manifest::{Object, json_to_stream, read, read_values, to_stream, to_yaml};

fn objects(bytes: &[u8]) -> Option<Vec<Object>> {
    let documents = read("input", bytes).ok()?.documents;
    Some(
        documents
            .into_iter()
            .map(|document| document.object)
            .collect(),
    )
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for value in read_values("input", bytes).unwrap_or_default() {
        assert_eq!(
            read_values("written", to_yaml(&value).as_bytes()).unwrap(),
            [value]
        );
    }
    if let Some(parts) = json_to_stream(bytes) {
        assert_eq!(parts.concat(), to_stream(objects(bytes).unwrap()));
    }
    if let Some(first) = objects(bytes) {
        assert_eq!(objects(to_stream(&first).as_bytes()), Some(first));
    }
});
