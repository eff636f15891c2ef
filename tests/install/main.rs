//! Getting ekn: `./dev`, the flake and the template.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod dev;
mod flake;
mod host_set;
mod packages;
mod skips;
mod steps;
