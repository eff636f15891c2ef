//! Keeps secret values out of all that is printed.
//!
//! Two defences overlap. Whoever shows an object, or a server's words about one, masks its secret
//! *fields* ([`mask_object`], [`mask_pair`], [`mask_message`]), which holds for a value of any
//! length. Behind that, every secret *value* that the process has seen is remembered, and
//! [`scrub`] takes it out of whatever text is about to be written.

#[cfg(feature = "cli")]
mod credentials;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod memory;
mod search;
mod seeds;

#[cfg(feature = "cli")]
pub use credentials::Sensitive;
#[cfg(feature = "cli")]
pub(crate) use credentials::{credential_in, seed_value, withhold_seeds};
pub use memory::{remember, scrub, scrub_json};
pub(crate) use memory::{remember_object, remember_value};

use anyhow::Result;

use crate::bundle::Item;
use crate::manifest::{FieldPath, Object};
#[cfg(feature = "cli")]
use crate::problem::Fault;
use crate::secret::{self, Withheld, seed};

/// Replaces each secret value of `object`, and keeps its keys.
pub fn mask_object(object: &mut Object) {
    mask_pair(None, Some(object));
}

/// Masks two versions of an object so that they still differ where they did. A field that is
/// secret in either is masked in both.
pub fn mask_pair(old: Option<&mut Object>, new: Option<&mut Object>) {
    mask_withheld(old, new, &Withheld::default());
}

/// The same, and in the `withheld` fields too.
pub(crate) fn mask_withheld(
    old: Option<&mut Object>,
    new: Option<&mut Object>,
    withheld: &Withheld,
) {
    secret::hide_values(old, new, withheld)
        .iter()
        .for_each(remember_value);
}

/// What a server said about `object`, without any secret value or key.
pub fn mask_message(object: &Object, message: &str) -> String {
    scrub(&secret::hide_in_message(object, message))
}

/// The same for a field and what is said of it.
#[cfg(feature = "cli")]
pub(crate) fn mask_fault(object: &Object, fault: &mut Fault) {
    secret::hide_in_fault(object, fault);
    fault.field = fault.field.as_deref().map(scrub);
    fault.message = scrub(&fault.message);
}

/// Records on `object` that the values at `paths` are secret, and remembers them.
pub(crate) fn mark(object: &mut Object, paths: &[FieldPath]) {
    secret::mark(object, paths);
    remember_object(object);
}

/// Takes in a configuration as it is loaded: learns what in it is secret and what is not, and
/// refuses a seed reference that no apply would fill.
pub fn admit(items: &[Item]) -> Result<()> {
    for item in items {
        if item.generated.is_empty() {
            memory::study(&item.object);
        } else {
            let mut marked = item.clone();
            mark_generated(&mut marked);
            memory::study(&marked.object);
        }
        seeds::remember_variables(&item.object);
    }
    seed::refuse_unmarked(items)
}

/// Records on the object that what its chart generated is secret.
pub(crate) fn mark_generated(item: &mut Item) {
    let paths = Vec::from_iter(item.generated.iter().map(|field| field.path.clone()));
    mark(&mut item.object, &paths);
    let parts = item.generated.iter().flat_map(|field| field.shape.parts());
    parts.for_each(remember);
}
