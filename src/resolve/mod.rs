//! Turns declared objects into what is sent to an API server: decrypts, substitutes what is left,
//! fills the seeds and stamps. It writes nothing, and reports all its failures together.

mod by_source;
mod ciphertext;
mod decrypt;
mod faults;
mod generated;
mod seeds;
mod sops;
mod stand_in;
mod variables;

pub(crate) use crate::secret::STAND_IN;
pub(crate) use generated::keep_generated;
pub use seeds::{SeedStatus, survey};

use anyhow::Result;

use crate::bundle::{Bundle, Item, Settings};
use crate::manifest::{FieldPath, Object};
use crate::redact;
use crate::secret::{self, seed};
use crate::substitute;
use ciphertext::Plaintexts;
use faults::Faults;

/// Reads a cluster.
#[allow(async_fn_in_trait, reason = "the runtime has one thread")]
pub trait Live {
    /// `None` if the object, its namespace or its kind does not exist.
    async fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Object>>;
}

#[derive(Debug, Default)]
pub struct Resolved {
    /// Ready to send, in the order given.
    pub items: Vec<Item>,
    /// What cannot be sent for validation, and why.
    pub unchecked: Vec<(Item, String)>,
    /// Lines for the log.
    pub notes: Vec<String>,
}

/// `items` with their real values.
pub(crate) async fn for_cluster(
    settings: &Settings,
    mut items: Vec<Item>,
    live: &impl Live,
) -> Result<Resolved> {
    let (mut faults, mut notes) = (Faults::default(), Vec::new());
    let plaintexts = decrypt::decrypt(&items, &mut faults, &mut notes);
    let sources = variables::on_cluster(settings, &items, &plaintexts, live).await?;
    let opened = open(settings, &mut items, &plaintexts, &sources, &mut notes);
    let mut secret_fields = match opened {
        Ok(secret_fields) => secret_fields,
        Err(error) => {
            faults.add_error(&error);
            vec![Vec::new(); items.len()]
        }
    };
    for (item, fields) in items.iter_mut().zip(&mut secret_fields) {
        refuse_leftovers(item, fields, &mut faults);
        by_source::fill(item, fields, live, &mut faults, &mut notes).await?;
        item.apply_stamp();
        redact::mark(&mut item.object, fields);
    }
    faults.into_result()?;
    Ok(Resolved {
        items,
        unchecked: Vec::new(),
        notes,
    })
}

/// `items` with a stand-in for each encrypted or seeded value, since etcd writes to disk.
pub(crate) fn for_validation(bundle: &Bundle, items: Vec<Item>) -> Result<Resolved> {
    let (mut faults, mut notes) = (Faults::default(), Vec::new());
    let settings = &bundle.settings;
    let sources = variables::in_configuration(bundle, &items);
    let (mut sent, mut unchecked) = (Vec::new(), Vec::new());
    for item in items {
        match substitute::missing_source(settings, &item, &sources) {
            Some(why) => unchecked.push((item, why)),
            None => sent.push(item),
        }
    }
    let mut items = sent;
    let holds_secrets = |i: &&Item| i.is_filled_at_apply();
    notes.extend(stand_in::note(items.iter().filter(holds_secrets).count()));
    let all = items.iter().chain(unchecked.iter().map(|(item, _)| item));
    decrypt::check_macs(all, &mut faults, &mut notes);

    // A source that is written in clear is sent as it is, and the server may quote it.
    let variables = variables::clear_secret_names(bundle, &sources);
    let using = |item| variables::fields_using(item, &variables);
    let secret_fields: Vec<_> = items.iter().map(using).collect();
    let none = Plaintexts::default();
    if let Err(error) = open(settings, &mut items, &none, &sources, &mut notes) {
        faults.add_error(&error);
    }
    for (item, fields) in items.iter_mut().zip(&secret_fields) {
        refuse_leftovers(item, fields, &mut faults);
        by_source::stand_in(&mut item.object);
        item.apply_stamp();
        if !fields.is_empty() {
            redact::mark(&mut item.object, fields);
        }
    }
    faults.into_result()?;
    Ok(Resolved {
        items,
        unchecked,
        notes,
    })
}

/// Puts in decrypted values and variables, and gives each item's fields that now hold a secret.
/// What is missing from `plaintexts` gets a stand-in, so that later errors are still found.
fn open(
    settings: &Settings,
    items: &mut [Item],
    plaintexts: &Plaintexts,
    sources: &[Object],
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<FieldPath>>> {
    let secret_variables = variables::secret_names(sources);
    let mut fields = Vec::new();
    for item in items.iter_mut() {
        if item.needs_decrypting() {
            ciphertext::drop_comments(&mut item.object);
        }
        fields.push(variables::fields_using(item, &secret_variables));
    }
    let clear_parts = substitute::before_decrypting(settings, items, sources);
    for (item, fields) in items.iter_mut().zip(&mut fields) {
        if item.needs_decrypting() {
            fields.extend(plaintexts.fill(&mut item.object));
        }
    }
    clear_parts?;
    notes.extend(substitute::at_apply(settings, items, sources)?);
    Ok(fields)
}

/// Ciphertext or a reference must never take a credential's place.
fn refuse_leftovers(item: &Item, secret_fields: &[FieldPath], faults: &mut Faults) {
    let is_left_over = |text: &str| secret::is_ciphertext(text) && !item.stays_encrypted();
    for path in FieldPath::of_strings(&item.object, is_left_over) {
        let fault = "is encrypted, but the object has no `sops` block to decrypt it with";
        let path = secret::shown_path(&path, secret_fields);
        faults.add(item, format!("{path}: {fault}"));
    }
    for fault in seed::faults(&item.object) {
        faults.add(item, fault);
    }
}
