//! The deploy branch, with the real git, kustomize and sops. Bundles are written by the tests.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod commit;
mod deploy;
mod dialect;
mod diff;
mod encrypted;
mod guards;
mod interrupted;
mod layout;
mod remote;
mod repo;
mod rollback;
mod source;
