//! The `{{ … }}` actions of a template, cut into just enough to see which names they mention.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword, function, variable or chain of fields, such as `$.Values.image`.
    Word(&'a str),
    /// What stands between quotes.
    Text(&'a str),
}

/// Each action's tokens, without punctuation and comments.
pub(super) fn actions(template: &str) -> Vec<Vec<Token<'_>>> {
    let mut all = Vec::new();
    let mut rest = template;
    while let Some((_, inside)) = rest.split_once("{{") {
        let mut tokens = Vec::new();
        rest = read_action(inside, &mut tokens);
        all.push(tokens);
    }
    all
}

/// Gives the text after the action.
fn read_action<'a>(mut text: &'a str, tokens: &mut Vec<Token<'a>>) -> &'a str {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    while let Some(first) = text.chars().next() {
        let after_first = &text[first.len_utf8()..];
        text = match first {
            '}' if after_first.starts_with('}') => return &after_first[1..],
            '/' if after_first.starts_with('*') => {
                after_first[1..].split_once("*/").map_or("", |(_, r)| r)
            }
            // A character, which may be a quote.
            '\'' => {
                let mut rest = after_first
                    .strip_prefix('\\')
                    .unwrap_or(after_first)
                    .chars();
                rest.next();
                rest.as_str().strip_prefix('\'').unwrap_or(after_first)
            }
            '"' | '`' => {
                let mut escaped = false;
                let end = after_first.find(|c| {
                    let is_end = c == first && !escaped;
                    escaped = first == '"' && c == '\\' && !escaped;
                    is_end
                });
                let Some(end) = end else { return after_first };
                tokens.push(Token::Text(&after_first[..end]));
                &after_first[end + 1..]
            }
            _ if in_word(first) => {
                let (word, rest) = text.split_at(text.find(|c| !in_word(c)).unwrap_or(text.len()));
                tokens.push(Token::Word(word));
                rest
            }
            _ => after_first,
        };
    }
    text
}

#[cfg(test)]
mod tests {
    use super::Token::{Text, Word};
    use super::actions;

    #[test]
    fn quotes_and_comments_hide_what_looks_like_an_action() {
        let template = r#"a {{- /* }} .no */ -}} é {{ f `{{ end }}` "\"}}" ($.b).c }} {{ open"#;
        let second = [
            Word("f"),
            Text("{{ end }}"),
            Text(r#"\"}}"#),
            Word("$.b"),
            Word(".c"),
        ];
        assert_eq!(actions(template), [&[][..], &second, &[Word("open")]]);
        let template = r#"{{/*/ "no" */}} {{ f '"' '\'' "a" }}"#;
        assert_eq!(actions(template), [&[][..], &[Word("f"), Text("a")]]);
    }
}
