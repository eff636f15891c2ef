//! docs/options.md against the modules.

use crate::support::{Project, checkout};

#[test]
fn the_option_reference_is_current() {
    needs!("lib");
    let made = Project::new()
        .nix()
        .words("eval --raw --file")
        .arg(checkout().join("scripts/options.nix"))
        .ok();
    let written = std::fs::read_to_string(checkout().join("docs/options.md")).unwrap();
    assert!(
        made.stdout == written,
        "run: ./dev run nix eval --raw --file scripts/options.nix > docs/options.md"
    );
}
