//! The fixes that the server's errors do not name.

use super::{duplicates, namespaces};
use crate::manifest::Object;
use crate::problem::Fault;

/// Adds the fix to the server's error about `object`, where one is known.
pub(crate) fn advise(object: &Object, fault: &mut Fault) {
    duplicates::advise_on_duplicate(object, fault);
    namespaces::advise_on_namespace(object, fault);
}
