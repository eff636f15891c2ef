//! Takes the values that may be secret out of an error of Nix.
//!
//! Nix colours each thing that it puts into a message of its own, whatever the terminal, and leaves
//! the text of a `throw` plain. So a message that is not listed here loses all that has a colour.

use crate::secret::HIDDEN;

/// How the messages begin that quote only names, files and addresses.
const WITHOUT_VALUES: &[&str] = &[
    "'builtins.",
    "Cannot build '",
    "Failed to fetch git repository",
    "JSON serialization error",
    "NAR hash mismatch",
    "Path '",
    "a '",
    "access to ",
    "attribute '",
    "build of ",
    "builder for '",
    "cannot build '",
    "cannot call '",
    "cannot connect to ",
    "cannot find flake ",
    "cannot look up '",
    "cannot update ",
    "cannot write modified lock file",
    "creating ",
    "duplicate formal function argument",
    "dynamic attribute '",
    "evaluation aborted ",
    "experimental Nix feature",
    "file '",
    "flake '",
    "function '",
    "getting status of ",
    "hash mismatch in ",
    "in pure evaluation mode",
    "opening ",
    "output '",
    "path '",
    "program '",
    "reading ",
    "resolving Git reference '",
    "some substitutes for ",
    "syntax error",
    "the contents of the file '",
    "unable to download '",
    "undefined variable '",
    "writing ",
];

/// How the messages of parsers begin, and the words after which they quote their input.
const PARSERS: &[(&str, &str)] = &[
    ("[json.exception.parse_error", "; last read"),
    ("while parsing TOML", "\n"),
];

const TYPE_ERRORS: &[&str] = &[
    "attempt to call ",
    "cannot coerce ",
    "cannot compare ",
    "cannot convert ",
    "expected ",
    "value is ",
];

const TYPES: &[&str] = &[
    "a Boolean",
    "a float",
    "a function",
    "a list",
    "a path",
    "a set",
    "a string",
    "a string with context",
    "an integer",
    "null",
];

/// Who worded a message, as far as the log tells.
#[derive(Clone, Copy)]
pub(super) enum Author {
    Throw,
    Nix,
    /// The log has no colours to tell by.
    Unknown,
}

pub(super) struct Masked {
    pub(super) text: String,
    /// Whether something was left out that the reader may miss.
    pub(super) is_partial: bool,
}

pub(super) fn mask(coloured: &str, author: Author) -> Masked {
    let plain = without_colour(coloured);
    let plain = plain.trim();
    let whole = |text: &str| Masked {
        text: text.to_owned(),
        is_partial: false,
    };
    let value_starts: &[char] = match author {
        Author::Throw => return whole(&without_definitions(plain)),
        Author::Nix => &['"', '{', '['],
        Author::Unknown => &['"', '{', '[', '\'', ':', '\n'],
    };
    if WITHOUT_VALUES.iter().any(|start| plain.starts_with(start)) {
        return whole(plain);
    }
    if let Some((_, end)) = PARSERS.iter().find(|(start, _)| plain.starts_with(start))
        && let Some((before, _)) = plain.split_once(end)
    {
        return whole(before);
    }

    let mut text = String::new();
    for (part, has_colour) in parts(coloured) {
        let is_harmless = !has_colour || part.is_empty() || is_no_value(part);
        text += if is_harmless { part } else { HIDDEN };
    }
    // A type error ends with the value that was found, and is clear without it.
    if is_type_error(plain) {
        text.truncate(text.find([':', ';']).unwrap_or(text.len()));
    }
    let start = text.find(value_starts);
    if let Some(start) = start {
        text.replace_range(start.., "…");
    }
    Masked {
        is_partial: start.is_some() || text.contains(HIDDEN),
        text: text.trim().to_owned(),
    }
}

fn is_no_value(text: &str) -> bool {
    let is_store_path = text.starts_with("/nix/store/") && !text.contains(char::is_whitespace);
    is_store_path || TYPES.contains(&text)
}

pub(super) fn is_type_error(message: &str) -> bool {
    TYPE_ERRORS.iter().any(|start| message.starts_with(start))
}

/// The module system prints whole definitions under ``- In `file':``. They are long, and may hold
/// a Secret.
fn without_definitions(message: &str) -> String {
    let mut in_value = false;
    let lines = message.lines().filter_map(|line| {
        in_value &= line.starts_with("    ");
        let file = line
            .strip_suffix(':')
            .filter(|_| line.starts_with("- In `"));
        let kept = (!in_value).then_some(file.unwrap_or(line));
        in_value |= file.is_some();
        kept
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The text between the escape sequences, and whether it has a colour.
fn parts(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut parts = text.split("\x1b[");
    let first = parts.next().map(|part| (part, false));
    first.into_iter().chain(parts.map(|part| {
        let (code, text) = (part.split_once(|c: char| c.is_ascii_alphabetic())).unwrap_or_default();
        (text, !matches!(code, "" | "0"))
    }))
}

pub(super) fn has_colour(text: &str) -> bool {
    parts(text).any(|(_, has_colour)| has_colour)
}

pub(super) fn without_colour(text: &str) -> String {
    parts(text).map(|(part, _)| part).collect()
}
