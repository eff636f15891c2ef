//! Reads the examples out of a Markdown page.

pub(crate) struct Example {
    pub(crate) line: usize,
    pub(crate) kind: Kind,
    pub(crate) text: String,
}

pub(crate) enum Kind {
    /// Saved under this name.
    File(String),
    /// Equal to this file of the checkout.
    Include(String),
    /// Run by the test of this name.
    TestedBy(String),
    Module,
    Console {
        fails: bool,
        cluster: bool,
    },
    Setup,
}

/// A `$ ` line of a console example, and what is printed under it.
pub(crate) struct Command<'a> {
    pub(crate) script: String,
    pub(crate) expected: Vec<&'a str>,
}

/// The page's examples in order, or the line of the first that is malformed.
pub(crate) fn examples(page: &str) -> Result<Vec<Example>, (usize, String)> {
    let mut examples = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((opening, line)) = lines.next() {
        let start = opening.trim_start();
        let indent = &opening[..opening.len() - start.len()];
        let mut next = || match lines.next() {
            Some((text, _)) => Ok(text.strip_prefix(indent).unwrap_or(text)),
            None => Err((line, "this example never ends".to_owned())),
        };

        if let Some(first) = start.strip_prefix("<!-- setup:") {
            let mut text = first.to_owned();
            while !text.trim_end().ends_with("-->") {
                text = format!("{text}\n{}", next()?);
            }
            let text = text.trim_end().trim_end_matches("-->").to_owned();
            examples.push(Example {
                line,
                kind: Kind::Setup,
                text,
            });
        } else if start.starts_with("```") || start.starts_with("~~~") {
            let info = start.trim_start_matches(['`', '~']);
            let fence = &start[..start.len() - info.len()];
            let mut text = String::new();
            loop {
                match next()? {
                    body if body.trim_end() == fence => break,
                    body => text += &format!("{body}\n"),
                }
            }
            let kinds = kinds(info).ok_or((line, format!("no test runs a `{info}` example")))?;
            examples.extend(kinds.into_iter().map(|kind| Example {
                line,
                kind,
                text: text.clone(),
            }));
        }
    }
    Ok(examples)
}

/// What a fence's info string asks for. It may be several things, as in `nix include=a file=b`.
fn kinds(info: &str) -> Option<Vec<Kind>> {
    let words: Vec<_> = info.split_whitespace().collect();
    match words[..] {
        ["text"] => Some(Vec::new()),
        ["console", ref flags @ ..] if flags.iter().all(|f| ["fails", "cluster"].contains(f)) => {
            Some(vec![Kind::Console {
                fails: flags.contains(&"fails"),
                cluster: flags.contains(&"cluster"),
            }])
        }
        [language, ref marks @ ..] if !marks.is_empty() => {
            let kind = |mark: &&str| match mark.split_once('=') {
                Some(("file", name)) => Some(Kind::File(name.into())),
                Some(("include", name)) => Some(Kind::Include(name.into())),
                Some(("tested-by", name)) => Some(Kind::TestedBy(name.into())),
                None if (language, *mark) == ("nix", "module") => Some(Kind::Module),
                _ => None,
            };
            marks.iter().map(kind).collect()
        }
        _ => None,
    }
}

/// Splits a console example. A command goes on after a backslash, and through a here-document.
pub(crate) fn commands(text: &str) -> Result<Vec<Command<'_>>, String> {
    let mut commands: Vec<Command> = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let Some(first) = line.strip_prefix("$ ") else {
            let command = commands
                .last_mut()
                .ok_or("a console example begins with `$ `")?;
            command.expected.push(line);
            continue;
        };
        let mut script = first.to_owned();
        while script.ends_with('\\') {
            script = format!("{script}\n{}", lines.next().unwrap_or_default());
        }
        if let Some(end) = here_document_end(&script) {
            for line in lines.by_ref() {
                script = format!("{script}\n{line}");
                if line == end {
                    break;
                }
            }
        }
        commands.push(Command {
            script,
            expected: Vec::new(),
        });
    }
    Ok(commands)
}

fn here_document_end(script: &str) -> Option<String> {
    let after = script
        .split_once("<<")?
        .1
        .trim_start_matches([' ', '\'', '"']);
    let word: String = after.chars().take_while(char::is_ascii_uppercase).collect();
    (!word.is_empty()).then_some(word)
}

/// The first of the `expected` lines that `output` does not have in that order.
pub(crate) fn first_missing<'a>(expected: &[&'a str], output: &str) -> Option<&'a str> {
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut output = output.lines().map(squeeze);
    expected.iter().copied().find(|line| {
        let pattern = squeeze(line);
        !["", "…"].contains(&&*pattern) && !output.any(|line| matches(&pattern, &line))
    })
}

/// Whether `line` is `pattern`, in which `…` and the space around it stand for anything.
fn matches(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else {
        return pattern == line;
    };
    line.strip_prefix(start.trim_end()).is_some_and(|line| {
        let mut cuts = (0..=line.len()).filter_map(|cut| line.get(cut..));
        cuts.any(|end| matches(rest.trim_start(), end))
    })
}
