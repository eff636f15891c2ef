//! The actions of a well-formed template, and their strings, are those that Go's grammar gives. No
//! other file of a chart makes a value that a template names count as unread.
//! The input is the chart's files, each as `=== PATH` and its text. `given.yaml` has the values.
#![no_main]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ekn::fuzz::{quoted_in_actions, unread_values};
use ekn::manifest::read_values;
use regex_lite::Regex;
use serde_json::json;

const QUOTED: &str = r#""(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)'"#;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(QUOTED).unwrap());
static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"(?:- )?/\*(?:[^*]|\*+[^*/])*\*+/(?: -)?";
    Regex::new(&format!(
        r#"^(?:{comment}|((?:{QUOTED}|[^"`'/{{}}])*))}}}}"#
    ))
    .unwrap()
});

/// `None` if an action is not well formed.
fn by_grammar(mut template: &str) -> Option<Vec<Vec<&str>>> {
    let mut actions = Vec::new();
    while let Some((_, rest)) = template.split_once("{{") {
        let action = ACTION.captures(rest)?;
        let tokens = TOKEN.find_iter(action.get(1).map_or("", |inside| inside.as_str()));
        let strings = tokens.map(|t| t.as_str()).filter(|t| !t.starts_with('\''));
        actions.push(strings.map(|text| &text[1..text.len() - 1]).collect());
        template = &rest[action[0].len()..];
    }
    Some(actions)
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut files = BTreeMap::new();
    for (path, text) in input.split("=== ").filter_map(|f| f.split_once('\n')) {
        if let Some(expected) = by_grammar(text) {
            assert_eq!(quoted_in_actions(text), expected);
        }
        files.insert(path.to_owned(), text.as_bytes().to_vec());
    }
    let given = files.remove("given.yaml").unwrap_or_default();
    let mut values = read_values("given.yaml", &given).unwrap_or_default();
    values.push(json!({ "wanted": 1 }));
    files.insert("templates/ours".into(), "{{ .Values.wanted }}".into());
    let warning = unread_values(files, &values).unwrap_or_default();
    let blamed = |line: &str| line == "  wanted" || line.starts_with("  wanted: did you mean");
    assert!(!warning.lines().any(blamed), "{warning}");
});
