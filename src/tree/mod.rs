//! The files of the deploy branch, as a pure function of the bundle. docs/gitops.md shows them.

mod encrypted;
mod files;
mod kustomization;
mod layout;
mod names;
mod undecryptable;

pub use files::Tree;
pub(crate) use kustomization::KUSTOMIZATION;
pub use layout::{Layout, branch, plain};
