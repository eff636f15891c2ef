//! To pulldown-cmark, the paths, patches and errors in a review are only ever code. The comment
//! keeps its size limit, and has no remembered secret.
//! The input is an error and then pairs of a path and a patch, separated by `¦`.
#![no_main]

use ekn::preview::{Change, Diff, Form, Review};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const SECRET: &str = "hunter<2>`hunter2";

fn is_our_html(line: &str) -> bool {
    let name = line.strip_prefix("<details><summary>changed <code>");
    match name.and_then(|rest| rest.strip_suffix("</code></summary>")) {
        Some(name) => !name.contains(['<', '>', '&']),
        None => line == "</details>",
    }
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    ekn::redact::remember(SECRET);
    let parts = Vec::from_iter(input.split('¦'));
    let diff = |pair: &[&str]| Diff {
        path: format!("a{}", pair[0]),
        renamed_from: None,
        change: Change::Changed,
        patch: pair[1].to_owned(),
    };
    let review = Review {
        diffs: parts[1..].chunks_exact(2).map(diff).collect(),
        hidden: 0,
        failure: Some(parts[0].to_owned()).filter(|text| !text.is_empty()),
    };
    for size_limit in [1000, 65_000] {
        let details = true;
        let text = review.render(Form::Markdown {
            details,
            size_limit,
        });
        assert!(text.len() <= size_limit && !text.contains(SECRET), "{text}");
        let (mut in_code, mut open) = (false, 0);
        for event in Parser::new_ext(&text, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match &event {
                Event::Start(Tag::CodeBlock(_)) => in_code = true,
                Event::End(TagEnd::CodeBlock) => in_code = false,
                Event::Html(line) if is_our_html(line.trim_end()) => {
                    open += if line.starts_with("</") { -1 } else { 1 };
                }
                // Each capital letter of our own sentences, so any other is the input's.
                Event::Text(words) if !in_code => assert!(
                    !words.contains(|c: char| c.is_uppercase() && !"CNPRT".contains(c)),
                    "{text}"
                ),
                Event::Start(Tag::Paragraph | Tag::Strong | Tag::HtmlBlock | Tag::Table(_))
                | Event::Start(Tag::TableHead | Tag::TableRow | Tag::TableCell)
                | Event::Text(_)
                | Event::Code(_)
                | Event::End(_) => {}
                _ => panic!("{event:?} in {text}"),
            }
        }
        assert_eq!(open, 0, "{text}");
    }
});
