//! What an import hands to the modules: JSON that `builtins.fromJSON` takes whole.

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Document, FieldPath, Input, Object, Parsed};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    objects: Vec<Object>,
    warnings: Vec<String>,
    encrypted_files: Vec<EncryptedFile>,
}

/// SOPS checks values in their order, which Nix loses, so the text travels beside the objects.
#[derive(Serialize)]
struct EncryptedFile {
    name: String,
    text: String,
}

impl Imported {
    /// Adds what was read from `input`.
    pub fn add_input(&mut self, input: &Input, parsed: Parsed) -> Result<()> {
        if parsed
            .documents
            .iter()
            .any(|document| document.object.is_encrypted())
        {
            let Ok(text) = String::from_utf8(input.bytes.clone()) else {
                bail!("{}: an encrypted file must be saved as UTF-8", input.name);
            };
            self.encrypted_files.push(EncryptedFile {
                name: short_name(input),
                text,
            });
        }
        self.add(parsed)
    }

    pub fn add(&mut self, parsed: Parsed) -> Result<()> {
        self.warnings.extend(parsed.warnings);
        for Document {
            mut object,
            file,
            line,
        } in parsed.documents
        {
            if let Some((path, why)) = FieldPath::find(&object.0, &beyond_nix) {
                bail!("{file}:{line}: {}\n  {path}: {why}", object.identity());
            }
            if !object.is_encrypted() {
                drop_empty_metadata(&mut object);
            }
            self.objects.push(object);
        }
        Ok(())
    }

    pub fn to_json(&self) -> Result<Vec<u8>> {
        Ok(hide_store_hashes(serde_json::to_vec(self)?))
    }

    /// `{ "documents": […] }`, for YAML that need not hold objects.
    pub fn values_to_json(documents: Vec<Value>) -> Result<Vec<u8>> {
        for (index, document) in documents.iter().enumerate() {
            if let Some((path, why)) = FieldPath::find_in(document, &beyond_nix) {
                bail!("document {}\n  {path}: {why}", index + 1);
            }
        }
        Ok(hide_store_hashes(serde_json::to_vec(
            &json!({ "documents": documents }),
        )?))
    }
}

/// Why Nix would refuse this string or key, or silently change what holds it.
fn beyond_nix(text: &str, is_key: bool) -> Option<&'static str> {
    if is_key && matches!(text, "outPath" | "__toString") {
        return Some(
            "Nix takes a map with this key for a string; put the file in kubernetes.rawFiles",
        );
    }
    memchr::memchr(0, text.as_bytes()).map(
        |_| "Nix cannot hold a NUL character; use base64, or put the file in kubernetes.rawFiles",
    )
}

/// Templates leave `annotations:` with nothing under it, which would clash with a user's own.
fn drop_empty_metadata(object: &mut Object) {
    if let Some(Value::Object(metadata)) = object.0.get_mut("metadata") {
        metadata.retain(|key, value| {
            let empty = value.is_null() || value.as_object().is_some_and(|map| map.is_empty());
            !(empty && (key == "labels" || key == "annotations"))
        });
    }
}

/// The file's name without the folder or store hash, which change when other files do.
fn short_name(input: &Input) -> String {
    if let Some(below) = &input.below {
        return below.display().to_string();
    }
    let name = Path::new(&input.name)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    match name.split_once('-') {
        Some((hash, rest)) if is_store_hash(hash.as_bytes()) => rest.to_owned(),
        _ => name.into_owned(),
    }
}

const HASH_LENGTH: usize = 32;

fn is_store_hash(text: &[u8]) -> bool {
    text.len() == HASH_LENGTH
        && std::str::from_utf8(text)
            .ok()
            .and_then(nix_base32::from_nix_base32)
            .is_some()
}

/// Nix gives context to a file that mentions one of its inputs, and `fromJSON` refuses context.
/// With one character of each hash written as an escape, Nix sees no mention.
fn hide_store_hashes(json: Vec<u8>) -> Vec<u8> {
    let ends_hash = |&dash: &usize| {
        let hash = &json[dash.saturating_sub(HASH_LENGTH)..dash];
        hash.iter().rev().all(u8::is_ascii_alphanumeric) && is_store_hash(hash)
    };
    let mut hidden = Vec::with_capacity(json.len());
    let mut copied = 0;
    for dash in memchr::memchr_iter(b'-', &json).filter(ends_hash) {
        hidden.extend_from_slice(&json[copied..dash - 1]);
        hidden.extend_from_slice(format!("\\u{:04x}", json[dash - 1]).as_bytes());
        copied = dash;
    }
    hidden.extend_from_slice(&json[copied..]);
    hidden
}
