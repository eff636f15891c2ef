//! Finds the exact version and hash of a download, so that Nix can fetch it.

pub mod chart;
pub mod provider;
