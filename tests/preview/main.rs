//! Previews: the filters of `ekn-build`, and `ekn.lib.packageRef` through the modules.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod diff;
mod filters;
mod package_ref;
mod review;

/// One package before and after a bump.
const OLD: &str = "/nix/store/0123456789abcdfghijklmnpqrsvwxyz-web-1.0";
const NEW: &str = "/nix/store/zyxwvsrqpnmlkjihgfdcba9876543210-web-1.1+git";
/// What both are normalised to.
const ROOT: &str = "/nix/store/AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA-placeholder";
const HINT: &str = "ekn.dev/package-placeholder-hashes";
