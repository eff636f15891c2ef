//! The order of applying and deleting: its model, its outputs, and hooks and gates on a cluster.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod model;
mod outputs;
