//! Refuses an encrypted object that was given a clear value where sops expects ciphertext.
//!
//! sops gives up at such a value. A direct apply works around that, but an engine cannot.

use anyhow::{Result, bail};
use regex_lite::Regex;
use serde_json::Value;

use crate::bundle::Item;
use crate::manifest::{FieldPath, Segment};
use crate::secret::is_ciphertext;

/// Which values sops encrypts: those under a key that matches, or else all the others.
struct Selector {
    keys: Regex,
    encrypts_matches: bool,
}

impl Selector {
    /// From an object's `sops` block. `None` if the keys alone do not tell.
    fn of(sops: &Value) -> Option<Self> {
        let sides = [("encrypted", true), ("unencrypted", false)];
        sides.into_iter().find_map(|(side, encrypts_matches)| {
            let setting = |form| {
                let text = sops[format!("{side}_{form}")].as_str();
                text.filter(|text| !text.is_empty())
            };
            let of_suffix = |suffix| format!("{}$", regex_lite::escape(suffix));
            let pattern = setting("regex").map(str::to_owned);
            let keys = Regex::new(&pattern.or(setting("suffix").map(of_suffix))?).ok()?;
            Some(Self {
                keys,
                encrypts_matches,
            })
        })
    }

    fn encrypts(&self, path: &FieldPath) -> bool {
        let matches = |step: &Segment| matches!(step, Segment::Key(key) if self.keys.is_match(key));
        path.root() != "sops" && path.0.iter().any(matches) == self.encrypts_matches
    }
}

/// `items` are the encrypted ones that are written anew, with their unit's metadata on them.
pub(super) fn refuse_clear_values(items: &[Item]) -> Result<()> {
    let mut faults = String::new();
    for item in items {
        let Some(selector) = item.object.0.get("sops").and_then(Selector::of) else {
            continue;
        };
        let mut clear = FieldPath::of_scalars(&item.object, is_clear);
        clear.retain(|path| selector.encrypts(path));
        if !clear.is_empty() {
            faults += &format!("\n\n  {}", item.describe());
        }
        faults.extend(
            clear
                .iter()
                .map(|path| format!("\n    {path}: not encrypted")),
        );
    }
    if !faults.is_empty() {
        bail!(
            "no engine could decrypt these objects, as they have clear values in their encrypted part{faults}\n\n  \
             Put the value into the encrypted file with `sops edit`, or into another object."
        );
    }
    Ok(())
}

/// sops leaves what is empty as it is.
fn is_clear(scalar: &Value) -> bool {
    match scalar {
        Value::String(text) => !text.is_empty() && !is_ciphertext(text),
        other => !other.is_null(),
    }
}
