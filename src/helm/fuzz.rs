//! The private parsers of this folder, for [`crate::fuzz`].

use std::collections::BTreeMap;

use serde_json::Value;

use super::actions::{Token, actions};
use super::chart::Chart;
use super::shape::Shape;
use super::unread;

/// What stands between quotes, in each action.
pub fn quoted_in_actions(template: &str) -> Vec<Vec<&str>> {
    let quoted = |token| match token {
        Token::Text(text) => Some(text),
        Token::Word(_) => None,
    };
    let all = actions(template).into_iter();
    all.map(|tokens| tokens.into_iter().filter_map(quoted).collect())
        .collect()
}

/// The warning about unread values, if no value changes the render.
pub fn unread_values(files: BTreeMap<String, Vec<u8>>, values: &[Value]) -> Option<String> {
    let chart = Chart::of(files);
    chart.enabled(values);
    unread::warning(&chart, values, b"", &|_| true)
}

/// The pieces of `first`, and the generated parts of each render as that shape finds them.
pub fn shape_between<'a>(renders: [&'a str; 2]) -> (Vec<String>, [Option<Vec<&'a str>>; 2]) {
    let shape = Shape::between(renders[0], renders[1]);
    (pieces(&shape), renders.map(|text| shape.parts_of(text)))
}

pub fn shape_around(text: &str, parts: &[&str]) -> Vec<String> {
    pieces(&Shape::around(text, parts))
}

/// As a bundle has them: fixed, generated, fixed and so on.
fn pieces(shape: &Shape) -> Vec<String> {
    (serde_json::to_value(shape).and_then(serde_json::from_value)).expect("a list of strings")
}
