//! Finds the file of each encrypted object, and whether Nix left the object as it is there.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Item, SourceFile};
use crate::manifest::{self, Identity, Object};

/// Sets `original` on each of `items` that equals a document of `files`, and `imported_from`.
pub(super) fn link(items: &mut [Item], files: &[Arc<SourceFile>]) -> Result<()> {
    let mut known: HashMap<Identity, Vec<(Object, Arc<SourceFile>, usize)>> = HashMap::new();
    let mut by_mac = HashMap::new();
    for file in files {
        let documents = manifest::read(&file.name, file.text.as_bytes())?.documents;
        for (index, document) in documents.into_iter().enumerate() {
            by_mac.extend(mac(&document.object).map(|mac| (mac.to_owned(), file)));
            let namesakes = known.entry(document.object.identity()).or_default();
            namesakes.push((as_rendered(document.object), Arc::clone(file), index));
        }
    }
    for item in items {
        if item.original.is_none() && item.object.is_encrypted() {
            let object = as_rendered(item.object.clone());
            let mut namesakes = known.get(&object.identity()).into_iter().flatten();
            let same = namesakes.find(|(original, ..)| *original == object);
            item.original = same.map(|(_, file, index)| (Arc::clone(file), *index));
            item.imported_from = mac(&object).and_then(|mac| by_mac.get(mac).copied().cloned());
        }
    }
    Ok(())
}

fn mac(object: &Object) -> Option<&str> {
    Some(object.0.get("sops")?["mac"].as_str().unwrap_or_default())
}

/// The modules drop empty labels and annotations, which is no patch.
fn as_rendered(mut object: Object) -> Object {
    object.drop_empty_metadata();
    object
}
