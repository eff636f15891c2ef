//! The pieces of a generated text make up that text, and the parts that are found in a render make
//! up that render. A known part is never left in a fixed piece. The input is two renders around `|`.
#![no_main]

use ekn::fuzz::{shape_around, shape_between};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let renders: [&str; 2] = input.split_once('|').unwrap_or((input, "")).into();
    let (pieces, found) = shape_between(renders);
    assert_eq!(pieces.len() % 2, 1);
    assert!(found[0].is_some(), "the first render does not fit");
    assert_eq!(pieces.concat(), renders[0]);
    for (parts, render) in found.into_iter().zip(renders) {
        if let Some(parts) = parts {
            assert_eq!(parts.len(), pieces.len() / 2);
            let pairs = pieces.iter().step_by(2).zip(parts.iter().chain(&[""]));
            let text: String = pairs.flat_map(|(fixed, part)| [&**fixed, part]).collect();
            assert_eq!(text, render);
        }
    }

    let parts = Vec::from_iter(renders[1].split_whitespace());
    let pieces = shape_around(renders[0], &parts);
    assert_eq!(pieces.concat(), renders[0]);
    for fixed in pieces.iter().step_by(2) {
        assert!(!parts.iter().any(|part| fixed.contains(part)), "{fixed}");
    }
});
