//! The secret values that this process has seen, and their removal from text.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::search::Needles;
use crate::manifest::Object;
use crate::secret::{self, hide, is_distinctive, readings, spellings};

static MEMORY: LazyLock<Mutex<Memory>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Memory {
    /// Values are spelled out only once there is something to print.
    pending: BTreeSet<Vec<u8>>,
    spellings: Needles,
    /// All the text that the configuration has outside of Secrets. A user name or URL that is
    /// there too is no secret, and to blank it there would only show what the Secret holds.
    public: String,
    /// The spellings that `public` holds, among the first `searched` of them.
    in_public: HashSet<usize>,
    searched: usize,
}

fn memory() -> MutexGuard<'static, Memory> {
    MEMORY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has [`scrub`] remove `value` from now on.
pub fn remember(value: &str) {
    remember_bytes(value.into());
}

pub(super) fn remember_bytes(value: Vec<u8>) {
    memory().pending.insert(value);
}

/// Remembers each scalar in `value`.
pub(crate) fn remember_value(value: &Value) {
    memory().pending.extend(readings(value));
}

/// Remembers the values of the secret fields of `object`, declared or live.
pub(crate) fn remember_object(object: &Object) {
    let secrets = secret::secrets_of(object);
    memory().pending.extend(secrets);
}

/// Learns from an object as it was declared what is secret, and what is not.
pub(super) fn study(object: &Object) {
    fn publish(value: &Value, public: &mut String) {
        match value {
            Value::String(text) => public.extend([text, "\0"]),
            Value::Array(list) => list.iter().for_each(|child| publish(child, public)),
            Value::Object(map) => {
                for (key, child) in map {
                    public.extend([key, "\0"]);
                    publish(child, public);
                }
            }
            _ => {}
        }
    }
    remember_object(object);
    let mut memory = memory();
    memory.searched = 0;
    for value in secret::public_parts(object) {
        publish(value, &mut memory.public);
    }
}

/// `text` without any remembered value that could not be there by chance.
pub fn scrub(text: &str) -> String {
    let found = memory().find(text);
    hide(text, found)
}

/// Scrubs each string of a JSON result, so that the document stays whole.
pub fn scrub_json(value: &mut Value) {
    match value {
        Value::String(text) => *text = scrub(text),
        Value::Array(list) => list.iter_mut().for_each(scrub_json),
        Value::Object(map) => map.values_mut().for_each(scrub_json),
        _ => {}
    }
}

impl Memory {
    fn find(&mut self, text: &str) -> Vec<Range<usize>> {
        let pending = std::mem::take(&mut self.pending).into_iter();
        let forms = pending.flat_map(|value| spellings(&value));
        (self.spellings).extend(forms.filter(|form| is_distinctive(form)));
        let mut found = self.spellings.find(text);
        if found.iter().any(|each| each.needle >= self.searched) {
            let public = self.spellings.find(&self.public);
            self.in_public = public.iter().map(|each| each.needle).collect();
            self.searched = self.spellings.len();
        }
        found.retain(|each| !self.in_public.contains(&each.needle));
        found.iter().map(|each| each.start..each.end).collect()
    }
}
