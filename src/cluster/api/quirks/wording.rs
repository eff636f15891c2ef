//! Turns the words of the server into a field and a short error.

use crate::problem::Fault;

/// A longer value is a dump of a Go struct, which helps nobody.
const LONGEST_QUOTED_VALUE: usize = 120;

/// A custom resource's rule gives the field's type in place of its value.
const NO_VALUE: &[&str] = &["null", "\"object\"", "\"array\""];

/// The text of a header such as `299 - "say \"no\""`.
pub(crate) fn warning(header: &str) -> String {
    let quoted = header.find('"').map(|start| &header[start..]);
    let text = quoted.and_then(|quoted| serde_json::from_str(quoted).ok());
    text.unwrap_or_else(|| header.to_owned())
}

/// Whether the user may not make the request at all. Admission refuses with a 403 too.
pub(crate) fn is_about_permission(fault: &Fault) -> bool {
    fault.message.contains("is forbidden: User ")
}

/// The errors in a message from before validation, when the object did not fit its schema.
pub(super) fn schema_faults(message: &str) -> Option<Vec<Fault>> {
    if let Some(rest) = message.strip_prefix("failed to convert new object") {
        let reason = rest
            .split_once("to proper version: ")
            .map_or(rest, |(_, r)| r);
        let reason = (reason.strip_prefix("unable to convert unstructured object to "))
            .and_then(|rest| Some(rest.split_once(": ")?.1))
            .unwrap_or(reason);
        return Some(vec![Fault::whole(reason)]);
    }
    let rest = message.strip_prefix("failed to create typed patch object")?;
    let list = rest.split_once("): ").map_or(rest, |(_, list)| list);
    let mut lines: Vec<&str> = match list.strip_prefix("errors:\n  ") {
        Some(several) => entries(several),
        None => vec![list],
    };
    // They come in the order of a Go map.
    lines.sort_unstable();
    Some(lines.into_iter().map(schema_fault).collect())
}

/// Each starts a line with its field. The dump of a value may have such lines too, and a secret
/// is found only while it is whole.
fn entries(list: &str) -> Vec<&str> {
    const START: &str = "\n  .";
    let is_known = |line: &str| {
        let wordings = ["expected ", "field not ", "duplicate ", "element "];
        let text = line.split_once(": ").unwrap_or_default().1;
        wordings.iter().any(|wording| text.starts_with(wording))
    };
    let (mut entries, mut start) = (Vec::new(), 0);
    for ((end, _), next) in list.match_indices(START).zip(list.split(START).skip(1)) {
        let entry = &list[start..end];
        if !entry.contains(", got &") || (entry.ends_with('}') && is_known(next)) {
            entries.push(entry);
            start = end + "\n  ".len();
        }
    }
    entries.push(&list[start..]);
    entries
}

fn schema_fault(line: &str) -> Fault {
    let Some((field, fault)) = line.strip_prefix('.').and_then(|l| l.split_once(": ")) else {
        return Fault::whole(line);
    };
    match fault.split_once(", got ") {
        // What follows is the value, in Go's notation.
        Some((expected, value)) if expected.starts_with("expected ") => {
            let expected = expected.replace("numeric (int or float)", "number");
            Fault::at(field, &format!("{expected}{}", type_of(value)))
        }
        _ if fault == "field not declared in schema" => Fault::at(field, "no such field"),
        _ => Fault::at(field, fault),
    }
}

fn type_of(dump: &str) -> &'static str {
    let value = dump.split_once("Value:").map_or(dump, |(_, value)| value);
    let value = value.strip_prefix("&{").unwrap_or(value);
    let value = value.strip_suffix('}').unwrap_or(value);
    match value {
        "true" | "false" | "bool" => ", got a boolean",
        _ if value.starts_with("map[") => ", got a map",
        _ if value.starts_with('[') => ", got a list",
        _ if value.starts_with('"') || value == "string" => ", got a string",
        _ if dump.contains("Value:") && value.parse::<f64>().is_ok() => ", got a number",
        _ => "",
    }
}

/// One cause of a 422.
pub(super) fn field_fault(field: &str, message: &str) -> Fault {
    let text = if let Some(detail) = message.strip_prefix("Required value") {
        format!("required{detail}")
    } else if let Some((value, detail)) = split_value(message) {
        if value.len() <= LONGEST_QUOTED_VALUE && !NO_VALUE.contains(&value) {
            format!("{detail} (got {value})")
        } else {
            detail.to_owned()
        }
    } else {
        message
            .strip_prefix("Forbidden: ")
            .unwrap_or(message)
            .to_owned()
    };
    match field {
        "" | "<nil>" | "[]" => Fault::whole(&text),
        field => Fault::at(field, &text),
    }
}

/// What the server says of a field, apart from the value that it quotes.
pub(super) fn without_value(message: &str) -> &str {
    match split_value(message) {
        Some((_, detail)) => detail,
        None if message.starts_with("Forbidden: ") => message,
        None => "",
    }
}

/// `Invalid value: VALUE: DETAIL`, where the value is JSON, or from an older server Go.
fn split_value(message: &str) -> Option<(&str, &str)> {
    let rest = message.strip_prefix("Invalid value: ")?;
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
    let end = match values.next() {
        // Go's `[]string{…}` begins as JSON does.
        Some(Ok(_)) if rest[values.byte_offset()..].starts_with(": ") => values.byte_offset(),
        _ => rest.rfind("}: ").map(|at| at + 1).or(rest.find(": "))?,
    };
    Some((&rest[..end], rest[end..].strip_prefix(": ")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_value_is_told_from_what_is_said_of_it() {
        for (message, detail) in [
            (r#"Invalid value: "immutable: x": too odd"#, "too odd"),
            (
                r#"Invalid value: {"a":"b"}: field is immutable"#,
                "field is immutable",
            ),
            (
                r#"Invalid value: v1.Selector{A:"b: c"}: field is immutable"#,
                "field is immutable",
            ),
            (
                r#"Invalid value: []string{"10.0.0.1"}: may not change once set"#,
                "may not change once set",
            ),
            ("Invalid value: -1: must be positive", "must be positive"),
            (
                r#"Unsupported value: "immutable": supported values: "a""#,
                "",
            ),
        ] {
            assert_eq!(without_value(message), detail);
        }
    }

    #[test]
    fn a_value_of_several_lines_stays_in_its_entry() {
        let expected = [
            ".a: expected map, got &{db:\n  pin: 1234\n  .env: x}",
            ".a: expected map, got &{x}\n  .env: 1234}\n  .more}",
            ".b.one\n  key: field not declared in schema",
            ".c: expected list, got string",
        ];
        assert_eq!(entries(&expected.join("\n  ")), expected);
    }

    #[test]
    fn a_warning_loses_its_quoting() {
        assert_eq!(warning(r#"299 - "use \"v2\"""#), "use \"v2\"");
    }
}
