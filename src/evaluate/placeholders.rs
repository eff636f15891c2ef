//! Keeps the objects of a preview from being deployed.

use anyhow::Result;

use crate::bundle::Item;
use crate::preview::{PLACEHOLDER, fields_that};
use crate::problem::{Fault, Listing};

/// Refuses objects that came from a preview, whose paths name nothing.
pub(super) fn refuse(items: &[Item]) -> Result<()> {
    let placeholder = |text: &str| text.len() >= PLACEHOLDER.len() && text.contains(PLACEHOLDER);
    let mut faults = Listing::default();
    for item in items {
        for pointer in fields_that(item, &placeholder) {
            faults.add(item.describe(), Fault::at(pointer, "holds a placeholder"));
        }
    }
    faults.refuse(
        "these objects come from a preview, and cannot be deployed",
        Some("Render them again without --package-placeholders or EKN_PACKAGE_PLACEHOLDERS."),
    )
}
