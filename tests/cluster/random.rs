//! Random sequences of configuration changes, applies and prunes, among foreign objects.
//!
//! `EKN_TEST_SEED=N` runs another sequence.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::objects::with;
use crate::site::{Site, UNIT_LABEL, named, outcomes, text};

const STEPS: usize = 24;
const NAMES: usize = 24;
const KINDS: [(&str, &str); 3] = [
    ("ConfigMap", "configmaps"),
    ("Secret", "secrets"),
    ("ServiceAccount", "serviceaccounts"),
];

struct Unit {
    name: String,
    hand_applied: bool,
    manager: &'static str,
}

struct World<'a> {
    site: Site<'a>,
    rng: TestRng,
    units: Vec<Unit>,
    renames: usize,
    /// By number: the index of its unit, if any, and its content.
    declared: BTreeMap<usize, (Option<usize>, usize)>,
    /// The live objects that a hand-applied unit has ever applied.
    by_hand: BTreeSet<String>,
}

impl World<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.next_u32() as usize % limit
    }

    fn mutate(&mut self) {
        let (number, content) = (self.below(NAMES), self.below(3));
        let unit = self.below(self.units.len() + 1).checked_sub(1);
        match (self.below(8), unit) {
            (0..=2, _) => drop(self.declared.remove(&number)),
            (3, Some(unit)) => {
                self.renames += 1;
                self.units[unit].name = format!("renamed-{}", self.renames);
            }
            // Adds it, or moves and changes it.
            _ => drop(self.declared.insert(number, (unit, content))),
        }
    }

    fn configure(&mut self) {
        let of = |unit: Option<usize>| -> Vec<Value> {
            let members = self.declared.iter().filter(|(_, (of, _))| *of == unit);
            let object = |(&number, &(_, content)): (&usize, &(_, usize))| {
                let kind = format!("v1 {}", KINDS[number % KINDS.len()].0);
                let object = self.site.object(&kind, &format!("o{number}"), json!({}));
                with(&object, "/metadata/labels/content", content.to_string())
            };
            members.map(object).collect()
        };
        let (loose, of_units) = (
            of(None),
            Vec::from_iter((0..self.units.len()).map(|u| of(Some(u)))),
        );
        self.site.bundle["settings"]["units"] = json!({});
        self.site.bundle["nested"] = json!({});
        self.site.declare(&loose);
        for (unit, objects) in self.units.iter().zip(&of_units) {
            let declare = if unit.hand_applied {
                Site::nest
            } else {
                Site::route
            };
            declare(&mut self.site, &unit.name, objects).unit(&unit.name)["fieldManager"] =
                unit.manager.into();
        }
    }

    /// By name, each live object's metadata.
    fn snapshot(&self) -> BTreeMap<String, Value> {
        let list = |(_, plural)| {
            let path = format!("/api/v1/namespaces/{}/{plural}", self.site.name);
            self.site.cluster.get(&path).unwrap()["items"]
                .as_array()
                .unwrap()
                .clone()
        };
        let entry = |object: Value| {
            (
                text(&object["metadata"]["name"]),
                object["metadata"].clone(),
            )
        };
        KINDS.into_iter().flat_map(list).map(entry).collect()
    }

    fn must_stay(&self, name: &str) -> bool {
        let number = name.strip_prefix('o').and_then(|n| n.parse().ok());
        number.is_none_or(|number| self.declared.contains_key(&number))
    }

    /// Returns how many objects it pruned.
    fn step(&mut self) -> usize {
        for _ in 0..4 {
            self.mutate();
        }
        self.configure();
        let target = self.below(self.units.len() + 3).checked_sub(3);
        let prune = [
            "",
            "--prune --allow-empty --prune-protected",
            "--prune --allow-empty",
        ][self.below(6).min(2)];
        let flags = match target {
            Some(unit) => format!("{prune} --target {}", self.units[unit].name),
            None => prune.to_owned(),
        };
        let before = self.snapshot();
        let predicted = self.site.apply(&format!("{flags} --dry-run"));
        assert_eq!(self.snapshot(), before, "the dry run wrote");
        let report = self.site.apply(&flags);
        let after = self.snapshot();
        let context = format!("kubeapply {flags}: {report:#}");
        assert_eq!(outcomes(&predicted), outcomes(&report), "{context}");

        for (name, metadata) in before.iter().filter(|(name, _)| self.must_stay(name)) {
            assert_eq!(
                after.get(name).map(|m| &m["uid"]),
                Some(&metadata["uid"]),
                "{name}; {context}"
            );
        }
        let names = |map: &BTreeMap<String, Value>, which: &dyn Fn(&String) -> bool| {
            Vec::from_iter(map.keys().filter(|name| which(name)).cloned())
        };
        let differs = |name: &String| before.get(name).is_some_and(|old| *old != after[name]);
        assert_eq!(
            named(&report, "created"),
            names(&after, &|n| !before.contains_key(n)),
            "{context}"
        );
        assert_eq!(
            named(&report, "pruned"),
            names(&before, &|n| !after.contains_key(n)),
            "{context}"
        );
        assert_eq!(
            named(&report, "changed"),
            names(&after, &differs),
            "{context}"
        );

        if target.is_some_and(|unit| self.units[unit].hand_applied) {
            self.by_hand.extend(
                ["created", "changed"]
                    .iter()
                    .flat_map(|o| named(&report, o)),
            );
        }
        self.by_hand.retain(|name| after.contains_key(name));
        if target.is_none() && !prune.is_empty() {
            for (name, metadata) in after.iter().filter(|(name, _)| !self.must_stay(name)) {
                // The selector leaves a declared hand-applied unit to its own prune.
                let label = &metadata["labels"][UNIT_LABEL];
                let out_of_scope = self
                    .units
                    .iter()
                    .any(|u| u.hand_applied && *label == u.name);
                assert!(self.by_hand.contains(name), "{name} is stale; {context}");
                assert!(
                    out_of_scope || named(&report, "kept").contains(name),
                    "{name}; {context}"
                );
            }
        }
        named(&report, "pruned").len()
    }
}

fn run(site: Site, seed: u8) {
    let unit = |name: &str, hand_applied, manager| Unit {
        name: name.to_owned(),
        hand_applied,
        manager,
    };
    let mut world = World {
        rng: TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]),
        units: vec![
            unit("a", false, "ekn"),
            unit("b", false, "team"),
            unit("boot", true, "ekn"),
            unit("argo", true, "argocd-controller"),
        ],
        renames: 0,
        declared: (0..NAMES)
            .map(|n| (n, ((n % 5).checked_sub(1), 0)))
            .collect(),
        by_hand: BTreeSet::new(),
        site,
    };
    let site = &world.site;
    let in_unit = |name| {
        with(
            &site.config_map(name),
            "/metadata/labels",
            json!({ UNIT_LABEL: "a" }),
        )
    };
    let parent = site.cluster.apply("argocd-controller", &in_unit("synced"));
    site.cluster.apply(
        "ekn",
        &with(
            &in_unit("elsewhere"),
            "/metadata/labels/ekn.dev~1environment",
            "x",
        ),
    );
    site.plant("replicator", &in_unit("copied"));
    let owner = json!({ "apiVersion": "v1", "kind": "ConfigMap", "name": "synced", "uid": parent["metadata"]["uid"] });
    site.plant(
        "ekn",
        &with(
            &in_unit("child"),
            "/metadata/ownerReferences",
            json!([owner]),
        ),
    );

    let pruned: usize = (0..STEPS).map(|_| world.step()).sum();
    assert!(pruned > 0, "the sequence never pruned");
}

#[test]
fn nothing_declared_or_foreign_is_deleted_and_the_dry_run_is_right() {
    let chosen = std::env::var("EKN_TEST_SEED").map(|seed| vec![seed.parse().unwrap()]);
    for seed in chosen.unwrap_or(vec![1, 2]) {
        run(site!(), seed);
    }
}
