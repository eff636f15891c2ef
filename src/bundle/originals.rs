//! Finds the original bytes of each encrypted object that Nix left as it was.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Item, SourceFile};
use crate::manifest::{self, Identity, Object};

/// Sets `original` on each of `items` that equals a document of `files`.
pub(super) fn link(items: &mut [Item], files: &[Arc<SourceFile>]) -> Result<()> {
    let mut known: HashMap<Identity, Vec<(Object, Arc<SourceFile>, usize)>> = HashMap::new();
    for file in files {
        let documents = manifest::read(&file.name, file.text.as_bytes())?.documents;
        for (index, document) in documents.into_iter().enumerate() {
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
        }
    }
    Ok(())
}

/// The modules drop empty labels and annotations, which is no patch.
fn as_rendered(mut object: Object) -> Object {
    object.drop_empty_metadata();
    object
}
