//! The private parsers of this folder, for [`crate::fuzz`].

use std::ops::Range;

use super::search::Needles;

/// Every place of every needle in `text`, after the needles were added batch by batch.
pub fn find_needles(batches: &[Vec<&str>], text: &str) -> Vec<Range<usize>> {
    let mut needles = Needles::default();
    for batch in batches {
        needles.extend(batch.iter().map(|needle| needle.to_string()));
    }
    let found = needles.find(text).into_iter();
    found.map(|each| each.start..each.end).collect()
}
