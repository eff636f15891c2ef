//! The modules, evaluated by the real Nix on the real nixpkgs lib.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod agreement;
mod arguments;
mod chart_hooks;
mod chart_warnings;
mod charts;
mod conditionals;
mod corpus;
mod explain;
mod functions;
mod imports;
mod inputs;
mod instance;
mod interface;
mod kustomize;
mod list_fields;
mod lists;
mod merge;
mod objects;
mod old_lists;
mod old_names;
mod outputs;
mod patching;
mod reference;
mod removing;
mod together;
