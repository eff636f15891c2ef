//! The library behind the `ekn` and `ekn-build` programs. It exists for them, and its interface
//! may change in any release.
//!
//! Data flows one way: modules → [`bundle`] → files, git, a cluster or OpenTofu.

pub mod atomic;
pub mod bundle;
#[cfg(feature = "cli")]
pub mod cache;
mod child;
#[cfg(feature = "cli")]
pub mod cluster;
#[cfg(feature = "cli")]
mod dotted;
pub mod engine;
#[cfg(feature = "cli")]
pub mod evaluate;
#[cfg(feature = "cli")]
pub mod explain;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(feature = "cli")]
mod generated;
#[cfg(feature = "cli")]
pub mod git;
pub mod helm;
pub mod kustomize;
pub mod manifest;
pub mod open;
pub mod order;
#[cfg(feature = "cli")]
pub mod pin;
#[cfg(feature = "cli")]
pub mod pre_apply;
pub mod preview;
pub mod problem;
mod program;
mod protection;
pub mod redact;
#[cfg(feature = "cli")]
pub mod resolve;
pub mod secret;
mod sequence_diff;
pub mod substitute;
pub mod tofu;
pub mod tree;
#[cfg(feature = "cli")]
pub mod validate;
