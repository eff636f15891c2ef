//! When the items of a bundle are substituted, and what is left alone.

use ekn::bundle::Bundle;
use ekn::manifest::{Identity, Object};
use ekn::substitute::{
    at_apply, at_build, before_decrypting, deferred, for_branch, for_render, identity_pattern,
    missing_source, sources,
};
use serde_json::{Value, json};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";
const CIPHERTEXT: &str = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]";

fn thing(name: &str, spec: Value) -> Value {
    json!({ "apiVersion": "example.org/v1", "kind": "Thing", "metadata": { "name": name }, "spec": spec })
}

/// A bundle of one unit, which holds all `entries`, as it is after loading.
fn load(mut post_build: Value, entries: Value) -> anyhow::Result<Bundle> {
    post_build["enable"] = post_build.get("enable").cloned().unwrap_or(true.into());
    let mut objects = entries;
    for entry in objects.as_array_mut().unwrap() {
        entry["unit"] = "apps".into();
    }
    let settings = json!({ "units": { "apps": { "postBuild": post_build } } });
    let json = json!({ "formatVersion": 1, "settings": settings, "objects": objects });
    let mut bundle = ekn::open::unsubstituted(json.to_string().as_bytes())?;
    at_build(&mut bundle)?;
    Ok(bundle)
}

fn spec(bundle: &Bundle, position: usize) -> &Value {
    &bundle.items[position].object.0["spec"]
}

fn config_map(name: &str, data: Value) -> Object {
    let metadata = json!({ "name": name, "namespace": "default" });
    let object =
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data });
    serde_json::from_value(object).unwrap()
}

fn from_cluster() -> Value {
    json!({ "substituteFrom": [{ "kind": "ConfigMap", "name": "vars" }] })
}

#[test]
fn each_object_is_substituted_exactly_once() {
    let entries = json!([{ "object": thing("a", json!("$${v} ${w}")) }]);
    let mut bundle = load(json!({ "substitute": { "v": "no", "w": "${v}" } }), entries).unwrap();
    for_branch(&bundle.settings, &mut bundle.items).unwrap();
    at_apply(&bundle.settings, &mut bundle.items, &[]).unwrap();
    assert_eq!(spec(&bundle, 0), "${v} ${v}");
}

#[test]
fn a_stamp_is_substituted_with_its_object_and_on_an_exempt_one() {
    let stamp = json!({ "annotations": { "id": "apps:Thing:${v}" } });
    let entries = json!([
        { "object": thing("${v}", json!(null)), "stamp": stamp },
        { "object": thing("chart", json!("${v}")), "stamp": stamp, "substitute": false },
    ]);
    let bundle = load(json!({ "substitute": { "v": "web" } }), entries).unwrap();
    assert_eq!(
        (bundle.items[0].object.name(), spec(&bundle, 1)),
        ("web", &json!("${v}"))
    );
    for item in &bundle.items {
        assert_eq!(item.stamp.annotations["id"], "apps:Thing:web");
    }
}

#[test]
fn a_typed_reference_is_its_bare_expression_where_nothing_substitutes() {
    let entries = json!([{ "object": thing("a", json!("${ekn_typed:=}${n}")) }]);
    let off = load(json!({ "enable": false }), entries.clone()).unwrap();
    assert_eq!(spec(&off, 0), "${n}");
    let on = load(json!({ "substitute": { "n": "3" } }), entries).unwrap();
    assert_eq!(spec(&on, 0), 3);
}

#[test]
fn two_objects_cannot_get_one_name() {
    let entries = json!([
        { "object": thing("${v}", json!(1)), "files": ["a.nix"] },
        { "object": thing("web", json!(2)), "files": ["b.nix"] },
    ]);
    let error = load(json!({ "substitute": { "v": "web" } }), entries).unwrap_err();
    let expected = "  Thing web\n    was Thing ${v}   (a.nix)\n    and Thing web   (b.nix)";
    assert!(error.to_string().ends_with(expected), "{error}");
}

fn encrypted(namespace: &str, key: &str) -> Value {
    json!([{ "object": {
        "apiVersion": "v1", "kind": "Secret", "metadata": { "name": "a", "namespace": namespace },
        "stringData": { key: CIPHERTEXT },
        "sops": { "encrypted_regex": "^(stringData|${x})$$", "mac": CIPHERTEXT },
    } }])
}

#[test]
fn only_the_clear_parts_of_an_encrypted_object_are_substituted() {
    let variables = json!({ "substitute": { "v": "shop" } });
    let bundle = load(variables.clone(), encrypted("${v}", "password")).unwrap();
    assert_eq!(
        json!(bundle.items[0].object),
        encrypted("shop", "password")[0]["object"]
    );
    let error = load(variables, encrypted("shop", "${v}")).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("SOPS binds an encrypted value to its keys")
    );
}

#[test]
fn ekn_never_substitutes_in_a_decrypted_value() {
    let mut bundle = load(from_cluster(), encrypted("${v}", "password")).unwrap();
    let sources = [config_map("vars", json!({ "v": "shop" }))];
    before_decrypting(&bundle.settings, &mut bundle.items, &sources).unwrap();
    let object = &mut bundle.items[0].object;
    object.0.shift_remove("sops");
    object.0["stringData"]["password"] = "pa$$${v}".into();
    at_apply(&bundle.settings, &mut bundle.items, &sources).unwrap();
    let object = &bundle.items[0].object;
    assert_eq!(object.namespace(), Some("shop"));
    assert_eq!(object.0["stringData"]["password"], "pa$$${v}");
}

#[test]
fn a_seed_reference_is_neither_touched_nor_made() {
    let variables = json!({ "substitute": { "v": "$ekn:env:HOME", "ekn": "x" } });
    let seeded = json!([{ "object": thing("a", json!(["$ekn:env:TOKEN", "${ekn}"])) }]);
    let bundle = load(variables.clone(), seeded).unwrap();
    assert_eq!(spec(&bundle, 0), &json!(["$ekn:env:TOKEN", "x"]));
    let error = load(variables, json!([{ "object": thing("a", json!("${v}")) }])).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("a variable's value cannot be an `ekn.envSeed` reference")
    );
}

#[test]
fn substitute_from_moves_everything_to_the_apply() {
    let mut post_build = from_cluster();
    post_build["substitute"] = json!({ "inline": "i" });
    let entries = json!([
        { "object": thing("a", json!(["${inline}", "${ekn_typed:=}${n}"])) },
        { "object": thing("plain", json!("$x")) },
    ]);
    let mut bundle = load(post_build, entries).unwrap();
    let settings = bundle.settings.clone();
    let waiting: Vec<_> = bundle
        .items
        .iter()
        .map(|item| deferred(&settings, item))
        .collect();
    assert_eq!(waiting, [true, false]);
    assert_eq!(
        sources(&settings, &bundle.items)[0].namespace.as_deref(),
        Some("default")
    );

    let refusal = for_branch(&settings, &mut bundle.items.clone()).unwrap_err();
    assert!(refusal.to_string().contains("unit \"apps\""));
    let mut rendered = bundle.clone();
    let warnings = for_render(&settings, &mut rendered.items).unwrap();
    assert!(warnings[0].starts_with("the expressions of 1 object are shown as written"));
    assert_eq!(spec(&rendered, 0), &json!(["${inline}", "${n}"]));

    let absent = at_apply(&settings, &mut bundle.items, &[]).unwrap_err();
    assert!(absent.to_string().contains("ConfigMap default/vars"));
    let found = [config_map("vars", json!({ "inline": "loses", "n": "2" }))];
    at_apply(&settings, &mut bundle.items, &found).unwrap();
    assert_eq!(spec(&bundle, 0), &json!(["i", 2]));
}

#[test]
fn an_absent_optional_source_stops_a_check_only_if_a_variable_is_lacking() {
    let mut post_build = from_cluster();
    post_build["substituteFrom"][0]["optional"] = true.into();
    let entries = json!([
        { "object": thing("a", json!("${v}")) },
        { "object": thing("b", json!("${v:=d}")) },
    ]);
    let bundle = load(post_build, entries).unwrap();
    let why = |position| missing_source(&bundle.settings, &bundle.items[position], &[]);
    assert!(why(0).unwrap().contains("ConfigMap default/vars"));
    assert_eq!(why(1), None);
}

#[test]
fn for_flux_the_branch_keeps_expressions_and_protects_the_rest() {
    let post_build = json!({ "by": "flux", "prefix": "f_", "substitute": { "f_n": "3" } });
    let script = "echo ${HOME} $$ $1 $${f_n} n=${f_n}";
    let entries = json!([
        { "object": thing("a", json!(["${ekn_typed:=}${f_n}", script])) },
        { "object": thing("chart", json!("${f_n}")), "substitute": false },
    ]);
    let mut applied = load(post_build, entries).unwrap();
    let mut branch = applied.clone();
    assert_eq!(
        for_branch(&branch.settings, &mut branch.items).unwrap(),
        [""; 0]
    );
    assert_eq!(
        spec(&branch, 0),
        &json!(["${f_n}", "echo $${HOME} $$$$ $1 $${f_n} n=${f_n}"])
    );
    let opt_outs: Vec<_> = branch
        .items
        .iter()
        .map(|i| i.object.annotation(OPT_OUT))
        .collect();
    assert_eq!(opt_outs, [None, Some("disabled")]);

    at_apply(&applied.settings, &mut applied.items, &[]).unwrap();
    assert_eq!(
        spec(&applied, 0),
        &json!([3, "echo ${HOME} $$ $1 ${f_n} n=3"])
    );
    assert_eq!(applied.items[1].object, branch.items[1].object);
}

#[test]
fn each_value_that_flux_would_retype_or_damage_gets_a_warning() {
    let variables = json!({
        "n": "123", "yes": "yes", "map": "{a: 1}", "cut": "a #b", "pem": "a\nb\n", "alias": "*x",
        "quoted": "\"a\"", "empty": "",
    });
    let fields = json!({
        "n": "${n}", "yes": "${yes}", "map": "${map}", "cut": "${cut}", "pem": "${pem}",
        "alias": "${alias}", "quoted": "${quoted}", "empty": "${empty}",
        "typed": "${ekn_typed:=}${n}", "joined": "v${n}", "inQuotes": "a: ${cut}",
    });
    let stamp = json!({ "labels": { "version": "${n}" } });
    let entries = json!([{ "object": thing("a", fields), "files": ["a.nix"], "stamp": stamp }]);
    let mut bundle = load(json!({ "by": "flux", "substitute": variables }), entries).unwrap();
    let warnings = for_branch(&bundle.settings, &mut bundle.items).unwrap();
    let expected = "\
Flux would retype or damage 9 values

  Thing a   (a.nix)
    metadata.labels.version: Flux makes this a number, not a string
    spec.n: Flux makes this a number, not a string
    spec.yes: Flux makes this a boolean, not a string
    spec.map: Flux makes this a map, not a string
    spec.cut: Flux cuts the value short
    spec.pem: Flux removes the value's line breaks
    spec.alias: Flux fails, for the value is not valid YAML in this place
    spec.quoted: Flux reads part of the value as YAML, and changes it
    spec.empty: Flux makes this null, not a string

";
    assert!(warnings[0].starts_with(expected), "{}", warnings[0]);
}

#[test]
fn for_flux_an_unset_variable_fails_the_commit_unless_a_source_may_have_it() {
    let commit = |mut post_build: Value, text: &str| {
        post_build["by"] = "flux".into();
        let mut bundle = load(post_build, json!([{ "object": thing("a", json!(text)) }])).unwrap();
        for_branch(&bundle.settings, &mut bundle.items).map_err(|error| error.to_string())
    };
    assert!(
        commit(json!({}), "${v}")
            .unwrap_err()
            .contains("variable \"v\" is not set")
    );
    assert_eq!(commit(from_cluster(), "${v}"), Ok(Vec::new()));
    assert!(
        commit(from_cluster(), "${a.b}")
            .unwrap_err()
            .contains("is malformed")
    );
}

#[test]
fn an_unresolved_name_stands_for_every_name_that_it_could_give() {
    let mut post_build = from_cluster();
    post_build["substitute"] = json!({ "known": "k" });
    let entries = json!([
        { "object": thing("web-${known}-${zone:=a}-db", json!(null)) },
        { "object": thing("fixed", json!("${v}")) },
    ]);
    let bundle = load(post_build, entries).unwrap();
    assert!(identity_pattern(&bundle.settings, &bundle.items[1]).is_none());
    let pattern = identity_pattern(&bundle.settings, &bundle.items[0]).unwrap();
    let matches = |group: &str, name: &str| {
        let (kind, namespace) = ("Thing".into(), Some("default".into()));
        pattern.matches(&Identity {
            namespace,
            kind,
            group: group.into(),
            name: name.into(),
        })
    };
    assert!(matches("example.org", "web-k-b-db"));
    assert!(!matches("example.org", "web-x-b-db"));
    assert!(!matches("example.org", "web-k-db"));
    assert!(!matches("other.org", "web-k-b-db"));
}
