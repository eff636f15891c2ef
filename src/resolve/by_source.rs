//! What each source of secrets does when its values are needed. A new source gets an arm in each match.

use anyhow::Result;

use super::ciphertext::Plaintexts;
use super::faults::Faults;
use super::{Live, seeds, stand_in};
use crate::bundle::Item;
use crate::manifest::{FieldPath, Object};
use crate::secret::Source;

/// For a cluster, once the variables are substituted. Adds the filled fields to `secret_fields`.
pub(super) async fn fill(
    item: &mut Item,
    secret_fields: &mut Vec<FieldPath>,
    live: &impl Live,
    faults: &mut Faults,
    notes: &mut Vec<String>,
) -> Result<()> {
    for source in Source::ALL {
        let filled = match source {
            // Decrypted earlier, since its values may have expressions.
            Source::Sops => Vec::new(),
            Source::Seed => seeds::fill(item, secret_fields, live, faults, notes).await?,
        };
        secret_fields.extend(filled);
    }
    Ok(())
}

/// The same for validation.
pub(super) fn stand_in(object: &mut Object) {
    for source in Source::ALL {
        match source {
            // Replaced earlier, by values of the types that SOPS recorded.
            Source::Sops => {}
            Source::Seed => stand_in::for_seeds(object),
        }
    }
}

/// An object that variables are read from, with the values that are at hand, and their fields.
pub(super) fn for_variables(item: &Item, plaintexts: &Plaintexts) -> (Object, Vec<FieldPath>) {
    let mut object = item.object.clone();
    let fill = |source| match source {
        Source::Sops if item.needs_decrypting() => plaintexts.fill(&mut object),
        Source::Sops => Vec::new(),
        Source::Seed => seeds::fill_from_environment(&mut object),
    };
    let fields = Source::ALL.into_iter().flat_map(fill).collect();
    (object, fields)
}
