//! Logs that no Nix at hand writes. tests/errors has those of real ones.

use serde_json::json;

use super::listen;

const HEADING: &str = "\x1b[31;1merror:\x1b[0m";

fn event(fields: serde_json::Value) -> String {
    format!("@nix {fields}\n")
}

/// An error whose parts between `<` and `>` are coloured, as Nix's arguments are.
fn error(message: &str) -> String {
    let message = message.replace('<', "\x1b[35;1m").replace('>', "\x1b[0m");
    let text = format!("{HEADING} {message}");
    event(json!({ "action": "msg", "level": 0, "msg": text, "raw_msg": message }))
}

/// All that the user would see.
fn shown(log: &str) -> String {
    let mut lines = Vec::new();
    let error = listen(log.as_bytes(), |line| lines.push(line.to_owned()));
    lines.extend(error.map(|error| error.briefly()));
    lines.join("\n")
}

#[test]
fn an_unknown_wording_keeps_its_words_and_loses_its_values() {
    let traced =
        format!("{HEADING}\n  … at a.nix:1:1:\n  1| a = \"hunter2\";\n\n  {HEADING} no luck");
    let at_a_place = json!({
        "action": "msg", "level": 0, "file": "a.nix:3:1", "line": 3,
        "msg": format!("{HEADING} odd value \"hunter2\""), "raw_msg": "odd value \"hunter2\"",
    });
    let colourless = json!({
        "action": "msg", "level": 0, "msg": "fatal: odd value 'hunter2'", "raw_msg": "odd value 'hunter2'",
    });
    for (log, expected) in [
        (
            error("wanted <a set>, got <hunter2>"),
            "wanted a set, got <hidden>",
        ),
        (
            error("expected <a set>, not <hunter2>"),
            "expected a set, not <hidden>",
        ),
        (error("<a set> { hunter2 = <1>; } is odd"), "a set …"),
        (error("<odd: hunter2>"), "<hidden>"),
        (
            error("<[json.exception.parse_error.1] near hunter2>"),
            "<hidden>",
        ),
        (event(at_a_place), "odd value …"),
        (event(colourless), "odd value …"),
        (
            event(json!({ "action": "msg", "level": 0, "msg": traced })),
            "no luck",
        ),
        (
            "error:\n  1| a = hunter2;\n  error: odd: hunter2\n  hunter2\n".into(),
            "odd…",
        ),
        ("error: odd \"an error: hunter2\"\n".into(), "odd …"),
        (
            format!("{HEADING} odd \x1b[35;1man error: hunter2\x1b[0m\n"),
            "odd <hidden>",
        ),
        (
            format!("{HEADING} odd \x1b[35;1ma\nerror: hunter2\x1b[0m\n"),
            "odd <hidden>",
        ),
        (
            event(json!({ "action": "msg", "level": "error", "msg": "hunter2" })),
            "",
        ),
    ] {
        let shown = shown(&log);
        assert!(!shown.contains("hunter2"), "{shown}");
        assert_eq!(shown.lines().next().unwrap_or_default(), expected);
    }
}

#[test]
fn an_error_that_nix_survived_is_not_the_cause() {
    let cache =
        error("unable to download '<http://cache.example.org/a.narinfo>': HTTP error <503>");
    assert_eq!(shown(&(cache + &error("mine"))), "mine");
}
