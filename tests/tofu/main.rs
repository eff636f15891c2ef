//! OpenTofu units, with the real OpenTofu and its real `random` and `local` providers.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod configuration;
mod interrupts;
mod kubeconfig;
mod lifecycle;
mod mirror;
mod modules;
mod options;
mod outputs;
mod pin;
mod registry;
mod releases;
mod running;
mod state;
mod units;
mod variables;
