//! Hides an object's secret values and keys in what is said about it, however short they are.

use std::collections::BTreeSet;
use std::ops::Range;

use super::fields::{Fields, HIDDEN};
use super::forms::{is_distinctive, spellings};
use super::values::secret_values;
use crate::manifest::Object;
#[cfg(feature = "cli")]
use crate::problem::Fault;

/// What a server said about `object`, without any of the object's secret values and keys.
pub(crate) fn hide_in_message(object: &Object, message: &str) -> String {
    let (message, found) = find(object, message);
    hide(message, found)
}

/// The same for an error. A value with `: ` in it may lie partly in the field and partly beyond.
#[cfg(feature = "cli")]
pub(crate) fn hide_in_fault(object: &Object, fault: &mut Fault) {
    let Some(field) = &fault.field else {
        fault.message = hide_in_message(object, &fault.message);
        return;
    };
    let (end, start) = (field.len(), field.len() + ": ".len());
    let whole = format!("{field}: {}", fault.message);
    let (whole, found) = find(object, &whole);
    let part = |from: usize, to: usize| {
        let within = found.iter().filter(|at| at.start < to && at.end > from);
        let within = within.map(|at| at.start.max(from) - from..at.end.min(to) - from);
        let text = whole.get(from..to).unwrap_or_default();
        hide(text, within.collect())
    };
    fault.field = Some(part(0, end.min(whole.len())));
    fault.message = part(start, whole.len());
}

/// `paths`, which names fields of these `versions` of an object, without any secret key.
#[cfg(feature = "cli")]
pub(crate) fn hide_keys(versions: &[&Object], paths: &str) -> String {
    hide(paths, secret_keys(versions, paths))
}

/// The part of `message` that may be shown, and the secrets in it.
fn find<'a>(object: &Object, mut message: &'a str) -> (&'a str, Vec<Range<usize>>) {
    let values = secret_values(object);
    let mut found = Vec::new();
    // A Pod whose secret field was just removed has none left to tell by.
    if !values.is_empty() || object.kind() == "Pod" {
        let forms = values.iter().flat_map(|value| spellings(value)).collect();
        found = places(message, &forms, |at| !is_in_a_path(message, at));

        // A refused change can come with a diff, which has the live values too. A value that looks
        // like one was found before the cut.
        let diff = ["\n@@ ", "\n  core.", "\n\u{a0}\u{a0}core."];
        let end = diff.iter().filter_map(|start| message.find(start)).min();
        message = &message[..end.unwrap_or(message.len())];
        found.retain_mut(|at| {
            at.end = at.end.min(message.len());
            at.start < at.end
        });

        // Go's JSON parser quotes the character at which it gave up.
        for (at, lead) in message.match_indices("invalid character '") {
            let start = at + lead.len();
            found.extend(message[start..].find("' ").map(|end| start..start + end));
        }
    }
    found.extend(secret_keys(&[object], message));
    (message, found)
}

fn secret_keys(versions: &[&Object], text: &str) -> Vec<Range<usize>> {
    let fields = Fields::of(versions.iter().copied());
    let keys = versions.iter().flat_map(|object| fields.keys(object));
    let mut forms = BTreeSet::new();
    for key in keys {
        forms.extend(spellings(key.as_bytes()));
        // As a `FieldPath` quotes it.
        forms.insert(format!("{key:?}"));
        // A path has a key as it is, and the server's list of errors is read by the line.
        let lines = key.lines().map(str::trim).filter(|line| !line.is_empty());
        forms.extend(lines.map(str::to_owned));
    }
    places(text, &forms, |_| true)
}

/// Where `text` has one of `forms`. One that could be there by chance must be a word of its own,
/// in a place that `counts`.
fn places(
    text: &str,
    forms: &BTreeSet<String>,
    counts: impl Fn(&Range<usize>) -> bool,
) -> Vec<Range<usize>> {
    let is_a_word = |at: &Range<usize>| {
        !text[..at.start].ends_with(in_a_word) && !text[at.end..].starts_with(in_a_word)
    };
    let mut found = Vec::new();
    for form in forms {
        let ranges = (text.match_indices(form.as_str())).map(|(at, _)| at..at + form.len());
        found.extend(ranges.filter(|at| is_distinctive(form) || is_a_word(at) && counts(at)));
    }
    found
}

fn in_a_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `range` is a key or an index in a field's path.
fn is_in_a_path(text: &str, range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let follows_a_list = (before.strip_suffix('[')).is_some_and(|list| list.ends_with(in_a_word));
    before.ends_with('.') || (follows_a_list && after.starts_with(']'))
}

/// Replaces `ranges` of `text`. Those that overlap become one, so that no end of either is left.
pub(crate) fn hide(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut hidden = String::with_capacity(text.len());
    let mut done = 0;
    for range in ranges {
        if range.start >= done {
            hidden.extend([&text[done..range.start], HIDDEN]);
        }
        done = done.max(range.end);
    }
    hidden + &text[done..]
}
