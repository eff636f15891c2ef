//! The default way: inside the strings of a parsed object, so that no value can change its shape.

use serde_json::Value;

use super::language::{self, Fault, MARK, Rules};
use super::report::Finding;
use super::typed::Strings;
use super::walk::{self, Field};
use crate::manifest::{self, FieldPath, Object, Segment};

/// How `ekn.envSeed` begins a reference.
const SEED: &str = "$ekn:env:";

/// Substitutes in `object`, which is of no use afterwards if anything is found.
pub(super) fn substitute(object: &mut Object, rules: &Rules) -> Vec<Finding> {
    let named = identifying_fields(object);
    let strings = Strings::of(object);
    let mut findings = Vec::new();
    let refused = walk::edit(object, &mut |field| match value_of(field, strings, rules) {
        Ok(value) if is_seed(value.as_str()) && !is_seed(Some(field.text)) => {
            findings.push(Finding::new(
                field.path,
                "a variable's value cannot be an `ekn.envSeed` reference",
            ));
            None
        }
        Ok(value) => Some(value),
        Err(faults) => {
            findings.extend(Finding::of_faults(field.path, field.text, faults));
            None
        }
    });
    findings.extend(
        refused
            .into_iter()
            .map(|(path, why)| Finding::new(&path, why)),
    );
    findings.extend(emptied(object, &named));
    findings
}

/// What one string or key becomes.
pub(super) fn value_of(
    field: &Field<'_>,
    strings: Strings,
    rules: &Rules,
) -> Result<Value, Vec<Fault>> {
    let reference = field.text.strip_prefix(MARK);
    let text = rules.expand(reference.unwrap_or(field.text))?;
    if reference.is_none() || strings.include(field) {
        return Ok(text.into());
    }
    // `.inf` and the like are numbers that JSON cannot hold.
    Ok(manifest::resolve_plain(&text).unwrap_or(Value::String(text)))
}

fn is_seed(text: Option<&str>) -> bool {
    text.is_some_and(|text| text.starts_with(SEED))
}

/// Whether substitution has anything to do in `object`.
pub(super) fn is_affected(object: &Object, prefix: Option<&str>) -> bool {
    walk::any(object, &|text| language::is_affected(text, prefix))
}

/// Those of the fields that say which object this is that hold some text.
pub(super) fn identifying_fields(object: &Object) -> Vec<&'static str> {
    let fields = [
        ("apiVersion", object.api_version()),
        ("kind", object.kind()),
        ("metadata.namespace", object.namespace().unwrap_or_default()),
        ("metadata.name", object.name()),
    ];
    let present = fields.into_iter().filter(|(_, text)| !text.is_empty());
    present.map(|(field, _)| field).collect()
}

/// Without its namespace, say, an object would silently be another one.
pub(super) fn emptied(object: &Object, before: &[&'static str]) -> Vec<Finding> {
    let after = identifying_fields(object);
    let lost = before.iter().filter(|field| !after.contains(field));
    lost.map(|field| {
        let path = field.split('.').map(|key| Segment::Key(key.to_owned()));
        Finding::new(
            &FieldPath(path.collect()),
            "this must give a string that is not empty",
        )
    })
    .collect()
}
