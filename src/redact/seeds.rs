//! The environment variables that hold the seeds' values.

use std::collections::BTreeSet;
use std::env;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::memory::remember_bytes;
use crate::manifest::Object;
use crate::secret::seed::marked;

/// The seed variables of the loaded configuration.
pub(super) fn variables() -> MutexGuard<'static, BTreeSet<String>> {
    static VARIABLES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    VARIABLES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An empty variable counts as unset.
pub(super) fn value_of(variable: &str) -> Option<Vec<u8>> {
    let value = env::var_os(variable).filter(|value| !value.is_empty())?;
    Some(value.into_encoded_bytes())
}

pub(super) fn remember_variables(object: &Object) {
    for variable in marked(object) {
        if variables().insert(variable.to_owned())
            && let Some(value) = value_of(variable)
        {
            remember_bytes(value);
        }
    }
}
