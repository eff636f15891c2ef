//! From a JSON array of objects to a YAML stream, without building the values in between.
//!
//! It gives up wherever the reader would change, report or refuse anything, so the reader's rules
//! stay the only rules.

use serde::de::DeserializeSeed;

use super::layout::{Event, Writer};
use crate::manifest::{json, parallel};

/// The parts of what `to_stream` would give for the objects of `bytes`, if those are all ordinary.
pub fn json_to_stream(bytes: &[u8]) -> Option<Vec<String>> {
    let items = json::items_of_array(bytes)?;
    parallel::map(items, document).into_iter().collect()
}

fn document(json: &[u8]) -> Option<String> {
    let mut check = Check::default();
    let mut out = String::with_capacity(json.len() * 2);
    out.push_str("---\n");
    let mut writer = Writer {
        out,
        watch: |event: Event<'_>| check.see(event),
    };
    // What is too deep for serde_json's own limit is left to the reader too.
    let mut source = serde_json::Deserializer::from_str(std::str::from_utf8(json).ok()?);
    writer.value(0).deserialize(&mut source).ok()?;
    source.end().ok()?;
    let out = writer.out;
    (check.type_fields == 2 && !check.unusual).then_some(out)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Field {
    Type,
    Namespace,
    #[default]
    Other,
}

#[derive(Default)]
struct Check {
    unusual: bool,
    /// How many of `kind` and `apiVersion` were text.
    type_fields: usize,
    /// Whose value comes next.
    field: Field,
    /// Hashes of the keys of all open maps, and where each open collection's start.
    keys: Vec<u64>,
    starts: Vec<usize>,
}

impl Check {
    fn see(&mut self, event: Event<'_>) {
        match (std::mem::take(&mut self.field), event) {
            (_, Event::Key(key)) => {
                // Two keys with one hash only cost the shortcut, so the cheapest hash will do.
                let mix = |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(u64::from(byte));
                self.keys.push(key.bytes().fold(1, mix));
                self.field = match (self.starts.len(), key) {
                    (1, "kind" | "apiVersion") => Field::Type,
                    (2, "namespace") => Field::Namespace,
                    _ => Field::Other,
                };
            }
            (_, Event::Open) => self.starts.push(self.keys.len()),
            (_, Event::Close) => {
                let start = self.starts.pop().unwrap_or_default();
                let keys = &mut self.keys[start..];
                keys.sort_unstable();
                self.unusual |= keys.windows(2).any(|pair| pair[0] == pair[1]);
                self.keys.truncate(start);
            }
            (Field::Type, Event::Text(text)) if !text.is_empty() && !text.ends_with("List") => {
                self.type_fields += 1
            }
            (Field::Namespace, Event::Text("") | Event::Null) => self.unusual = true,
            (_, Event::Float(float)) => self.unusual |= float.fract() == 0.0,
            _ => {}
        }
    }
}
