//! Finds Nix store paths in objects: the real ones, and the placeholders of `packageRef`.

use std::ops::Range;

use jsonptr::Token;

use crate::bundle::Item;
use crate::manifest::{FieldPath, Segment};

const STORE: &str = "/nix/store/";
const HASH_LENGTH: usize = 32;

/// How every placeholder starts. No real path can, since `A` is not a digit of Nix's base 32.
pub(crate) const PLACEHOLDER: &str = "/nix/store/AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA-";

/// Where `text` holds a store root, real or not: `/nix/store/HASH-NAME` without what follows.
pub(crate) fn roots(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Most strings are too short to hold one, and starting a search costs more than this test.
    let text = if text.len() > PLACEHOLDER.len() {
        text
    } else {
        ""
    };
    let starts = text.match_indices('/').map(|(start, _)| start);
    starts.filter_map(move |start| Some(start..start + root_length(&text[start..])?))
}

fn root_length(text: &str) -> Option<usize> {
    let (hash, rest) = text.strip_prefix(STORE)?.split_at_checked(HASH_LENGTH)?;
    let name = rest.strip_prefix('-')?.bytes();
    let name = name.take_while(|b| b.is_ascii_alphanumeric() || b"._+?=-".contains(b));
    let length = name.count();
    let hashed = text.starts_with(PLACEHOLDER) || nix_base32::from_nix_base32(hash).is_some();
    (hashed && length > 0).then_some(PLACEHOLDER.len() + length)
}

/// The warning of a preview whose objects still hold real store paths. It names no value.
pub fn store_path_warning(items: &[Item]) -> Option<String> {
    let real = |text: &str| roots(text).any(|root| !text[root].starts_with(PLACEHOLDER));
    let mut places = Vec::new();
    for item in items {
        let object = &item.object;
        let namespace = object.namespace().unwrap_or("_cluster");
        for pointer in fields_that(item, &real) {
            places.push(format!(
                "{}/{namespace}/{}{pointer}",
                object.kind(),
                object.name()
            ));
        }
    }
    places.sort();
    places.dedup();
    (!places.is_empty()).then(|| {
        format!(
            "these fields still hold real store paths\n  {}\n  \
             Wrap each package in `ekn.lib.packageRef`, and previews will not evaluate it.",
            places.join("\n  ")
        )
    })
}

/// The JSON pointer of each string that `matches`, in the object and in what its unit adds.
pub(crate) fn fields_that(item: &Item, matches: &impl Fn(&str) -> bool) -> Vec<String> {
    let mut found = FieldPath::of_strings(&item.object, matches);
    let stamp = &item.stamp;
    for (field, map) in [
        ("labels", &stamp.labels),
        ("annotations", &stamp.annotations),
    ] {
        for (key, _) in map.iter().filter(|(_, value)| matches(value)) {
            found.push(FieldPath::of_keys(&["metadata", field, key]));
        }
    }
    found.iter().map(pointer).collect()
}

fn pointer(path: &FieldPath) -> String {
    let step = |step: &Segment| match step {
        Segment::Key(key) => format!("/{}", Token::new(key).encoded()),
        Segment::Index(index) => format!("/{index}"),
    };
    path.0.iter().map(step).collect()
}
