//! OpenTofu units: their committed files, their provider mirror, and running `tofu` on them.

mod address;
mod files;
pub mod mirror;
#[cfg(feature = "cli")]
mod run;

#[cfg(feature = "cli")]
pub(crate) use address::Address;
pub use files::files;
#[cfg(feature = "cli")]
pub use run::{Action, Event, Outcome, Request, output, read_output, run, survey};
