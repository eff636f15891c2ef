//! Shortens file names to what the user would type.

use std::sync::LazyLock;

static CURRENT_FOLDER: LazyLock<Option<String>> = LazyLock::new(|| {
    let folder = std::env::current_dir().ok()?;
    folder.parent()?;
    Some(format!("{}/", folder.to_str()?))
});

const STORE: &str = "/nix/store/";
const SOURCE: &str = "-source/";
const HASH_LENGTH: usize = 32;

/// `text` with the current folder, and the store's copy of a flake, taken off the front of paths.
pub(crate) fn short_paths(text: &str) -> String {
    let mut parts = text.split(STORE);
    let mut short = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part
            .get(HASH_LENGTH..)
            .and_then(|rest| rest.strip_prefix(SOURCE))
        {
            Some(inside) => short.push_str(inside),
            None => short.extend([STORE, part]),
        }
    }
    match CURRENT_FOLDER.as_deref() {
        Some(folder) if short.contains(folder) => short.replace(folder, ""),
        _ => short,
    }
}
