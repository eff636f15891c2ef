//! All that ekn knows of the API server's oddities, each with its reason.

mod body;
mod refusal;
mod wording;

pub(super) use body::{SERVER_OWNED, prepare, unaddressable};
pub(super) use refusal::{Conflict, Refusal};
pub(super) use wording::{client_fault, warning};
