//! Explains why an outside program did not start.

use std::ffi::OsStr;
use std::io;

/// The error for a failed spawn of `program`, with the fix when it is not installed.
pub(crate) fn cannot_start(program: impl AsRef<OsStr>, cause: io::Error) -> anyhow::Error {
    let program = program.as_ref().to_string_lossy();
    if cause.kind() == io::ErrorKind::NotFound {
        anyhow::anyhow!("`{program}` was not found\n  Install it, or add its folder to PATH.")
    } else {
        anyhow::anyhow!("cannot start `{program}`: {cause}")
    }
}
