//! JSON where serde_json's defaults are not enough: deep input, and output for a YAML parser.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{MAX_DEPTH, Object};

/// The levels that a bundle or a server's reply may put around an object.
const ENVELOPE: usize = 16;

/// Like `serde_json::from_slice`, for JSON that holds objects nested as deep as [`MAX_DEPTH`].
pub fn from_json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    ensure!(
        depth(bytes) <= MAX_DEPTH + ENVELOPE,
        "values are nested more than {MAX_DEPTH} deep"
    );
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    deserializer.disable_recursion_limit();
    let value = T::deserialize(&mut deserializer)?;
    deserializer.end()?;
    Ok(value)
}

/// Each bracket and comma outside strings, with its offset and how many brackets are open after it.
fn structure(json: &[u8]) -> impl Iterator<Item = (u8, usize, usize)> {
    let (mut open, mut at) = (0_usize, 0);
    std::iter::from_fn(move || {
        loop {
            let byte = *json.get(at)?;
            at += 1;
            match byte {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                b',' => {}
                b'"' => {
                    at = end_of_string(json, at);
                    continue;
                }
                _ => continue,
            }
            return Some((byte, at - 1, open));
        }
    })
}

fn depth(json: &[u8]) -> usize {
    structure(json)
        .map(|(_, _, open)| open)
        .max()
        .unwrap_or_default()
}

/// The text between the commas of an array. The whole is valid JSON if each of them is.
pub(super) fn items_of_array(json: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    let line = json.strip_suffix(b"\n").unwrap_or(json);
    let inside = line.strip_prefix(b"[")?.strip_suffix(b"]")?;
    let commas = structure(inside).filter(|&(byte, _, open)| byte == b',' && open == 0);
    let mut start = 0;
    let ends = commas.map(|(_, at, _)| at).chain([inside.len()]);
    Some(ends.map(move |end| &inside[std::mem::replace(&mut start, end + 1)..end]))
}

fn end_of_string(json: &[u8], start: usize) -> usize {
    let text = &json[start..];
    let backslashes_before = |quote: usize| {
        text[..quote]
            .iter()
            .rev()
            .take_while(|byte| **byte == b'\\')
            .count()
    };
    memchr::memchr_iter(b'"', text)
        .find(|&quote| backslashes_before(quote).is_multiple_of(2))
        .map_or(json.len(), |quote| start + quote + 1)
}

/// The body of a server-side apply. The server gives it to a YAML parser, which refuses or alters
/// some characters that JSON allows unescaped.
pub fn to_request_json(object: &Object) -> Vec<u8> {
    let json = serde_json::to_string(object).expect("a map with text keys is always valid JSON");
    let mut body = String::with_capacity(json.len());
    for character in json.chars() {
        if super::write::is_printable(character) {
            body.push(character);
        } else {
            body.push_str(&format!("\\u{:04x}", u32::from(character)));
        }
    }
    body.into_bytes()
}
