//! Which fields of an object are secret, and how to hide them. All here is pure: `redact` has what
//! the process remembers.

mod ciphertext;
mod fields;
mod forms;
mod kind;
mod mask;
mod message;
pub mod seed;
mod source;
mod values;

pub(crate) use ciphertext::is_ciphertext;
pub(crate) use fields::{is_clear_secret, mark};
pub(crate) use forms::{is_distinctive, spellings};
pub(crate) use kind::is_secret;
pub use mask::Withheld;
pub(crate) use mask::hide_values;
pub(crate) use message::{hide, hide_in_message};
pub(crate) use source::Source;
pub(crate) use values::{public_parts, readings, secrets_of};
#[cfg(feature = "cli")]
pub(crate) use {
    ciphertext::{encrypted_parts, is_encrypted_value},
    fields::{HIDDEN, KEYS, shown_path, with_marks_of},
    kind::is_base64,
    message::{hide_in_fault, hide_keys},
};

/// What is used in place of a secret value that cannot be had. Valid as a name, a label's value and a host name.
pub(crate) const STAND_IN: &str = "ekn-stand-in";
