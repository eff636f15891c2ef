//! Reads Nix's structured log: passes on warnings and progress, and finds the error that ended the run.

use std::collections::HashMap;
use std::io::BufRead;

use serde::Deserialize;
use serde_json::Value;

use super::diagnosis::{Build, NixError};
use super::masking::without_colour;
use super::store::name_of;

// The numbers of Nix's `internal-json` log.
const LEVEL_ERROR: u64 = 0;
const LEVEL_INFO: u64 = 3;
const ACTIVITY_BUILD: u64 = 105;
const ACTIVITY_SUBSTITUTE: u64 = 108;
const RESULT_BUILD_LINE: u64 = 101;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    action: String,
    id: u64,
    level: u64,
    #[serde(rename = "type")]
    kind: u64,
    fields: Vec<Value>,
    msg: String,
    raw_msg: Option<String>,
    file: Option<String>,
    line: Option<u64>,
}

struct Listener<F> {
    tell: F,
    errors: Vec<NixError>,
    builds: HashMap<u64, Build>,
    /// An error that Nix printed as plain text, with all that followed it.
    plain_error: Option<String>,
    has_told_of_crates: bool,
}

/// Reads the log to its end. The result matters only if Nix failed.
pub(super) fn listen(log: impl BufRead, tell: impl FnMut(&str)) -> Option<NixError> {
    let mut listener = Listener {
        tell,
        errors: Vec::new(),
        builds: HashMap::new(),
        plain_error: None,
        has_told_of_crates: false,
    };
    for line in log.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match line.strip_prefix("@nix ") {
            // An event that cannot be read is dropped: it may be an error that quotes a secret.
            Some(event) => listener.event(serde_json::from_str(event).unwrap_or_default()),
            None => listener.plain(&line),
        }
    }
    listener.cause()
}

impl<F: FnMut(&str)> Listener<F> {
    fn plain(&mut self, line: &str) {
        match &mut self.plain_error {
            Some(text) => text.extend(["\n", line]),
            None if is_error(line) => self.plain_error = Some(line.to_owned()),
            None => (self.tell)(&without_colour(line)),
        }
    }

    fn event(&mut self, event: Event) {
        let field = event.fields.first().and_then(Value::as_str);
        let field = field.unwrap_or_default();
        match (event.action.as_str(), event.kind) {
            ("start", ACTIVITY_BUILD) => {
                self.progress("building", field);
                let derivation = field.to_owned();
                let log = Vec::new();
                self.builds.insert(event.id, Build { derivation, log });
            }
            ("start", ACTIVITY_SUBSTITUTE) => self.progress("downloading", field),
            ("result", RESULT_BUILD_LINE) => {
                if let Some(build) = self.builds.get_mut(&event.id) {
                    build.log.push(without_colour(field));
                }
            }
            ("msg", _) if event.level > LEVEL_INFO => {}
            // What a daemon logs has no `raw_msg`, and `builtins.trace` has the level of an error.
            ("msg", _)
                if is_error(&event.msg)
                    || event.level == LEVEL_ERROR && event.raw_msg.is_some() =>
            {
                let position = event.file.zip(event.line);
                let error = NixError::new(&event.msg, event.raw_msg, position);
                self.errors.push(error);
            }
            ("msg", _) => {
                let text = without_colour(&event.msg);
                if !is_build_plan(&text) {
                    (self.tell)(&text);
                }
            }
            _ => {}
        }
    }

    fn progress(&mut self, action: &str, path: &str) {
        let name = name_of(path);
        let version = name
            .strip_prefix("ekn-build-")
            .or(name.strip_prefix("ekn-"));
        let is_ekn = version.is_some_and(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        // nix/packages/crates.nix gives these names.
        if name.starts_with("crate-") || name == "cargo-vendor-dir" {
            if !std::mem::replace(&mut self.has_told_of_crates, true) {
                (self.tell)("downloading Rust crates");
            }
        } else if is_ekn && action == "building" {
            (self.tell)(&format!(
                "compiling {name}; this takes a minute or two, and only a new ekn or nixpkgs repeats it"
            ));
        } else {
            (self.tell)(&format!("{action} {name}"));
        }
    }

    /// Nix logs errors that it survives, such as a cache's, so the last one ended the run. If that
    /// says only that a dependency failed, the cause is the first build that failed.
    fn cause(mut self) -> Option<NixError> {
        let plain = self
            .plain_error
            .map(|text| NixError::new(&text, None, None));
        self.errors.extend(plain);
        let builds: Vec<_> = self.builds.into_values().collect();
        let build_of = |error: &NixError| builds.iter().find(|build| error.is_about(build));
        let last = self.errors.len().checked_sub(1)?;
        let first_build = self
            .errors
            .iter()
            .position(|error| build_of(error).is_some());
        let index = first_build.filter(|_| self.errors[last].is_about_a_derivation());
        let mut error = self.errors.swap_remove(index.unwrap_or(last));
        error.build = build_of(&error).cloned();
        Some(error)
    }
}

fn is_error(text: &str) -> bool {
    without_colour(text).starts_with("error")
}

/// Nix's list of what it is about to build or fetch. Each is reported as it starts.
fn is_build_plan(text: &str) -> bool {
    text.starts_with("  /")
        || text.contains(" will be built:")
        || text.contains(" will be fetched ")
}

#[cfg(test)]
mod tests;
