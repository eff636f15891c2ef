//! The two files that stand for a `tf` unit on the deploy branch.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::bundle::Unit;

pub(super) const CONFIG_FILE: &str = "config.tf.json";
const PROVIDERS_FILE: &str = "providers.json";

/// The name and text of `config.tf.json` and `providers.json`.
pub fn files(unit: &Unit) -> Result<Vec<(&'static str, String)>> {
    Ok(vec![
        (CONFIG_FILE, render(part(unit, "/files/config")?)),
        (PROVIDERS_FILE, render(part(unit, "/files/providers")?)),
    ])
}

/// The value at a JSON pointer of the unit's `tofu` in the bundle.
pub(super) fn part<'a>(unit: &'a Unit, pointer: &str) -> Result<&'a Value> {
    let found = unit.tofu.as_ref().and_then(|tofu| tofu.pointer(pointer));
    found.with_context(|| {
        format!(
            "the bundle has no `tofu{}` for the OpenTofu unit at \"{}\"\n  Build the bundle again.",
            pointer.replace('/', "."),
            unit.path
        )
    })
}

/// Sorted keys and one value a line, so that a change reads as a small diff.
pub(super) fn render(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    format!("{sorted:#}\n")
}
