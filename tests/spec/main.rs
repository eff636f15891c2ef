//! What a user of easykubenix or Flux types first, run as they would type it.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod commands;
mod first_steps;
mod names;
