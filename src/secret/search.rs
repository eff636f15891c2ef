//! Finds any of many texts in another, in a time that does not grow with their number.
//!
//! Unlike an automaton, it takes more texts between two searches at no extra cost.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound::{Included, Unbounded};

use super::forms::SHORTEST;

#[derive(Default)]
pub(super) struct Needles {
    /// Each with the number of those that were added before it.
    sorted: BTreeMap<Vec<u8>, usize>,
    starts: HashSet<[u8; SHORTEST]>,
}

pub(super) struct Match {
    pub(super) start: usize,
    pub(super) end: usize,
    /// How many needles were added before this one.
    pub(super) needle: usize,
}

impl Needles {
    pub(super) fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Ignores a needle that is shorter than [`SHORTEST`].
    pub(super) fn add(&mut self, needle: String) {
        if let Some(&start) = needle.as_bytes().first_chunk() {
            self.starts.insert(start);
            let number = self.len();
            self.sorted.entry(needle.into_bytes()).or_insert(number);
        }
    }

    /// Every place of every needle in `text`.
    pub(super) fn find(&self, text: &str) -> Vec<Match> {
        let mut found = Vec::new();
        for (start, window) in text.as_bytes().windows(SHORTEST).enumerate() {
            if !self.starts.contains(window) {
                continue;
            }
            // A needle that `rest` begins with also begins the last one that sorts before `rest`.
            let mut rest = &text.as_bytes()[start..];
            while rest.len() >= SHORTEST
                && let Some((last, &needle)) = self.last_up_to(rest)
            {
                let mut shared = last.iter().zip(rest).take_while(|(a, b)| a == b).count();
                if shared == last.len() {
                    let end = start + shared;
                    found.push(Match { start, end, needle });
                    shared -= 1;
                }
                rest = &rest[..shared];
            }
        }
        found
    }

    fn last_up_to(&self, text: &[u8]) -> Option<(&Vec<u8>, &usize)> {
        let before = (Unbounded, Included(text));
        self.sorted.range::<[u8], _>(before).next_back()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_finds_what_trying_each_needle_at_each_place_finds(
            all in prop::collection::btree_set("a{7}[ab]{1,4}", 1..12),
            text in "(a{3,9}b?){1,8}",
        ) {
            let mut needles = Needles::default();
            let mut expected = BTreeSet::new();
            for (number, needle) in all.iter().enumerate() {
                needles.add(needle.clone());
                let starts = (0..text.len()).filter(|&at| text[at..].starts_with(needle));
                expected.extend(starts.map(|at| (at, at + needle.len(), number)));
            }
            let found = needles.find(&text).into_iter().map(|m| (m.start, m.end, m.needle));
            prop_assert_eq!(found.collect::<BTreeSet<_>>(), expected);
        }
    }
}
