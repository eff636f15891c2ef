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

fn depth(json: &[u8]) -> usize {
    let (mut open, mut deepest, mut at) = (0_usize, 0, 0);
    while let Some(byte) = json.get(at) {
        at += 1;
        match byte {
            b'[' | b'{' => {
                open += 1;
                deepest = deepest.max(open);
            }
            b']' | b'}' => open = open.saturating_sub(1),
            b'"' => at = end_of_string(json, at),
            _ => {}
        }
    }
    deepest
}

fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(offset) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        at += offset + 1;
        if json[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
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
