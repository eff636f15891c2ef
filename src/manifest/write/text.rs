//! The most readable way to write a string that no reader takes for anything else.

use std::fmt::Write;

use super::pad;
use crate::manifest::scalar::starts_like_date;

/// Whether every YAML parser takes the character as itself, on one line.
pub(in crate::manifest) fn is_printable(character: char) -> bool {
    !matches!(
        character,
        ..' ' | '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
    )
}

fn all_printable(text: &str, also: impl Fn(char) -> bool) -> bool {
    // With no early exit, the usual case compiles to vector instructions.
    let is_usual = |byte: u8| (b' '..=b'~').contains(&byte) | also(char::from(byte));
    text.bytes().fold(true, |all, byte| all & is_usual(byte))
        || text
            .chars()
            .all(|character| is_printable(character) || also(character))
}

/// Writes `text` on one line: bare if that is safe, else in the quotes that need fewer escapes.
pub(super) fn inline(out: &mut String, text: &str) {
    if is_word(text) {
        return out.push_str(text);
    }
    let printable = all_printable(text, |_| false);
    if printable && can_be_plain(text) {
        out.push_str(text);
    } else if printable && text.contains(['"', '\\']) {
        out.push('\'');
        out.push_str(&text.replace('\'', "''"));
        out.push('\'');
    } else {
        double_quoted(out, text);
    }
}

/// Nearly every key, and many values, need no closer look.
fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic()) && !text.is_empty() && !is_keyword(text)
}

fn double_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if is_printable(character) => out.push(character),
            _ => drop(write!(out, "\\u{:04X}", u32::from(character))),
        }
    }
    out.push('"');
}

fn can_be_plain(text: &str) -> bool {
    let bytes = text.as_bytes();
    let starts_well = match bytes {
        [] | [b'-', b' ', ..] | [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => false,
        [b'0'..=b'9' | b'+' | b'-' | b'.' | b'_', ..] => !resembles_number(text),
        [b'a'..=b'z' | b'A'..=b'Z', ..] => !is_keyword(text),
        [first, ..] => !br##" ?:,[]{}#&*!|>'"%@`~=<"##.contains(first),
    };
    // In quotes, a `${variable}` stays a string when it is substituted later.
    let ends_scalar = |(a, b): (&u8, &u8)| {
        ((*a == b':') & (*b == b' '))
            | ((*a == b' ') & (*b == b'#'))
            | ((*a == b'$') & (*b == b'{'))
    };
    starts_well
        && !text.ends_with([' ', ':'])
        && !bytes
            .iter()
            .zip(&bytes[1..])
            .fold(false, |found, pair| found | ends_scalar(pair))
}

fn is_keyword(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.len() <= 5
        && KEYWORDS
            .iter()
            .any(|keyword| text.eq_ignore_ascii_case(keyword))
}

/// Wider than any one reader's numbers and dates. `100m`, `1.2.3` and `--port=80` fall outside.
fn resembles_number(text: &str) -> bool {
    let bare = text.replace('_', "").to_ascii_lowercase();
    let unsigned = bare.trim_start_matches(['+', '-']);
    let only = |allowed: &[u8]| {
        unsigned
            .bytes()
            .all(|byte| byte.is_ascii_digit() || allowed.contains(&byte))
    };
    let is_version = only(b".") && unsigned.matches('.').count() > 1;
    let has_radix = matches!(unsigned.as_bytes(), [b'0', b'x' | b'o' | b'b', ..]);
    has_radix
        || matches!(unsigned, ".inf" | ".nan")
        || starts_like_date(text)
        || (only(b".:e+-") && !is_version)
}

pub(super) fn suits_block(text: &str) -> bool {
    memchr::memchr(b'\n', text.as_bytes()).is_some()
        && !text.trim_ascii().is_empty()
        // kustomize would write such a block anew in a form that it cannot read.
        && !text.starts_with('\t')
        && all_printable(text, |character| (character == '\n') | (character == '\t'))
}

/// Writes a literal block whose lines start at `indent`, two columns right of its parent.
pub(super) fn block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    // Otherwise the first line's own white space would be taken for indentation.
    if text.starts_with([' ', '\n']) {
        out.push('2');
    }
    let body = text.strip_suffix('\n');
    out.push_str(match body {
        None => "-\n",
        Some(body) if body.ends_with('\n') => "+\n",
        Some(_) => "\n",
    });
    let body = body.unwrap_or(text);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', body.as_bytes()).chain([body.len()]) {
        let line = &body[std::mem::replace(&mut start, end + 1)..end];
        if !line.is_empty() {
            pad(out, indent);
            out.push_str(line);
        }
        out.push('\n');
    }
}
