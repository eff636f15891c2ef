//! Helm holds the numbers of a values file as floats, so a template prints 10000000 as `1e+07`.

use memchr::memmem;
use serde_json::Value;

use crate::manifest::{Document, FieldPath, Segment, exponent_form};

/// A warning for each integer of `values` that came out wrong. Unquoted, the exponent form is read
/// as the same integer again, and so does harm only where the float has lost digits.
pub(super) fn warnings(values: &[Value], output: &[u8], documents: &[Document]) -> Vec<String> {
    let mut integers = Vec::new();
    for value in values {
        collect_integers(value, &mut FieldPath::default(), &mut integers);
    }
    let warning = |(path, integer): (FieldPath, i64)| {
        let form = exponent_form(integer as f64)?;
        memmem::find(output, form.as_bytes())?;
        let place = match first_string_with(&form, documents) {
            Some(place) => format!(" in {place}"),
            None if (integer as f64).to_string() != integer.to_string() => String::new(),
            None => return None,
        };
        Some(format!(
            "the value {path} was printed as {form}{place}\n  Give it as a string: \"{integer}\"."
        ))
    };
    integers.into_iter().filter_map(warning).collect()
}

fn collect_integers(value: &Value, path: &mut FieldPath, found: &mut Vec<(FieldPath, i64)>) {
    found.extend(value.as_i64().map(|integer| (path.clone(), integer)));
    let entries = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (Segment::Key(key.clone()), value));
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, item)| (Segment::Index(index), item));
    for (segment, child) in entries.chain(items) {
        path.0.push(segment);
        collect_integers(child, path, found);
        path.0.pop();
    }
}

fn first_string_with(form: &str, documents: &[Document]) -> Option<String> {
    // `1e+07` is also the end of `2.1e+07`.
    let holds = |text: &str, _| {
        let mut starts = text.match_indices(form).map(|(start, _)| start);
        starts.find(|&start| !text[..start].ends_with(|c: char| c.is_ascii_digit() || c == '.'))
    };
    documents.iter().find_map(|Document { object, .. }| {
        let (path, _) = FieldPath::find(&object.0, &holds)?;
        Some(format!("{}, at {path}", object.identity()))
    })
}
