//! Kubernetes objects, and the YAML and JSON that hold them.
//!
//! Text is read as kubectl reads it, and written so that every common reader agrees on it.

mod field;
mod for_modules;
mod input;
mod json;
mod kinds;
mod object;
mod order;
pub(crate) mod parallel;
mod place;
mod read;
mod scalar;
#[cfg(feature = "cli")]
mod stored;
mod write;

pub use field::{FieldPath, Segment};
pub use for_modules::Imported;
pub(crate) use input::dangling;
#[cfg(feature = "cli")]
pub(crate) use input::is_manifest;
pub use input::{Input, inputs, read_inputs, read_paths};
pub use json::{from_json, to_request_json};
pub(crate) use kinds::built_in_kinds;
pub use kinds::fill_namespace;
pub(crate) use object::group_of;
pub use object::{Identity, Object};
pub use read::{Document, Hook, Parsed, Scalar, read, read_values, read_with};
pub(crate) use read::{Origin, is_for_kustomize, read_as};
pub(crate) use scalar::exponent_form;
pub use scalar::resolve_plain;
pub use write::{json_to_stream, to_list, to_stream, to_yaml};

/// How many maps and lists may stand inside one another.
pub const MAX_DEPTH: usize = 256;
/// The size of the largest input that is read.
pub const MAX_BYTES: usize = 512 << 20;
