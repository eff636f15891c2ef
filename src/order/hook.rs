//! What Helm's annotations say about a hook, and which objects it shares a release with.

use std::fmt;

use super::rank::is_workload;
use crate::bundle::{Item, Origin, Settings};
use crate::manifest::Object;

const EVENTS: &str = "helm.sh/hook";
const WEIGHT: &str = "helm.sh/hook-weight";

/// What the modules leave of a hook Job's name, and the length of the hash that they add.
const STEM_LENGTH: usize = 54;
const HASH_LENGTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pre,
    Post,
}

/// What a run does to a release. It is both when it changes what an unfinished install left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Events {
    pub install: bool,
    pub upgrade: bool,
}

/// When a hook runs. It names at least one event. Of two phases it takes the first, as it runs once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hook {
    pub install: Option<Phase>,
    pub upgrade: Option<Phase>,
}

/// The objects among which a hook takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Release<'a> {
    Named {
        name: &'a str,
        /// The unit whose own modules define it.
        within: Option<&'a str>,
    },
    /// What no release or import has: one unit's objects in one namespace.
    Loose {
        namespace: &'a str,
        unit: Option<&'a str>,
    },
}

impl Hook {
    /// None for an ordinary object, which a hook is too if `kubernetes.helmHooks` says so.
    pub fn of(settings: &Settings, item: &Item) -> Option<Self> {
        let named = item.object.annotation(EVENTS)?;
        Release::of(item)?;
        let kept = settings.hook_events(within(item));
        let names = |event: &str| {
            (named.split(',')).any(|each| each.trim().eq_ignore_ascii_case(event))
                && kept.iter().any(|each| each == event)
        };
        let phase = |pre, post| {
            (names(pre).then_some(Phase::Pre)).or_else(|| names(post).then_some(Phase::Post))
        };
        let install = phase("pre-install", "post-install");
        let upgrade = phase("pre-upgrade", "post-upgrade");
        install.or(upgrade).map(|_| Self { install, upgrade })
    }

    /// None if it names none of `events`.
    pub fn phase(self, events: Events) -> Option<Phase> {
        let install = self.install.filter(|_| events.install);
        install.or(self.upgrade.filter(|_| events.upgrade))
    }

    /// Its phase where the event is unknown. That of an install is the safe one: a hook that
    /// follows the workloads there may well need them.
    pub fn usual_phase(self) -> Phase {
        self.install.or(self.upgrade).unwrap_or(Phase::Pre)
    }
}

impl<'a> Release<'a> {
    /// None for a cluster-scoped object of no release.
    pub fn of(item: &'a Item) -> Option<Self> {
        if let Some(name) = &item.release {
            let within = within(item);
            return Some(Self::Named { name, within });
        }
        let object = &item.object;
        Some(Self::Loose {
            namespace: (object.namespace()).or_else(|| is_workload(object).then_some("default"))?,
            unit: item.unit.as_deref(),
        })
    }
}

impl fmt::Display for Release<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, name, unit) = match self {
            Self::Named { name, within } => ("release", name, within),
            Self::Loose { namespace, unit } => ("namespace", namespace, unit),
        };
        write!(f, "{what} \"{name}\"")?;
        unit.map_or(Ok(()), |unit| write!(f, " in unit \"{unit}\""))
    }
}

fn within(item: &Item) -> Option<&str> {
    let unit = item.unit.as_deref();
    unit.filter(|_| item.origin == Origin::Nested)
}

/// Helm takes a weight that is no integer as 0.
pub(super) fn weight(object: &Object) -> i64 {
    let written = object.annotation(WEIGHT);
    written.and_then(|text| text.parse().ok()).unwrap_or(0)
}

/// Whether, as a hook, it runs to an end that Helm waits for.
pub(crate) fn is_run(object: &Object) -> bool {
    matches!(
        (object.group(), object.kind()),
        ("batch", "Job") | ("", "Pod")
    )
}

/// The name of a hook without the hash that the modules gave it.
pub(crate) fn stem(object: &Object) -> &str {
    let is_renamed = object.kind() == "Job" && object.annotation(EVENTS).is_some();
    let stem = without_hash(object.name()).filter(|_| is_renamed);
    stem.unwrap_or(object.name())
}

/// None for a name that does not end as a hook Job's does.
pub(crate) fn without_hash(name: &str) -> Option<&str> {
    let (stem, hash) = name.rsplit_once('-')?;
    (hash.len() == HASH_LENGTH && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(stem)
}

/// Whether two Jobs are one hook, with whatever specs.
#[cfg(feature = "cli")]
pub(crate) fn is_same_hook(one: &Object, other: &Object) -> bool {
    stem(one) == stem(other) && one.annotation(EVENTS) == other.annotation(EVENTS)
}

/// What [`stem`] gives for the hook Job that its chart calls `name`.
pub(super) fn stem_for(name: &str) -> &str {
    let cut = name.get(..STEM_LENGTH).unwrap_or(name);
    cut.strip_suffix('-').unwrap_or(cut)
}
