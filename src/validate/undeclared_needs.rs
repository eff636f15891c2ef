//! Finds the units that lean on another's Namespace or CRD without depending on it.
//!
//! Validated together they pass. But `--target` applies, and an engine syncs, each by itself.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::bundle::{Bundle, Item, Origin};
use crate::order::Home;

/// One warning for each such unit.
pub(super) fn warnings(bundle: &Bundle, items: &[Item]) -> Vec<String> {
    let settings = &bundle.settings;
    let mut providers: HashMap<Home<'_>, Vec<&Item>> = HashMap::new();
    for item in items {
        if let Some(home) = Home::given_by(&item.object) {
            providers.entry(home).or_default().push(item);
        }
    }
    let prerequisites = bundle.prerequisites.iter();
    let given: HashSet<_> =
        (prerequisites.filter_map(|item| Home::given_by(&item.object))).collect();
    let is_always_there = |home: &Home<'_>| {
        given.contains(home)
            || matches!(
                home,
                Home::Namespace("default" | "kube-system" | "kube-public" | "kube-node-lease")
            )
    };

    let mut lacking: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    let mut judged = HashSet::new();
    for item in items {
        let Some(name) = item.unit.as_deref() else {
            continue;
        };
        let is_at_hand = |provider: &&Item| {
            let (theirs, ours) = (provider.unit.as_deref(), Some(name));
            theirs == ours
                || settings.is_synced_before(theirs, ours)
                || item.origin != Origin::Nested && settings.folder(theirs) == settings.folder(ours)
        };
        for home in Home::needed_by(&item.object).filter(|home| !is_always_there(home)) {
            if let Some(all) = providers.get(&home)
                && judged.insert((name, home))
                && !all.iter().any(is_at_hand)
            {
                let unit = all[0].unit.as_ref();
                let place = unit.map_or("no unit".into(), |unit| format!("the unit \"{unit}\""));
                let line = format!("{}, which is in {place}", all[0].describe());
                lacking.entry(name).or_default().insert(line);
            }
        }
    }
    let warning = |(unit, lines): (&str, BTreeSet<String>)| {
        format!(
            "the unit \"{unit}\" cannot be applied to an empty cluster, since it needs\n  {}\n  \
             Move that into the unit, or into one of its `dependencies`.",
            Vec::from_iter(lines).join("\n  ")
        )
    };
    lacking.into_iter().map(warning).collect()
}
