//! What the integration tests share. Each `tests/AREA/main.rs` begins with:
//!
//! ```ignore
//! #[macro_use]
//! #[path = "../support/mod.rs"]
//! pub mod support;
//! ```
//!
//! It is `pub` there, as a library would be, since no area uses all of it.

#[macro_use]
pub mod needs;

pub mod cluster;
pub mod kubelet;

mod command;
mod file_server;
mod kubectl;
mod objects;
mod project;

use std::env;
use std::path::{Path, PathBuf};

pub use command::{Cmd, Output, ekn, ekn_build, git, nix, program, which};
pub use file_server::FileServer;
pub use kubectl::kubectl_reads;
pub use objects::objects;
pub use project::Project;

/// The root of this repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folder of real manifests, which is kept outside the repository. Needs `"corpus"`.
pub fn corpus() -> PathBuf {
    env::var_os("EKN_CORPUS").map_or_else(|| checkout().join("../shared/corpus"), PathBuf::from)
}

/// The flake reference for `--override-input nixpkgs`. Needs `"nix"`.
pub fn host_nixpkgs() -> String {
    env::var("EKN_HOST_NIXPKGS").expect("./dev sets EKN_HOST_NIXPKGS")
}

/// An unpacked OpenTofu provider mirror with two versions of `random` and one of `local`.
/// Needs `"providers"`.
pub fn providers() -> PathBuf {
    PathBuf::from(env::var_os("EKN_PROVIDERS").expect("./dev sets EKN_PROVIDERS"))
}

/// This machine's Nix system, such as `x86_64-linux`.
pub fn system() -> String {
    let os = env::consts::OS.replace("macos", "darwin");
    format!("{}-{os}", env::consts::ARCH)
}
