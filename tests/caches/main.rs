//! `ekn.cacheTo`, `ekn.assertCached` and `ekn.preApplyCommand`, with the real Nix, against a
//! `file://` store and an HTTP one on loopback.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod apply;
mod commit;
mod site;
