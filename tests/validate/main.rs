//! `ekn validate`, and the script and the check that run it.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod configuration;
mod lifetime;
mod scope;
mod verdicts;
