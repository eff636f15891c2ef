//! The credentials that `ekn` holds. They reach no output, committed file or child that needs none.

use std::process::Command;
use std::{env, fmt};

use memchr::memmem;

use super::memory::{remember_bytes, scrub};
use super::seeds;
use crate::secret::HIDDEN;

/// A secret value. It has no `Display`, and exists only once it is remembered.
#[derive(Clone)]
pub struct Sensitive(Vec<u8>);

impl Sensitive {
    pub fn new(value: Vec<u8>) -> Self {
        remember_bytes(value.clone());
        Self(value)
    }

    pub(crate) fn expose(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Sensitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HIDDEN)
    }
}

pub(crate) fn seed_value(variable: &str) -> Option<Sensitive> {
    seeds::value_of(variable).map(Sensitive::new)
}

/// Names a credential that a file holds in clear: a seed's value, or a key that decrypts SOPS files.
pub(crate) fn credential_in(file: &[u8]) -> Option<String> {
    const AGE_KEY: &[u8] = b"AGE-SECRET-KEY-1";
    let has_a_key = memmem::find_iter(file, AGE_KEY).any(|at| {
        let key = file[at + AGE_KEY.len()..].get(..58);
        key.is_some_and(|key| key.iter().all(u8::is_ascii_alphanumeric))
    });
    if has_a_key {
        return Some("an age private key".into());
    }
    variable_in(file).map(|variable| format!("the value of {variable}"))
}

/// A seed variable whose value is in `bytes`, and could not be there by chance.
fn variable_in(bytes: &[u8]) -> Option<String> {
    let is_there = |variable: &&String| {
        let value = env::var(variable).unwrap_or_default();
        let value = value.trim();
        memmem::find(bytes, value.as_bytes()).is_some() && scrub(value) == HIDDEN
    };
    seeds::variables().iter().find(is_there).cloned()
}

/// Takes the seed variables out of a child's environment, but for those that start with one of
/// `needed`: a credential can be both a seed and the child's own.
pub(crate) fn withhold_seeds(command: &mut Command, needed: &[&str]) {
    for variable in seeds::variables().iter() {
        if !needed.iter().any(|start| variable.starts_with(start)) {
            command.env_remove(variable);
        }
    }
}
