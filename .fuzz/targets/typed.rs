//! Short values that people type. A quantity keeps its amount, the steps of a path read back once
//! they are quoted, and a checked flag of kube-apiserver is checked to itself.
#![no_main]

use ekn::fuzz::{canonical_quantity, dotted_path, server_flag};

fn amount(quantity: &str) -> f64 {
    let number = quantity.trim_end_matches(char::is_alphabetic);
    let unit = match &quantity[number.len()..] {
        "" => 1.0,
        "m" => 0.001,
        suffix => {
            let base: f64 = if suffix.ends_with('i') {
                1024.0
            } else {
                1000.0
            };
            base.powi(1 + "KMGTPE".find(&suffix[..1].to_uppercase()).unwrap() as i32)
        }
    };
    number.parse::<f64>().unwrap() * unit
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(stored) = canonical_quantity(text) {
        let (before, after) = (amount(text), amount(&stored));
        assert!((before - after).abs() <= before * 1e-12, "{stored}");
        assert!(!stored.contains('.') && canonical_quantity(&stored).is_some());
    }
    if let Some(steps) = dotted_path(text).filter(|steps| !steps.concat().contains('"')) {
        for (open, close) in [(".\"", "\""), ("[\"", "\"]")] {
            let quoted: String = steps.iter().flat_map(|s| [open, s, close]).collect();
            assert_eq!(dotted_path(&quoted).as_ref(), Some(&steps));
        }
    }
    // That flag's value is a file, which would be looked up.
    if let Some(flag) = server_flag(&text.replace("file", "")) {
        assert!(flag.starts_with("--") && flag.contains('='));
        assert_eq!(server_flag(&flag), Some(flag));
    }
});
