//! `pkgs.fetchHelm` and `ekn pin`, against a chart repository and an OCI registry on loopback.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod fetch;
mod pin;
mod private;
mod publisher;
mod update;
