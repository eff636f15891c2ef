//! In the default way, no value changes anything but the scalar that it is put in.

use ekn::manifest;
use ekn::substitute::{in_strings, read};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::{objects, rules, samples};

const SOURCE: &str = "\
apiVersion: example.org/v1
kind: Thing
metadata:
  name: thing
  labels:
    label: ${v}
spec:
  before: 1
  plain: ${v}
  within: to ${v} and on
  single: '${v}'
  double: \"${v}\"
  literal: |
    first ${v}
    second
  list:
  - 1
  - \"${v}\"
  - 2
  flow: { a: \"${v}\", b: [1] }
  key-${v}: { kept: true }
  after: 2
---
apiVersion: v1
kind: Namespace
metadata:
  name: next
";

fn values() -> impl Strategy<Value = String> {
    let syntax = "\n|\r\n|: |- |? | #|'|\"|\\|{|}|[|]|,|&a|*a|!!int |>|<<|---|...|\n---\n|\n  x: 1|\t| \
        |$|$$|${v}|${ekn_typed:=}|\0|\u{85}|\u{2028}|\u{feff}|0|1e3|0x|.5|yes|null|~|.inf";
    let syntax = select(syntax.split('|').chain(["|"]).collect::<Vec<_>>());
    let piece =
        prop_oneof![4 => syntax.prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

#[test]
fn no_value_changes_anything_but_its_own_scalar() {
    for v in samples(values(), 1500) {
        let documents = read("source", SOURCE.as_bytes()).unwrap().documents;
        let substituted = in_strings(documents, &rules(&[("v", &v)], true)).unwrap();
        // Through the text, as the command writes it and kubectl reads it.
        let mut written = objects(&manifest::to_stream(&substituted));

        let plain = written[0]["spec"]["plain"].take();
        match &plain {
            Value::String(text) => assert_eq!(text, &v),
            Value::Array(_) | Value::Object(_) => panic!("{v:?} made {plain}"),
            _ => assert!(!v.contains(char::is_whitespace), "{v:?} made {plain}"),
        }
        let expected = [
            json!({
                "apiVersion": "example.org/v1",
                "kind": "Thing",
                "metadata": { "name": "thing", "labels": { "label": v } },
                "spec": {
                    "before": 1,
                    "plain": null,
                    "within": format!("to {v} and on"),
                    "single": v,
                    "double": v,
                    "literal": format!("first {v}\nsecond\n"),
                    "list": [1, v, 2],
                    "flow": { "a": v, "b": [1] },
                    format!("key-{v}"): { "kept": true },
                    "after": 2,
                },
            }),
            json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "next" } }),
        ];
        assert_eq!(written, expected, "{v:?}");
    }
}
