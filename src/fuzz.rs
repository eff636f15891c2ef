//! The private parsers, for the targets in `.fuzz/`. Only `cargo fuzz` compiles this, and the
//! `fuzz.rs` of each folder. They pass plain data; the properties are in the targets.

pub use crate::cache::fuzz::*;
pub use crate::cluster::api::access::fuzz::*;
pub use crate::cluster::api::quirks::fuzz::*;
pub use crate::evaluate::fuzz::*;
pub use crate::helm::fuzz::*;
pub use crate::pin::chart::fuzz::*;
pub use crate::redact::fuzz::*;
pub use crate::validate::fuzz::*;

use serde_json::Value;

use crate::cluster::ownership::fields;
use crate::manifest::Object;

pub fn dotted_path(path: &str) -> Option<Vec<String>> {
    crate::dotted::split(path).ok()
}

pub fn without_fields_of(live: &Object, manager: &str) -> Object {
    fields::without_fields_of(live, |entry| entry["manager"] == manager)
}

pub fn without_undeclared(live: &Object, desired: &Object, manager: &str) -> Object {
    fields::without_undeclared(live, desired, |entry| entry["manager"] == manager)
}

pub fn hand_over(live: &Object, from: &str, to: &str) -> Option<Vec<Value>> {
    fields::hand_over(live, |entry| entry["manager"] == from, to)
}
