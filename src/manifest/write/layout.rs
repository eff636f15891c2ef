//! kubectl's layout of maps and lists. It is driven by serde, so that a value in memory and JSON
//! text are written by the same code.

use std::fmt::{self, Write};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{pad, text};

/// Parsers look no further than 1024 characters for the colon that ends a key.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// What is being written, for someone who checks it on the way.
#[derive(Clone, Copy)]
pub(super) enum Event<'a> {
    /// A map or a list starts.
    Open,
    Close,
    Key(&'a str),
    Text(&'a str),
    Null,
    Float(f64),
    /// A boolean, or an integer that fits `i64`.
    Exact,
}

pub(super) struct Writer<F> {
    pub(super) out: String,
    pub(super) watch: F,
}

impl<F: FnMut(Event<'_>)> Writer<F> {
    /// Writes a value from the cursor on. Its further lines start at column `indent`.
    pub(super) fn value(&mut self, indent: usize) -> Node<'_, F> {
        Node {
            writer: self,
            indent,
            role: Role::Whole,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Whole,
    Item,
    Key,
    /// It follows a key's colon.
    Entry,
}

pub(super) struct Node<'w, F> {
    writer: &'w mut Writer<F>,
    indent: usize,
    role: Role,
}

/// A key or an item. Only when it is asked for is it known that the collection is not empty.
struct Member<'w, F> {
    node: Node<'w, F>,
    is_first: bool,
    follows_key: bool,
}

impl<'de, F: FnMut(Event<'_>)> DeserializeSeed<'de> for Member<'_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, source: D) -> Result<(), D::Error> {
        let out = &mut self.node.writer.out;
        if self.is_first && self.follows_key {
            out.push('\n');
        }
        if !self.is_first || self.follows_key {
            pad(out, self.node.indent);
        }
        if self.node.role == Role::Item {
            out.push_str("- ");
            self.node.indent += 2;
        }
        source.deserialize_any(self.node)
    }
}

impl<'de, F: FnMut(Event<'_>)> DeserializeSeed<'de> for Node<'_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self)
    }
}

impl<F: FnMut(Event<'_>)> Node<'_, F> {
    fn child(&mut self, role: Role, indent: usize) -> Node<'_, F> {
        Node {
            writer: self.writer,
            indent,
            role,
        }
    }

    fn member(&mut self, role: Role, indent: usize, is_first: bool) -> Member<'_, F> {
        Member {
            follows_key: self.role == Role::Entry,
            is_first,
            node: self.child(role, indent),
        }
    }

    /// Reports `event`, and gives the place for a value that starts on this line.
    fn begin(&mut self, event: Event<'_>) -> &mut String {
        (self.writer.watch)(event);
        if self.role == Role::Entry {
            self.writer.out.push(' ');
        }
        &mut self.writer.out
    }

    fn line<E>(mut self, event: Event<'_>, content: impl fmt::Display) -> Result<(), E> {
        let _ = writeln!(self.begin(event), "{content}");
        Ok(())
    }

    fn close<E>(self, if_empty: Option<&str>) -> Result<(), E> {
        if let Some(brackets) = if_empty {
            return self.line(Event::Close, brackets);
        }
        (self.writer.watch)(Event::Close);
        Ok(())
    }

    fn key(&mut self, key: &str) {
        let indent = self.indent;
        let out = self.begin(Event::Key(key));
        let start = out.len();
        text::inline(out, key);
        if out.len() - start > LONGEST_SIMPLE_KEY {
            out.insert_str(start, "? ");
            out.push('\n');
            pad(out, indent);
        }
        out.push(':');
    }
}

impl<'de, F: FnMut(Event<'_>)> Visitor<'de> for Node<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.line(Event::Null, "null")
    }

    fn visit_bool<E: Error>(self, boolean: bool) -> Result<(), E> {
        self.line(Event::Exact, boolean)
    }

    fn visit_i64<E: Error>(self, integer: i64) -> Result<(), E> {
        self.line(Event::Exact, integer)
    }

    fn visit_u64<E: Error>(self, integer: u64) -> Result<(), E> {
        let event = i64::try_from(integer).map_or(Event::Float(integer as f64), |_| Event::Exact);
        self.line(event, integer)
    }

    fn visit_f64<E: Error>(self, float: f64) -> Result<(), E> {
        let printed = format!("{float:?}");
        let Some((digits, exponent)) = printed.split_once('e') else {
            return self.line(Event::Float(float), printed);
        };
        // PyYAML knows a float by its point and by the sign of its exponent.
        let point = if digits.contains('.') { "" } else { ".0" };
        let sign = if exponent.starts_with('-') { "" } else { "+" };
        self.line(
            Event::Float(float),
            format_args!("{digits}{point}e{sign}{exponent}"),
        )
    }

    fn visit_str<E: Error>(mut self, string: &str) -> Result<(), E> {
        match self.role {
            Role::Key => self.key(string),
            role => {
                let indent = self.indent;
                let out = self.begin(Event::Text(string));
                // Parsers disagree on how a block scalar is indented at the top.
                if role != Role::Whole && text::suits_block(string) {
                    text::block(out, string, indent);
                } else {
                    text::inline(out, string);
                    out.push('\n');
                }
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        (self.writer.watch)(Event::Open);
        // The dashes stand under their key.
        let indent = self.indent - if self.role == Role::Entry { 2 } else { 0 };
        let mut is_first = true;
        while items
            .next_element_seed(self.member(Role::Item, indent, is_first))?
            .is_some()
        {
            is_first = false;
        }
        self.close(is_first.then_some("[]"))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        (self.writer.watch)(Event::Open);
        let indent = self.indent;
        let mut is_first = true;
        while entries
            .next_key_seed(self.member(Role::Key, indent, is_first))?
            .is_some()
        {
            entries.next_value_seed(self.child(Role::Entry, indent + 2))?;
            is_first = false;
        }
        self.close(is_first.then_some("{}"))
    }
}
