//! Our merge against the module system's own, on generated definitions.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::{Project, checkout};

/// Definitions of one shape mostly merge; `Any` makes sure that conflicts are compared too.
#[derive(Clone, Debug)]
enum Shape {
    Any,
    Scalar,
    List(Box<Shape>),
    Map(Vec<Shape>),
}

fn shape() -> impl Strategy<Value = Shape> {
    prop_oneof![8 => Just(Shape::Scalar), 1 => Just(Shape::Any)].prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|each| Shape::List(Box::new(each))),
            prop::collection::vec(inner, 1..4).prop_map(Shape::Map),
        ]
    })
}

fn value(shape: &Shape) -> BoxedStrategy<String> {
    let one_of =
        |texts: &'static [&'static str]| prop::sample::select(texts).prop_map(String::from).boxed();
    match shape {
        Shape::Any => one_of(&[
            "null",
            "true",
            "1",
            "1.5",
            "\"a\"",
            "[ ]",
            "{ }",
            "[ 1 ]",
            "{ k0 = 1; }",
        ]),
        Shape::Scalar => one_of(&["1", "1", "2"]),
        Shape::List(each) => prop::collection::vec(definition(each), 0..3)
            .prop_map(|elements| format!("[ {} ]", elements.join(" ")))
            .boxed(),
        Shape::Map(fields) => {
            let fields: Vec<_> = fields
                .iter()
                .map(|each| prop::option::weighted(0.7, definition(each)))
                .collect();
            let binding =
                |(index, field): (usize, Option<String>)| Some(format!("k{index} = {}; ", field?));
            fields
                .prop_map(move |fields| {
                    format!(
                        "{{ {}}}",
                        fields
                            .into_iter()
                            .enumerate()
                            .filter_map(binding)
                            .collect::<String>()
                    )
                })
                .boxed()
        }
    }
}

/// The module system reads `mkMerge` and `mkIf`, then a priority, then an order, from the outside in.
fn definition(shape: &Shape) -> BoxedStrategy<String> {
    let wrapped = |inner: BoxedStrategy<String>, wrappers: &'static [&'static str], share: f64| {
        (
            inner,
            prop::option::weighted(share, prop::sample::select(wrappers)),
        )
            .prop_map(|(inner, wrapper)| {
                wrapper.map_or(inner.clone(), |wrapper| format!("({wrapper} {inner})"))
            })
            .boxed()
    };
    let ordered = wrapped(value(shape), &["mkBefore", "mkAfter", "mkOrder 700"], 0.2);
    let prioritised = wrapped(
        ordered,
        &["mkForce", "mkDefault", "mkOverride 75", "mkOverride 100"],
        0.3,
    );
    let conditional = wrapped(prioritised, &["mkIf true", "mkIf false"], 0.2);
    let merged = prop::collection::vec(conditional.clone(), 0..3)
        .prop_map(|all| format!("(mkMerge [ {} ])", all.join(" ")));
    wrapped(
        prop_oneof![5 => conditional, 1 => merged].boxed(),
        &["mkIf true", "mkIf false"],
        0.05,
    )
}

const COMPARISON: &str = r#"
let
  ekn = import CHECKOUT;
  inherit (ekn { }) lib pkgs;
  attempt = value: let text = builtins.tryEval (builtins.toJSON value); in if text.success then text.value else "refused";
  compare = defs: let
    result = ekn { inherit pkgs; modules = map (v: { kubernetes.objects.n.Pod.p.spec = { inherit v; }; }) defs; };
    reference = lib.evalModules {
      modules = [ { options.spec = lib.mkOption { type = lib.types.json; }; } ] ++ map (v: { spec = { inherit v; }; }) defs;
    };
  in map attempt [
    reference.config.spec
    result.config.kubernetes.objects.n.Pod.p.spec
    (builtins.head result.manifestAttrs.items).spec
  ];
in map compare (import ./cases.nix lib)
"#;

#[test]
fn the_merge_agrees_with_the_module_system() {
    needs!("lib");
    let mut runner = TestRunner::deterministic();
    let case = shape().prop_flat_map(|shape| prop::collection::vec(definition(&shape), 1..4));
    let cases: Vec<String> = (0..500)
        .map(|_| {
            format!(
                "[ {} ]",
                case.new_tree(&mut runner).unwrap().current().join(" ")
            )
        })
        .collect();
    let project = Project::new();
    let names = "mkAfter mkBefore mkDefault mkForce mkIf mkMerge mkOrder mkOverride";
    project.write(
        "cases.nix",
        format!(
            "lib: let inherit (lib) {names}; in [\n{}\n]",
            cases.join("\n")
        ),
    );
    let results = project
        .eval(&COMPARISON.replace("CHECKOUT", &format!("{:?}", checkout())))
        .ok()
        .json();

    let results = results.as_array().unwrap();
    for (case, result) in cases.iter().zip(results) {
        assert_eq!(result[1], result[0], "kubernetes.objects, for {case}");
        assert_eq!(result[2], result[0], "manifestAttrs, for {case}");
    }
    let refused = results
        .iter()
        .filter(|result| result[0] == "refused")
        .count();
    assert!(
        (25..250).contains(&refused),
        "{refused} of 500 cases conflict: the generator is lopsided"
    );
}
