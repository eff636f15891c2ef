//! The private parsers of this folder, for [`crate::fuzz`].

use super::log;

/// All that is shown of a failed run's log, without `--show-trace`.
pub fn nix_log(log: &[u8]) -> Vec<String> {
    let mut shown = Vec::new();
    if let Some(mut error) = log::listen(log, |line| shown.push(line.to_owned())) {
        if error.needs_its_trace() {
            error.position = error.innermost_frame();
        }
        shown.push(error.briefly());
    }
    shown
}
