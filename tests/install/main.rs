//! Getting ekn: `./dev`, the flake, the template and the packages.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

mod host_set;
