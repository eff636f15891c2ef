//! Paths as people type them: `spec.containers[0].image`, `labels."app.kubernetes.io/name"`.

use anyhow::{Result, bail};

/// The steps of `path`. An index is a step like any other.
pub(crate) fn split(path: &str) -> Result<Vec<String>> {
    let mut steps = Vec::new();
    let mut rest = path.strip_prefix('.').unwrap_or(path);
    while !rest.is_empty() {
        let step = if let Some(quoted) = rest.strip_prefix("[\"") {
            quoted.split_once("\"]")
        } else if let Some(quoted) = rest.strip_prefix('"') {
            quoted.split_once('"')
        } else if let Some(index) = rest.strip_prefix('[') {
            index.split_once(']')
        } else {
            Some(rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())))
        };
        let Some((step, after)) = step.filter(|(step, _)| !step.is_empty()) else {
            bail!(
                "cannot read the path `{path}`\n  \
                 Write it as in `spec.ports[0].port` or `metadata.labels.\"app.kubernetes.io/name\"`."
            );
        };
        steps.push(step.to_owned());
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    Ok(steps)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn quotes_and_brackets_hold_dots() {
        assert_eq!(
            split(r#"a."b.c"[0].d["e.f"]"#).unwrap(),
            ["a", "b.c", "0", "d", "e.f"]
        );
    }

    #[test]
    fn an_open_quote_or_an_empty_step_is_refused() {
        for path in [r#"a."b"#, "a..b", "a[0"] {
            assert!(split(path).is_err(), "{path}");
        }
    }
}
