//! Writing YAML in kubectl's layout, which kubectl, kustomize, serde_yaml and PyYAML read alike.

mod text;

use std::borrow::Borrow;
use std::fmt::Write;

use serde_json::{Map, Number, Value};

use super::Object;
pub(super) use text::is_printable;

/// Parsers look no further than 1024 characters for the colon that ends a key.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// One document, with no `---` and with keys in the order given.
pub fn to_yaml(value: &Value) -> String {
    let mut out = String::new();
    match value {
        // Parsers disagree on how a block scalar is indented at the top.
        Value::String(string) => {
            text::inline(&mut out, string);
            out.push('\n');
        }
        _ => node(&mut out, value, 0),
    }
    out
}

/// The objects, each after a `---`.
pub fn to_stream(objects: impl IntoIterator<Item = impl Borrow<Object>>) -> String {
    let mut out = String::new();
    for object in objects {
        out.push_str("---\n");
        map(&mut out, &object.borrow().0, 0);
    }
    out
}

/// The objects as the items of one `List`.
pub fn to_list(objects: impl IntoIterator<Item = impl Borrow<Object>>) -> String {
    let mut objects = objects.into_iter().peekable();
    let mut out = "apiVersion: v1\nkind: List\nitems:".to_owned();
    out.push_str(if objects.peek().is_some() {
        "\n"
    } else {
        " []\n"
    });
    for object in objects {
        out.push_str("- ");
        map(&mut out, &object.borrow().0, 2);
    }
    out
}

impl Object {
    /// As [`to_yaml`].
    pub fn to_yaml(&self) -> String {
        let mut out = String::new();
        map(&mut out, &self.0, 0);
        out
    }
}

/// Writes from the cursor to the end of a line. Further lines start at column `indent`.
fn node(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Object(entries) => return map(out, entries, indent),
        Value::Array(items) => return list(out, items, indent),
        Value::String(string) if text::suits_block(string) => {
            return text::block(out, string, indent);
        }
        Value::String(string) => text::inline(out, string),
        Value::Number(value) => number(out, value),
        Value::Bool(boolean) => out.push_str(if *boolean { "true" } else { "false" }),
        Value::Null => out.push_str("null"),
    }
    out.push('\n');
}

fn map(out: &mut String, entries: &Map<String, Value>, indent: usize) {
    if entries.is_empty() {
        out.push_str("{}\n");
    }
    for (index, (key, value)) in entries.iter().enumerate() {
        if index > 0 {
            pad(out, indent);
        }
        let start = out.len();
        text::inline(out, key);
        if out.len() - start > LONGEST_SIMPLE_KEY {
            out.insert_str(start, "? ");
            out.push('\n');
            pad(out, indent);
        }
        let (own_line, inner) = match value {
            Value::Object(entries) => (!entries.is_empty(), indent + 2),
            Value::Array(items) => (!items.is_empty(), indent),
            _ => (false, indent + 2),
        };
        if own_line {
            out.push_str(":\n");
            pad(out, inner);
        } else {
            out.push_str(": ");
        }
        node(out, value, inner);
    }
}

fn list(out: &mut String, items: &[Value], indent: usize) {
    if items.is_empty() {
        out.push_str("[]\n");
    }
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            pad(out, indent);
        }
        out.push_str("- ");
        node(out, item, indent + 2);
    }
}

fn number(out: &mut String, number: &Number) {
    let printed = number.to_string();
    let Some((digits, exponent)) = printed.split_once('e') else {
        return out.push_str(&printed);
    };
    // PyYAML knows a float by its point and by the sign of its exponent.
    let point = if digits.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['+', '-']) {
        ""
    } else {
        "+"
    };
    let _ = write!(out, "{digits}{point}e{sign}{exponent}");
}

fn pad(out: &mut String, mut width: usize) {
    const SPACES: &str = "                                                                ";
    while width > 0 {
        let step = width.min(SPACES.len());
        out.push_str(&SPACES[..step]);
        width -= step;
    }
}
