//! Which parts of a text a chart generates, as two renders of it show.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use similar::DiffOp;

use crate::sequence_diff;

/// Less text than this between two generated parts may be the same in both renders by chance.
const SHORTEST_FIXED: usize = 4;
/// The same for the start of a word.
const SHORTEST_FIXED_START: usize = 5;

/// A text in pieces: fixed, generated, fixed and so on, with a fixed one at each end.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Shape(Vec<String>);

/// Whether a generated part is too long to be somewhere else by chance.
pub(crate) fn is_distinctive(part: &str) -> bool {
    part.len() >= 8
}

/// The text that `encoded` stands for in base64, if it is text.
pub(crate) fn decoded(encoded: &str) -> Option<String> {
    let text = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
    (!text.contains(|c: char| c.is_control() && !c.is_whitespace())).then_some(text)
}

impl Shape {
    /// The shape of `first`, where `second` is another render of it.
    pub(super) fn between(first: &str, second: &str) -> Self {
        let mut shape = Self(vec![String::new()]);
        let (ours, theirs) = (around_pem(first), around_pem(second));
        if ours.len() != theirs.len() || is_one_value(first) && is_one_value(second) {
            shape.push_generated(first);
            return shape;
        }
        for (index, (ours, theirs)) in ours.into_iter().zip(theirs).enumerate() {
            match index % 2 {
                _ if ours == theirs => shape.push_fixed(ours),
                0 => shape.push_compared(ours, theirs),
                _ => shape.push_generated(ours),
            }
        }
        shape
    }

    /// `text`, in which each of `parts` is generated wherever it stands.
    pub(crate) fn around(mut text: &str, parts: &[&str]) -> Self {
        let mut shape = Self(vec![String::new()]);
        let next = |text: &str| {
            let places = parts.iter().filter_map(|p| Some((text.find(p)?, p.len())));
            places.min_by_key(|&(at, length)| (at, usize::MAX - length))
        };
        while let Some((at, length)) = next(text).filter(|&(_, length)| length > 0) {
            shape.push_fixed(&text[..at]);
            shape.push_generated(&text[at..at + length]);
            text = &text[at + length..];
        }
        shape.push_fixed(text);
        shape
    }

    fn push_fixed(&mut self, text: &str) {
        if let Some(last) = self.0.last_mut() {
            last.push_str(text);
        }
    }

    fn push_generated(&mut self, text: &str) {
        self.0.extend([text.to_owned(), String::new()]);
    }

    fn push_compared(&mut self, ours: &str, theirs: &str) {
        let (ours, theirs) = (words(ours), words(theirs));
        // Past the deadline the diff is coarser, and more of the text counts as generated.
        let deadline = Some(Instant::now() + Duration::from_secs(10));
        let steps = sequence_diff::steps(&ours, &theirs, deadline);
        let mut differing = [String::new(), String::new()];
        for (index, step) in steps.iter().enumerate() {
            let text = ours[step.old_range()].concat();
            let is_at_an_end = index == 0 || index + 1 == steps.len();
            let is_fixed = match is_at_an_end {
                true => text.trim_matches('=').len() >= 2 || text == "\n",
                false => text.len() >= SHORTEST_FIXED,
            };
            if matches!(step, DiffOp::Equal { .. }) && is_fixed {
                self.push_differing(std::mem::take(&mut differing));
                self.push_fixed(&text);
            } else {
                differing[0] += &text;
                differing[1] += &theirs[step.new_range()].concat();
            }
        }
        self.push_differing(differing);
    }

    fn push_differing(&mut self, [ours, theirs]: [String; 2]) {
        let same = ours.chars().zip(theirs.chars()).take_while(|(a, b)| a == b);
        let start: usize = same.map(|(c, _)| c.len_utf8()).sum();
        // Two readings of a clock start alike, too.
        let is_fixed = start >= SHORTEST_FIXED_START && ours[..start].contains(char::is_alphabetic);
        let (fixed, generated) = ours.split_at(if is_fixed { start } else { 0 });
        self.push_fixed(fixed);
        if !generated.is_empty() {
            self.push_generated(generated);
        }
    }

    pub(crate) fn text(&self) -> String {
        self.0.concat()
    }

    /// The generated pieces.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().skip(1).step_by(2).map(String::as_str)
    }

    /// Whether nothing in it is fixed.
    #[cfg(feature = "cli")]
    pub(crate) fn is_all_generated(&self) -> bool {
        self.0.iter().step_by(2).all(|text| text.trim().is_empty())
    }

    /// The text, with what `replace` gives for each generated part.
    #[cfg(feature = "cli")]
    pub(crate) fn with_parts(&self, mut replace: impl FnMut(&str) -> String) -> String {
        let piece = |(index, text): (usize, &String)| match index % 2 {
            0 => text.clone(),
            _ => replace(text),
        };
        self.0.iter().enumerate().map(piece).collect()
    }

    /// The generated parts of `text`, if it could be another render of the same template.
    pub(crate) fn parts_of<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let (start, pairs) = self.0.split_first()?;
        let mut rest = text.strip_prefix(start)?;
        let mut parts = Vec::new();
        for pair in pairs.chunks(2) {
            let [ours, next] = pair else { return None };
            let is_last = parts.len() + 1 == pairs.len() / 2;
            let same_build = match around_pem(rest)[..] {
                ["", block, ..] if ours.starts_with(PEM_BEGIN) => block.len(),
                _ => (words(rest).iter().take(words(ours).len()).map(|w| w.len())).sum(),
            };
            let (part, after) = [ours.len(), same_build].into_iter().find_map(|length| {
                let (part, after) = rest.split_at_checked(length)?;
                let after = after.strip_prefix(next)?;
                (!is_last || after.is_empty()).then_some((part, after))
            })?;
            parts.push(part);
            rest = after;
        }
        rest.is_empty().then_some(parts)
    }
}

/// It would show the generated parts.
impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Shape")
    }
}

/// Whether two texts have the same words, as where a template ranges over `keys`.
pub(super) fn is_reordered(first: &str, second: &str) -> bool {
    let [mut first, mut second] = [first, second].map(words);
    first.sort_unstable();
    second.sort_unstable();
    first == second
}

/// Bytes in base64, or a time: their stretches that agree mean nothing.
fn is_one_value(text: &str) -> bool {
    let is_a_time = match text.as_bytes() {
        [
            b'2',
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b' ' | b'T',
            rest @ ..,
        ] => rest.len() < 50,
        _ => false,
    };
    is_a_time || text.contains(['+', '/']) && STANDARD.decode(text).is_ok()
}

const PEM_BEGIN: &str = "-----BEGIN ";

/// `text` in pieces, of which every second is a PEM block.
fn around_pem(mut text: &str) -> Vec<&str> {
    let block = |text: &str| {
        let start = text.find(PEM_BEGIN)?;
        let label = start + text[start..].find("-----END ")? + "-----".len();
        Some((start, label + text[label..].find("-----")? + "-----".len()))
    };
    let mut pieces = Vec::new();
    while let Some((start, end)) = block(text) {
        pieces.extend([&text[..start], &text[start..end]]);
        text = &text[end..];
    }
    pieces.push(text);
    pieces
}

/// Each run of letters and digits, and each other character.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = text.find(|c: char| !c.is_alphanumeric());
        let (word, rest) = text.split_at(end.unwrap_or(text.len()).max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pem(body: &str) -> String {
        format!("-----BEGIN KEY-----\nsame\n{body}\n-----END KEY-----")
    }

    #[test]
    fn two_renders_show_the_generated_parts() {
        let (one, two) = (pem("one"), pem("two"));
        let (first, second) = (format!("key: {one}\n"), format!("key: {two}\n"));
        let cases: [(&str, &str, &[&str]); 9] = [
            ("Xk2p9Qw1", "Xm4r7Zt0", &["Xk2p9Qw1"]),
            ("a=1\npw=Xk2p\nb=2", "a=1\npw=m4r7\nb=2", &["Xk2p"]),
            (
                "user:Xk2p@host?k=Qw19",
                "user:m4r7@host?k=Zt08",
                &["Xk2p", "Qw19"],
            ),
            ("ab12-4f00-cd34", "ef56-4a11-9078", &["ab12-4f00-cd34"]),
            ("Xk2p9Q==", "m4r7Zt==", &["Xk2p9Q=="]),
            ("helloXk2p", "hellom4r7", &["Xk2p"]),
            ("1798218001", "1798218002", &["1798218001"]),
            (
                "2026-01-02 03:04:05.1 UTC",
                "2026-01-02 03:04:05.2 UTC",
                &["2026-01-02 03:04:05.1 UTC"],
            ),
            (&first, &second, &[&one]),
        ];
        for (first, second, parts) in cases {
            let shape = Shape::between(first, second);
            assert_eq!(Vec::from_iter(shape.parts()), parts);
            assert_eq!(shape.text(), first);
            assert!(shape.parts_of(second).is_some(), "{second}");
        }
    }

    #[test]
    fn only_another_render_of_the_same_template_fits() {
        let shape = Shape::between("pw=Xk2p\nend", "pw=m4r7\nend");
        for (text, parts) in [
            ("pw=$-{}\nend", Some(vec!["$-{}"])),
            ("pw=muchlonger\nend", Some(vec!["muchlonger"])),
            ("pw=Zt08 debug\nend", None),
            ("pw=Zt08\nmore\nend", None),
            ("pw=Zt08\nend\nmore", None),
            ("pass=Zt08\nend", None),
        ] {
            assert_eq!(shape.parts_of(text), parts, "{text}");
        }
    }
}
