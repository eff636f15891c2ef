//! Variable substitution, as in Flux's `postBuild`. docs/substitution.md is its manual.
//!
//! One `language` is applied in three ways: `in_place` inside parsed strings, as `flux` does it,
//! or to any text. `filter` offers them for files, and `stages` for the items of a bundle.

mod filter;
mod flux;
mod identity;
mod in_place;
mod item;
mod language;
mod report;
mod stages;
mod stand_ins;
mod typed;
mod variables;
mod walk;

pub use filter::{as_flux, in_strings, in_text};
pub use flux::accepts as flux_accepts;
pub use identity::{IdentityPattern, identity_pattern};
#[cfg(feature = "cli")]
pub(crate) use item::{is_pending, renew_hash};
pub use language::{Budget, Rules, is_name};
pub(crate) use stages::shield_from_flux;
pub use stages::{
    at_apply, at_build, before_decrypting, deferred, for_branch, for_render, missing_source,
    sources,
};
pub use stand_ins::stand_in_for_encrypted;
pub use typed::{read, read_input};
pub use variables::Kustomization;
