//! The pure model, with no server.

use ekn::bundle::{Item, Settings};
use ekn::manifest::Object;
use ekn::order::{self, Member, Order, Rules, Until};
use proptest::prelude::*;
use serde_json::{Value, json};

/// `Kind name`, then any of `ns=`, `release=`, `unit=`, `hook=`, `weight=`, `after=Kind/name`,
/// `account=`, `role=` and, for a CRD, `kind=`.
fn item(line: &str) -> Item {
    let api_version = |kind| match kind {
        "Deployment" | "DaemonSet" => "apps/v1",
        "Job" => "batch/v1",
        "Widget" | "Secret.custom" => "example.org/v1",
        _ => "v1",
    };
    let words: Vec<&str> = line.split(' ').collect();
    let mut object = json!({
        "apiVersion": api_version(words[0]),
        "kind": words[0].trim_end_matches(".custom"),
        "metadata": { "name": words[1] },
    });
    let (mut release, mut unit) = (None, None);
    for (key, value) in words[2..].iter().map(|word| word.split_once('=').unwrap()) {
        let mut annotate =
            |key: &str, text: &str| object["metadata"]["annotations"][key] = text.into();
        match key {
            "release" => release = Some(value.to_owned()),
            "unit" => unit = Some(value.to_owned()),
            "hook" => annotate("helm.sh/hook", value),
            "weight" => annotate("helm.sh/hook-weight", value),
            "after" => {
                let (kind, name) = value.split_once('/').unwrap();
                let list = json!([{ "apiVersion": api_version(kind), "kind": kind, "name": name }]);
                annotate("kappy.dev/after", &list.to_string());
            }
            "ns" => object["metadata"]["namespace"] = value.into(),
            "kind" => object["spec"]["names"]["kind"] = value.into(),
            "role" => object["roleRef"] = json!({ "kind": "Role", "name": value }),
            "account" if words[0] == "Job" => {
                object["spec"]["template"]["spec"]["serviceAccountName"] = value.into();
            }
            "account" => object["subjects"] = json!([{ "kind": "ServiceAccount", "name": value }]),
            _ => panic!("{key}"),
        }
    }
    let object: Object = serde_json::from_value(object).unwrap();
    let mut item = Item::new(object, Vec::new());
    (item.release, item.unit) = (release, unit);
    item
}

fn settings(more: Value) -> Settings {
    let mut all = json!({ "units": { "base": {}, "app": { "dependencies": ["base"] } } });
    all["hookEvents"] = json!(["pre-install", "post-install", "pre-upgrade", "post-upgrade"]);
    (all.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    serde_json::from_value(all).unwrap()
}

fn items(lines: &str) -> Vec<Item> {
    lines.split(';').map(str::trim).map(item).collect()
}

fn order(settings: &Settings, items: &[Item], rules: Rules) -> Result<Order, order::Unordered> {
    let members: Vec<_> = items.iter().map(|i| Member::of(settings, i)).collect();
    Order::new(settings, &members, rules)
}

/// The names in order, with `[…]` around each wait for readiness.
fn told(settings: &Settings, lines: &str, rules: Rules) -> String {
    let items = items(lines);
    let order = order(settings, &items, rules).unwrap();
    let name = |index: &usize| items[*index].object.name().to_owned();
    let mut words = Vec::new();
    for barrier in &order.barriers {
        for gate in barrier.awaits.iter().map(|&gate| &order.gates[gate]) {
            let foreign = gate.foreign.iter().map(|each| each.identity().to_string());
            let names: Vec<_> = gate.ready.iter().map(name).chain(foreign).collect();
            words.push(format!("[{}]", names.join(" ")));
        }
        words.extend(barrier.members.iter().map(name));
    }
    words.join(" ")
}

const WAIT: Rules = Rules {
    dependencies: Some(Until::Ready),
    workloads: Until::Ready,
};

#[test]
fn gates_hold_only_what_they_name() {
    let hook = |rest: &str| format!("release=r hook={rest}");
    let (pre, post) = (hook("pre-install"), hook("post-install"));
    let app = "Deployment app release=r";
    let cases = [
        ("Widget w; Deployment d; Namespace n; Secret s".to_owned(), "n s d w", None),
        (
            "Secret.custom mine; Secret s; Role r; CustomResourceDefinition secrets.example.org kind=Secret".into(),
            "s secrets.example.org mine r",
            None,
        ),
        (
            format!("{app}; Widget w release=r; Secret s release=r; Job pre {pre}; Job post {post}; DaemonSet cni; Widget other"),
            "s cni pre other [pre] app w post",
            Some("s cni pre other [pre] app w [app] post"),
        ),
        (
            format!("Job b {pre}; Job a {pre}; Job c {pre} weight=-1; Job d {pre} weight=x; Job e {pre} weight=10; Job f {pre} weight=+9"),
            "c [c] a [a] b [b] d [d] f [f] e",
            None,
        ),
        (
            format!("Job a-0123abcd {pre}; Job a-0-0123abcd {pre}; Secret z {pre}; Secret late {pre} weight=1"),
            "z a-0123abcd [a-0123abcd] a-0-0123abcd [a-0-0123abcd] late",
            None,
        ),
        (
            format!("Job j {pre} account=sa; RoleBinding b {pre} weight=1 account=sa role=r; Role r {post}; ServiceAccount sa {pre} weight=2; Role unused {post}"),
            "sa r b j [j] unused",
            None,
        ),
        (format!("{app}; Job j {}", hook("pre-upgrade,post-install")), "app j", Some("app [app] j")),
        (format!("{app}; Job j {}", hook("post-install,PRE-INSTALL")), "j [j] app", None),
        (format!("{app}; Job j {}", hook("test")), "app j", None),
        (format!("Namespace n {post}; Secret s ns=n release=r; Job j {pre}"), "n s j", None),
        (
            "Job j ns=a hook=pre-install; Deployment near ns=a; Deployment far ns=b; Deployment routed ns=a unit=base".into(),
            "far routed j [j] near",
            None,
        ),
        ("Secret s after=Deployment/d; Deployment d; Widget w".into(), "d w [d] s", None),
        ("Secret s ns=a after=Widget/w; Deployment d".into(), "d [Widget a/w] s", None),
        (
            format!("Secret s after=Job/j; Job j-0123abcd {post}"),
            "j-0123abcd [j-0123abcd] s",
            None,
        ),
        ("Namespace n after=Deployment/d; Secret s ns=n; Deployment d".into(), "d [d] n s", None),
        (
            "Secret s unit=app; Namespace own unit=app; Namespace lent unit=app; Deployment d ns=lent unit=base; Widget w".into(),
            "own lent s d w",
            Some("lent d w [d] own s"),
        ),
    ];
    let settings = settings(json!({}));
    for (lines, plain, waiting) in cases {
        assert_eq!(told(&settings, &lines, Rules::default()), plain, "{lines}");
        assert_eq!(
            told(&settings, &lines, WAIT),
            waiting.unwrap_or(plain),
            "{lines}"
        );
    }
}

#[test]
fn a_dependency_is_applied_once_its_hooks_have_run() {
    let rules = Rules {
        dependencies: Some(Until::Sent),
        ..Rules::default()
    };
    let lines = "Secret s unit=app; Job hook unit=base hook=post-install; Job plain unit=base";
    assert_eq!(
        told(&settings(json!({})), lines, rules),
        "plain hook [hook] s"
    );
}

#[test]
fn an_event_that_the_configuration_leaves_out_makes_no_hook() {
    let lines = "Job j hook=pre-install,post-upgrade; Deployment d";
    for (events, expected) in [
        (json!([]), "d j"),
        (json!(["post-upgrade"]), "d [d] j"),
        (json!(["pre-install"]), "j [j] d"),
    ] {
        let settings = settings(json!({ "hookEvents": events }));
        assert_eq!(told(&settings, lines, WAIT), expected);
    }
}

#[test]
fn a_cycle_is_named_without_what_only_waits_for_it() {
    let refusal = |lines| {
        let error = order(&settings(json!({})), &items(lines), WAIT).unwrap_err();
        error.to_string()
    };
    assert_eq!(
        refusal(
            "Secret s after=Job/j; Job j release=r hook=pre-install after=Deployment/d; Deployment d release=r"
        ),
        "the objects cannot be put in order\n\n  \
         Job j\n    waits for Deployment d (ekn.after)\n\n  \
         Deployment d\n    waits for Job j (the hooks of release \"r\")\n    \
         this is a cycle: remove a gate, or give an object another `ekn.release`, so that it does not wait for these hooks"
    );
    assert!(refusal("Secret s after=Secret/s").contains("waits for Secret s (ekn.after)"));
    let units = refusal("Secret a unit=app; Secret b unit=base after=Secret/a");
    assert!(units.contains("the dependency on unit \"base\""), "{units}");
}

fn deleted(lines: &str) -> String {
    let items = items(lines);
    let live = items.iter().map(|i| (&i.object, i.unit.as_deref()));
    let barriers = order::backwards(&settings(json!({})), live);
    let names = barriers.iter().map(|barrier| {
        let names: Vec<_> = barrier.iter().map(|&i| items[i].object.name()).collect();
        names.join("+")
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn deleting_goes_backwards_and_an_operator_outlives_what_it_serves() {
    for (lines, expected) in [
        (
            "Namespace n; Secret a; Secret b; Deployment d; Widget w",
            "w d a+b n",
        ),
        (
            "Secret s; Secret.custom mine; CustomResourceDefinition secrets.example.org",
            "mine secrets.example.org s",
        ),
        ("Secret s after=Deployment/d; Deployment d; Role r", "s d r"),
        (
            "Job pre hook=pre-install; Job post hook=post-install; Deployment d; Widget w ns=default",
            "post w d pre",
        ),
        (
            "Deployment operator; Widget db unit=base; Secret s unit=app",
            "s db operator",
        ),
        (
            "Deployment operator unit=app; Widget hook unit=base; Widget free",
            "free operator hook",
        ),
        (
            "Namespace n unit=app; Secret s unit=app; Secret b ns=other unit=base; Namespace other",
            "s n b other",
        ),
        ("Secret a after=Role/b; Role b after=Secret/a", "b a"),
        (
            "Job j hook=pre-install after=Deployment/d; Deployment d",
            "j d",
        ),
    ] {
        assert_eq!(deleted(lines), expected, "{lines}");
    }
}

fn any_objects() -> impl Strategy<Value = Vec<Item>> {
    let pick = |all: &'static [&'static str]| proptest::sample::select(all);
    let line = (
        pick(&["Secret", "Deployment", "Job", "Widget"]),
        pick(&["", " release=r", " release=s", " unit=app", " unit=base"]),
        pick(&[
            "",
            "",
            " hook=pre-install",
            " hook=post-install",
            " hook=pre-upgrade weight=1",
        ]),
        pick(&[
            "",
            "",
            "",
            "",
            " after=Job/o0",
            " after=Secret/o1",
            " after=Widget/o2",
        ]),
    );
    proptest::collection::vec(line, 1..12).prop_map(|lines| {
        let lines = lines.into_iter().enumerate();
        let each = lines.map(|(n, (kind, a, b, c))| item(&format!("{kind} o{n} ns=n{a}{b}{c}")));
        each.chain([item("Namespace n unit=app")]).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_object_is_placed_once_and_behind_its_gates(items in any_objects()) {
        let settings = settings(json!({}));
        let everything: Vec<usize> = (0..items.len()).collect();
        let live = items.iter().map(|i| (&i.object, i.unit.as_deref()));
        let mut deleted = order::backwards(&settings, live).concat();
        if items.iter().any(|item| item.unit.as_deref() != Some("app")) {
            prop_assert_eq!(deleted.last(), everything.last(), "the Namespace goes last");
        }
        deleted.sort_unstable();
        prop_assert_eq!(&deleted, &everything);

        if let Ok(order) = order(&settings, &items, WAIT) {
            let mut sent: Vec<usize> = order.barriers.iter().flat_map(|b| b.members.clone()).collect();
            let place = |member| order.barriers.iter().position(|b| b.members.contains(&member));
            let waves = order.waves(vec![0; items.len()]);
            for gate in &order.gates {
                let step = i64::from(gate.cause != order::Cause::Home);
                for (&held, awaited) in gate.holds.iter().flat_map(|h| gate.awaited().map(move |a| (h, a))) {
                    prop_assert!(place(awaited) < place(held));
                    prop_assert!(waves[awaited] + step <= waves[held]);
                }
            }
            sent.sort_unstable();
            prop_assert_eq!(sent, everything);
        }
    }
}
