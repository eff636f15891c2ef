//! `pkgs.fetchHelm` and `ekn pin chart`, against a chart repository and an OCI registry on loopback.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod fetch;
mod pin;
mod publisher;
