//! Two elements of a list with one key, such as an `env` name. A create takes them, so charts have
//! them, and an apply does not. Which of the two is meant is for the user to say.

use serde_json::{Map, Value};

use crate::manifest::Object;
use crate::problem::Fault;

/// Adds how to remove one, if `fault` is about such a list of `object`.
pub(super) fn advise_on_duplicate(object: &Object, fault: &mut Fault) {
    let (Some(path), Some(key)) = (
        &fault.field,
        fault.message.strip_prefix("duplicate entries for key "),
    ) else {
        return;
    };
    let list = path.rsplit('.').next().unwrap_or(path);
    let indices = indices(object, path, key).unwrap_or_default();
    let (which, first) = match indices.as_slice() {
        [first, .., last] => (format!("elements {first} and {last}"), first.to_string()),
        _ => ("them by its index".to_owned(), "INDEX".to_owned()),
    };
    fault.message += &format!(
        "\nRemove one of {which}: {list} = lib.mkNumberedList {{ \"{first}\" = lib.mkRemove; }};"
    );
}

/// `path` is `spec.containers[name="web"].env`, and `key` is `[name="A"]`.
fn indices(object: &Object, mut path: &str, key: &str) -> Option<Vec<usize>> {
    let whole = Value::from(object.0.clone());
    let mut node = &whole;
    while !path.is_empty() {
        (node, path) = if path.starts_with('[') {
            let (key, rest) = split_key(path)?;
            (node.get(*matching(node, &key).first()?)?, rest)
        } else {
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            (node.get(name)?, rest)
        };
        path = path.strip_prefix('.').unwrap_or(path);
    }
    Some(matching(node, &split_key(key)?.0))
}

/// The fields of a leading `[port=80,protocol="TCP"]`, and what follows it.
fn split_key(mut text: &str) -> Option<(Map<String, Value>, &str)> {
    let mut key = Map::new();
    while let Some(rest) = text.strip_prefix(['[', ',']) {
        let (name, rest) = rest.split_once('=')?;
        let mut values = serde_json::Deserializer::from_str(rest).into_iter();
        key.insert(name.to_owned(), values.next()?.ok()?);
        text = &rest[values.byte_offset()..];
    }
    Some((key, text.strip_prefix(']')?))
}

/// The server's key also has the fields that it would fill in, such as `protocol`.
fn matching(list: &Value, key: &Map<String, Value>) -> Vec<usize> {
    let fits = |element: &Value| {
        let mut set = key.iter().filter(|(name, _)| !element[name].is_null());
        set.clone().next().is_some() && set.all(|(name, value)| element[name] == *value)
    };
    let elements = list.as_array().into_iter().flatten().enumerate();
    elements
        .filter(|(_, e)| fits(e))
        .map(|(at, _)| at)
        .collect()
}
