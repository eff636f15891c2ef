//! The private parsers of this folder, for [`crate::fuzz`].

use std::path::Path;

use serde_json::{Map, Value};

use super::file::PinFile;
use super::nix;
use super::syntax::{self, Literal};

/// The attributes of a pin file. A path is a list of its text.
pub fn pin_attributes(text: &str) -> Option<Map<String, Value>> {
    let _ = PinFile::parse(Path::new("pin.nix"), text.to_owned());
    let value = |literal| match literal {
        Literal::String(text) => Value::from(text),
        Literal::Path(path) => [path].into(),
        Literal::Bool(value) => value.into(),
        Literal::Null => Value::Null,
    };
    let attributes = syntax::parse(text).ok()?.into_iter();
    Some(attributes.map(|a| (a.name, value(a.value))).collect())
}

pub fn set_pin_attribute(text: &str, name: &str, value: &str) -> Option<String> {
    syntax::set(text, name, value).ok()
}

pub fn known_hash(written: &str) -> Option<String> {
    nix::known_hash(written).ok()?
}
