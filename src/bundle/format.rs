//! The bundle's JSON, and how it becomes a [`Bundle`].

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::{Bundle, Item, Origin, Settings, SourceFile, Stamp};
use crate::manifest::Object;

const FORMAT_VERSION: u64 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    format_version: u64,
    #[serde(default)]
    settings: Settings,
    #[serde(default)]
    objects: Vec<Entry>,
    #[serde(default)]
    raw_files: Vec<RawFile>,
    #[serde(default)]
    nested: BTreeMap<String, Nested>,
    #[serde(default)]
    prerequisites: Vec<Entry>,
    #[serde(default)]
    encrypted_files: Vec<SourceFile>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Nested {
    objects: Vec<Entry>,
    raw_files: Vec<RawFile>,
}

#[derive(Deserialize)]
struct Entry {
    object: Object,
    #[serde(default)]
    files: Vec<String>,
    unit: Option<String>,
    /// The results of the unit's functions; its plain strings are stored once, with the unit.
    #[serde(default)]
    stamp: Stamp,
    #[serde(default)]
    novalidate: bool,
    substitute: Option<bool>,
}

#[derive(Deserialize)]
#[allow(dead_code)]
struct RawFile {
    name: String,
    text: String,
    unit: Option<String>,
    /// As an entry's `stamp`, for each object of the file in turn.
    #[serde(default)]
    stamps: Vec<Stamp>,
}

pub(super) fn parse(json: &[u8]) -> Result<Bundle> {
    let document: Document = serde_json::from_slice(json)?;
    if document.format_version != FORMAT_VERSION {
        bail!("unknown format");
    }
    let settings = document.settings;
    let _ = document.raw_files;
    let mut items = Vec::new();
    for entry in document.objects {
        items.push(item(entry, Origin::Generated, &settings)?);
    }
    for (unit, nested) in document.nested {
        let _ = nested.raw_files;
        for entry in nested.objects {
            let unit = Some(unit.clone());
            items.push(item(Entry { unit, ..entry }, Origin::Nested, &settings)?);
        }
    }
    let prerequisites = document.prerequisites.into_iter();
    let prerequisites = prerequisites
        .map(|e| Item::new(e.object, e.files))
        .collect();
    Ok(Bundle {
        settings,
        items,
        prerequisites,
        encrypted_files: document.encrypted_files.into_iter().map(Arc::new).collect(),
    })
}

fn item(entry: Entry, origin: Origin, settings: &Settings) -> Result<Item> {
    let mut stamp = match &entry.unit {
        Some(unit) => settings.unit(unit)?.stamp.clone(),
        None => Stamp::default(),
    };
    stamp.labels.extend(entry.stamp.labels);
    stamp.annotations.extend(entry.stamp.annotations);
    Ok(Item {
        origin,
        unit: entry.unit,
        stamp,
        novalidate: entry.novalidate,
        substitute: entry.substitute.unwrap_or(true),
        ..Item::new(entry.object, entry.files)
    })
}
