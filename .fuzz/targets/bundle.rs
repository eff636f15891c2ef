//! Any bytes are refused as a bundle, or give a branch whose files all stay inside its folder.
#![no_main]

use std::path::{Component, Path};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Ok(layout) = ekn::open::bundle(json).and_then(ekn::tree::branch) {
        for (name, _) in layout.tree.files() {
            let mut parts = Path::new(name).components();
            assert!(
                parts.all(|part| matches!(part, Component::Normal(_))),
                "{name}"
            );
        }
    }
});
