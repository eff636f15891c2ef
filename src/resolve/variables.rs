//! Gets the ConfigMaps and Secrets of `substituteFrom`, and follows secret variables into fields.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::ciphertext::Plaintexts;
use super::{Live, by_source, stand_in};
use crate::bundle::{Bundle, Item, Settings, SubstituteFrom};
use crate::manifest::{FieldPath, Object, Segment};
use crate::redact;
use crate::secret;
use crate::substitute;

fn is_named_by(item: &Item, source: &SubstituteFrom) -> bool {
    let object = &item.object;
    (object.group(), object.kind(), object.name()) == ("", &source.kind, &source.name)
        && object.namespace() == source.namespace.as_deref()
}

/// Each source as it will be once `items` are applied, so that a first apply can bring its own
/// sources, and a change to one takes a single apply.
pub(super) async fn on_cluster(
    settings: &Settings,
    items: &[Item],
    plaintexts: &Plaintexts,
    live: &impl Live,
) -> Result<Vec<Object>> {
    let mut found = Vec::new();
    for source in substitute::sources(settings, items) {
        let SubstituteFrom { kind, name, .. } = &source;
        let current = live
            .get("v1", kind, source.namespace.as_deref(), name)
            .await;
        let current = current
            .with_context(|| format!("cannot read the {kind} \"{name}\" of `substituteFrom`"))?;
        let declared = items.iter().find(|item| is_named_by(item, &source));
        let declared = declared.filter(|item| !needs_sources_itself(settings, item));
        found.extend(match declared {
            Some(item) => Some(laid_over(item, plaintexts, current)),
            None => current,
        });
    }
    found.iter().for_each(redact::remember_object);
    Ok(found)
}

fn needs_sources_itself(settings: &Settings, item: &Item) -> bool {
    let expressions = FieldPath::of_strings(&item.object, |text| text.contains("${"));
    substitute::deferred(settings, item) && !expressions.is_empty()
}

fn laid_over(item: &Item, plaintexts: &Plaintexts, current: Option<Object>) -> Object {
    let (mut object, secret_fields) = by_source::for_variables(item, plaintexts);
    let mut data = current.map(|mut c| take_data(&mut c)).unwrap_or_default();
    data.extend(take_data(&mut object));
    object.0.insert("data".into(), data.into());
    redact::mark(&mut object, &secret_fields);
    object
}

/// The entries that have a value, as the server stores them.
fn take_data(object: &mut Object) -> Map<String, Value> {
    let mut take = |field| match object.0.shift_remove(field) {
        Some(Value::Object(entries)) => entries,
        _ => Map::new(),
    };
    let mut data = take("data");
    data.retain(|_, value| !value.is_null());
    for (key, value) in take("stringData") {
        if let Value::String(text) = value {
            data.insert(key, STANDARD.encode(text).into());
        }
    }
    data
}

/// The sources that the configuration or its prerequisites declare, with stand-ins for secrets.
pub(super) fn in_configuration(bundle: &Bundle, items: &[Item]) -> Vec<Object> {
    let declared = |source: SubstituteFrom| {
        let mut known = bundle.items.iter().chain(&bundle.prerequisites);
        let item = known.find(|item| is_named_by(item, &source))?;
        let mut object = item.object.clone();
        Plaintexts::default().fill(&mut object);
        stand_in::for_seeds(&mut object);
        Some(object)
    };
    let sources = substitute::sources(&bundle.settings, items).into_iter();
    sources.filter_map(declared).collect()
}

/// The variables of `sources` whose values are secret.
pub(super) fn secret_names(sources: &[Object]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for source in sources {
        let mut masked = source.clone();
        redact::mask_object(&mut masked);
        for field in ["data", "stringData"] {
            let shown = masked.0.get(field).unwrap_or_default();
            let is_hidden = |name: &&String| shown.get(name).unwrap_or(shown) == secret::HIDDEN;
            let entries = source.0.get(field).and_then(Value::as_object);
            names.extend(
                entries
                    .into_iter()
                    .flat_map(Map::keys)
                    .filter(is_hidden)
                    .cloned(),
            );
        }
    }
    names
}

/// Of `sources` from [`in_configuration`], the secret variables that have their real values.
pub(super) fn clear_secret_names(bundle: &Bundle, sources: &[Object]) -> BTreeSet<String> {
    let mut clear = sources.to_vec();
    for source in &mut clear {
        let mut known = bundle.items.iter().chain(&bundle.prerequisites);
        let declared = known.find(|item| item.object.identity() == source.identity());
        let Some(Item { object, .. }) = declared else {
            continue;
        };
        for path in FieldPath::of_scalars(object, |_| true) {
            if path.get(source) != path.get(object)
                && let Some(stand_in) = path.get_mut(source)
            {
                *stand_in = Value::Null;
            }
        }
    }
    secret_names(&clear)
}

/// The fields of `item` with an expression that reads one of `variables`. The whole field is then
/// secret, for `${password^^}` or `${password:0:4}` leave nothing to search for.
pub(super) fn fields_using(item: &Item, variables: &BTreeSet<String>) -> Vec<FieldPath> {
    if variables.is_empty() || !item.substitute {
        return Vec::new();
    }
    let reads_one = |text: &str| {
        text.split("${").skip(1).any(|expression| {
            let ends_a_name = |c: char| !c.is_ascii_alphanumeric() && c != '_';
            let name = expression.trim_start_matches('#').split(ends_a_name).next();
            name.is_some_and(|name| variables.contains(name))
        })
    };
    let mut stamped = item.clone();
    stamped.apply_stamp();
    let mut fields = FieldPath::of_strings(&stamped.object, reads_one);
    let whole = stamped.object.0.into();
    keys_that(&reads_one, &whole, FieldPath::default(), &mut fields);
    fields
}

/// Adds the keys of each map at or below `path` in which one of them is `chosen`.
fn keys_that(
    chosen: &impl Fn(&str) -> bool,
    value: &Value,
    path: FieldPath,
    found: &mut Vec<FieldPath>,
) {
    match value {
        Value::Object(map) if map.keys().any(|key| chosen(key)) => {
            found.push(path.join(Segment::Key(secret::KEYS.into())));
        }
        Value::Object(map) => {
            for (key, child) in map {
                keys_that(chosen, child, path.join(Segment::Key(key.clone())), found);
            }
        }
        Value::Array(list) => {
            for (index, child) in list.iter().enumerate() {
                keys_that(chosen, child, path.join(Segment::Index(index)), found);
            }
        }
        _ => {}
    }
}
