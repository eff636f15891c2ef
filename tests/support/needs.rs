//! Skips a test when the machine lacks what it needs, so that `./dev test` can count and list it.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::{env, thread};

use super::which;

/// Returns from the test unless all of these are at hand: `needs!("lib", "helm")`.
///
/// A name is a program on PATH, or `"nix"` (with `<nixpkgs>`), `"lib"` (that, with nixpkgs' lib,
/// which all modules need), `"corpus"`, `"providers"` or `"cache"` (that of `./dev`, which the
/// flake's dev shell does without).
#[macro_export]
macro_rules! needs {
    ($($need:expr),+ $(,)?) => {
        if !$crate::support::needs::met(&[$($need),+]) {
            return;
        }
    };
}

/// Whether the machine has `need`. Records nothing.
pub fn has(need: &str) -> bool {
    match need {
        "corpus" => super::corpus().is_dir(),
        "providers" => env::var_os("EKN_PROVIDERS").is_some_and(|path| Path::new(&path).is_dir()),
        "nix" => which("nix").is_some() && env::var_os("EKN_HOST_NIXPKGS").is_some(),
        "cache" => has("nix") && env::var_os("EKN_DEV_SHELL").is_none(),
        "lib" => {
            has("nix")
                && Path::new(super::host_nixpkgs().trim_start_matches("path:"))
                    .join("lib")
                    .is_dir()
        }
        program => which(program).is_some(),
    }
}

/// Whether even `EKN_TEST_STRICT=1` goes without `need`. The corpus is not in the repository, and
/// the flake's dev shell has one Helm, no provider mirror and no cache.
fn may_lack(need: &str) -> bool {
    let in_dev_shell = env::var_os("EKN_DEV_SHELL").is_some();
    need == "corpus" || in_dev_shell && matches!(need, "helm3" | "providers" | "cache")
}

/// Whether the test can run. If not, records the skip, or fails under `EKN_TEST_STRICT=1`.
pub fn met(needs: &[&str]) -> bool {
    let missing: Vec<_> = needs.iter().copied().filter(|need| !has(need)).collect();
    if missing.is_empty() {
        return true;
    }
    let line = format!(
        "{}::{} (needs {})\n",
        env!("CARGO_CRATE_NAME"),
        thread::current().name().unwrap_or("?"),
        missing.join(", ")
    );
    let strict = env::var("EKN_TEST_STRICT").is_ok_and(|value| value == "1");
    assert!(
        !strict || missing.iter().all(|need| may_lack(need)),
        "EKN_TEST_STRICT forbids skipping {line}"
    );
    match env::var_os("EKN_SKIP_LOG") {
        Some(path) => OpenOptions::new()
            .append(true)
            .open(path)
            .and_then(|mut log| log.write_all(line.as_bytes())),
        // Unlike `eprintln!`, this gets past libtest's capture.
        None => write!(io::stderr(), "skipped: {line}"),
    }
    .expect("record the skip");
    false
}
