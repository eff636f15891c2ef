//! The kluctl project and its script. kluctl itself is not run: the project is held against its
//! documented format, and each folder is built by kustomize, as kluctl does it.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod project;
mod script;
mod templating;
