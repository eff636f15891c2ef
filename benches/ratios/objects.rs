//! Checks that both sides of a row gave the same objects.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::workspace::Workspace;

/// Reads a file of JSON values: objects, arrays of them, `List`s or bundles.
pub(crate) fn read(workspace: &Workspace, file: &str) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for value in serde_json::Deserializer::from_str(&workspace.read(file)?).into_iter() {
        match value.with_context(|| format!("{file} is not JSON"))? {
            Value::Null => {}
            Value::Array(items) => objects.extend(items),
            mut list if list["kind"] == "List" => objects.extend(take(&mut list["items"])),
            mut bundle if bundle["formatVersion"] == 1 => {
                let entries = take(&mut bundle["objects"]).into_iter();
                objects.extend(entries.map(|mut entry| entry["object"].take()));
            }
            object => objects.push(object),
        }
    }
    Ok(objects)
}

fn take(array: &mut Value) -> Vec<Value> {
    array.as_array_mut().map(std::mem::take).unwrap_or_default()
}

/// Order does not count, and neither do null or empty labels and annotations, which imports drop.
pub(crate) fn ensure_same(ours: Vec<Value>, theirs: Vec<Value>) -> Result<()> {
    let counts = (ours.len(), theirs.len());
    ensure!(
        counts.0 == counts.1 && counts.0 > 0,
        "the sides gave {counts:?} objects"
    );
    let (ours, theirs) = (by_identity(ours), by_identity(theirs));
    match theirs
        .iter()
        .find(|(identity, object)| ours.get(*identity) != Some(object))
    {
        Some((identity, _)) => bail!("the sides disagree about {identity}"),
        None => Ok(()),
    }
}

fn by_identity(objects: Vec<Value>) -> BTreeMap<String, Value> {
    let entry = |mut object: Value| {
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.retain(|_, field| !field.is_null() && *field != json!({}));
        }
        let metadata = &object["metadata"];
        let identity = format!(
            "{} {}/{}",
            object["kind"], metadata["namespace"], metadata["name"]
        );
        (identity, object)
    };
    objects.into_iter().map(entry).collect()
}

/// The fleet's objects for that many apps.
pub(crate) fn fleet(workspace: &Workspace, apps: usize) -> Result<Vec<Value>> {
    workspace.evaluate("floor", apps)?;
    read(workspace, &format!("floor-{apps}.json"))
}

/// Saves the objects as the bundle `NAME.bundle`, and as the plain `NAME.json`.
pub(crate) fn save(
    workspace: &Workspace,
    name: &str,
    objects: &[Value],
    settings: &Value,
) -> Result<()> {
    let entries: Vec<_> = objects
        .iter()
        .map(|object| json!({ "object": object }))
        .collect();
    let bundle = json!({ "formatVersion": 1, "settings": settings, "objects": entries });
    workspace.write(&format!("{name}.bundle"), bundle.to_string())?;
    let list = json!({ "apiVersion": "v1", "kind": "List", "items": objects });
    workspace.write(&format!("{name}.json"), list.to_string())
}
