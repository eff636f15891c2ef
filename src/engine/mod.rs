//! Says to Argo CD or Flux what ekn would do in a direct apply: the order, and what must not be
//! pruned. docs/engines.md is its manual.

mod branch;
mod gates;
mod limits;
mod marks;
mod waves;

use std::collections::BTreeMap;

use anyhow::Result;

#[cfg(feature = "cli")]
pub(crate) use limits::is_engines_own;
pub(crate) use limits::warnings;

use crate::bundle::{EngineKind, Item, Origin, Settings};
use crate::manifest::Object;

/// Puts `items` into the dialect of `deployment.engine.kind`. What is added goes into their stamps.
pub fn translate(settings: &Settings, items: &mut [Item]) -> Result<()> {
    let Some(kind) = settings.deployment.engine.kind else {
        return Ok(());
    };
    let mut items: Vec<&mut Item> = (items.iter_mut())
        .filter(|item| !item.is_kept_off_the_branch())
        .collect();
    if kind == EngineKind::Argocd {
        let mut folders: BTreeMap<_, Vec<&mut Item>> = BTreeMap::new();
        for item in &mut items {
            let folder = settings.folder(item.unit.as_deref());
            folders.entry(folder).or_default().push(item);
        }
        for folder in folders.values_mut() {
            waves::annotate(settings, folder)?;
        }
    }
    for item in items {
        marks::annotate(kind, item);
        // With the hook rules off, the hooks are the engine's to run.
        if !settings.hook_events(within(item)).is_empty() {
            drop_hook_annotations(&mut item.object);
        }
    }
    Ok(())
}

fn within(item: &Item) -> Option<&str> {
    item.unit
        .as_deref()
        .filter(|_| item.origin == Origin::Nested)
}

/// Argo CD would run such an object at every sync, and never prune it.
fn drop_hook_annotations(object: &mut Object) {
    let annotations = object.metadata_mut().get_mut("annotations");
    if let Some(annotations) = annotations.and_then(|value| value.as_object_mut()) {
        let before = annotations.len();
        annotations.retain(|key, _| !key.starts_with("helm.sh/hook"));
        if annotations.len() < before {
            object.drop_empty_metadata();
        }
    }
}
