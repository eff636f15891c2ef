//! Writing YAML in kubectl's layout, which kubectl, kustomize, serde_yaml and PyYAML read alike.

mod direct;
mod layout;
mod text;

use std::borrow::Borrow;

use serde::Deserializer;
use serde::de::DeserializeSeed;
use serde_json::Value;

use super::Object;
pub use direct::json_to_stream;
use layout::{Event, Writer};
pub(super) use text::is_printable;

/// One document, with no `---` and with keys in the order given.
pub fn to_yaml(value: &Value) -> String {
    append(String::new(), value, 0)
}

/// The objects, each after a `---`.
pub fn to_stream(objects: impl IntoIterator<Item = impl Borrow<Object>>) -> String {
    objects.into_iter().fold(String::new(), |out, object| {
        append(out + "---\n", &object.borrow().0, 0)
    })
}

/// The objects as the items of one `List`.
pub fn to_list(objects: impl IntoIterator<Item = impl Borrow<Object>>) -> String {
    let mut objects = objects.into_iter().peekable();
    let rest = if objects.peek().is_some() {
        "\n"
    } else {
        " []\n"
    };
    let head = format!("apiVersion: v1\nkind: List\nitems:{rest}");
    objects.fold(head, |out, object| {
        append(out + "- ", &object.borrow().0, 2)
    })
}

impl Object {
    /// As [`to_yaml`].
    pub fn to_yaml(&self) -> String {
        append(String::new(), &self.0, 0)
    }
}

fn append<'a>(out: String, value: impl Deserializer<'a>, indent: usize) -> String {
    fn ignore(_: Event<'_>) {}
    let mut writer = Writer { out, watch: ignore };
    let written = writer.value(indent).deserialize(value);
    written.expect("a value in memory has no faults");
    writer.out
}

fn pad(out: &mut String, mut width: usize) {
    const SPACES: &str = "                                                                ";
    while width > 0 {
        let step = width.min(SPACES.len());
        out.push_str(&SPACES[..step]);
        width -= step;
    }
}
