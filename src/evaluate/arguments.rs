//! `--arg` and `--argstr`, as one Nix attribute set.

use std::collections::HashSet;

use anyhow::{Result, ensure};

/// The names that mean something by themselves.
const CONSTANTS: &[&str] = &["true", "false", "null", "builtins"];

/// Both lists are a name, a value, a name, and so on.
pub(super) fn attribute_set(expressions: &[String], strings: &[String]) -> Result<String> {
    let mut values = Vec::new();
    for [name, expression] in expressions.as_chunks().0 {
        ensure!(
            !is_bare_word(expression),
            "--arg takes a Nix expression, and `{expression}` is not one\n  \
             For a string, write `--argstr {name} '{expression}'`."
        );
        // On a line of its own, as it may end in a comment.
        values.push((name, format!("(\n{expression}\n)")));
    }
    for [name, text] in strings.as_chunks().0 {
        values.push((name, nix_string(text)));
    }
    let mut seen = HashSet::new();
    let mut set = String::from("{ ");
    for (name, value) in values {
        ensure!(
            seen.insert(name),
            "the argument `{name}` is given twice\n  Leave one out."
        );
        set.extend([&nix_string(name), " = ", &value, "; "]);
    }
    Ok(set + "}")
}

fn is_bare_word(text: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    text.trim().is_empty()
        || text.starts_with(char::is_alphabetic)
            && text.chars().all(is_word)
            && !CONSTANTS.contains(&text)
}

pub(super) fn nix_string(text: &str) -> String {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('$', "\\$")
        .replace('\r', "\\r");
    format!("\"{escaped}\"")
}
