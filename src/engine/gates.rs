//! Finds the gates that an engine would pass too early, and says how to arrange the units instead.

use std::collections::BTreeMap;

use super::branch::Branch;
use crate::bundle::{EngineKind, Settings};
use crate::order::{Cause, Gate, Member, Phase, Role, is_home, stem};

pub(super) fn warnings(kind: EngineKind, branch: &Branch<'_>) -> Vec<String> {
    let engine = Engine {
        kind,
        settings: branch.settings,
        members: &branch.members,
    };
    let gates = (branch.order.gates.iter()).filter(|gate| gate.cause != Cause::Home);
    gates.flat_map(|gate| engine.unheld(gate)).collect()
}

struct Engine<'a> {
    kind: EngineKind,
    settings: &'a Settings,
    members: &'a [Member<'a>],
}

impl Engine<'_> {
    fn by_unit(&self, indices: impl Iterator<Item = usize>) -> BTreeMap<Option<&str>, Vec<usize>> {
        let mut units: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for index in indices {
            units
                .entry(self.members[index].unit)
                .or_default()
                .push(index);
        }
        units
    }

    /// The first of them, by the name that the modules know, and how many more there are.
    fn name(&self, indices: &[usize]) -> String {
        let object = &self.members[indices[0]].item.object;
        let mut first = object.identity();
        stem(object).clone_into(&mut first.name);
        match indices.len() - 1 {
            0 => first.to_string(),
            more => format!("{first} and {more} more"),
        }
    }

    /// A warning for each way in which the engine would pass `gate` too early.
    fn unheld(&self, gate: &Gate) -> Vec<String> {
        let (engine, cause) = (self.kind, &gate.cause);
        let (ready, all) = (
            self.by_unit(gate.ready.iter().copied()),
            self.by_unit(gate.awaited()),
        );
        let mut warnings = Vec::new();
        let held = self.by_unit(gate.holds.iter().copied());
        for (&unit, held) in held
            .iter()
            .filter(|(unit, _)| self.settings.is_synced(**unit))
        {
            let mut warn = |awaited: String, fix: String| {
                let held = self.name(held);
                warnings.push(format!(
                    "{engine} will not make {held} wait for {awaited} ({cause})\n  {fix}"
                ));
            };
            for reference in &gate.foreign {
                let fix = "It is not on the branch. Put it into a unit that this one depends on, or make sure that it is there first.";
                warn(reference.subject().to_string(), fix.into());
            }
            for (&other, awaited) in &all {
                let ready = ready.get(&other).map_or(&[][..], Vec::as_slice);
                if self.settings.folder(other) == self.settings.folder(unit) {
                    let early = self.in_flux_stage_of(held, ready);
                    if engine == EngineKind::Flux && !early.is_empty() {
                        warn(
                            self.name(&early),
                            self.how_to_split(unit, other, held, &early),
                        );
                    }
                } else if engine == EngineKind::Argocd
                    && matches!(cause, Cause::Hook(_))
                    && !ready.is_empty()
                {
                    let fix = "Argo CD updates each Application by itself, whatever the units' `dependencies`. Put both into one unit.";
                    warn(self.name(ready), fix.into());
                } else if !self.settings.is_synced_before(other, unit) {
                    warn(self.name(awaited), self.how_to_depend(unit, other));
                }
            }
        }
        warnings
    }

    /// Those of `ready` that Flux does not wait for before it applies `held` from the same folder.
    /// It waits only for Namespaces and CRDs, before all else.
    fn in_flux_stage_of(&self, held: &[usize], ready: &[usize]) -> Vec<usize> {
        let is_first = |index: &usize| is_home(&self.members[*index].item.object);
        let holds_first = held.iter().any(is_first);
        let ready = ready.iter().copied();
        ready
            .filter(|each| holds_first || !is_first(each))
            .collect()
    }

    fn how_to_depend(&self, unit: Option<&str>, other: Option<&str>) -> String {
        match (unit, other) {
            (Some(unit), Some(other))
                if self.settings.is_synced_before(Some(unit), Some(other)) =>
            {
                format!(
                    "The unit \"{other}\" comes after \"{unit}\". Move what is waited for into an earlier unit."
                )
            }
            (Some(unit), Some(other)) => format!(
                "They are in different units. Set: deployment.units.{}.dependencies = [ \"{other}\" ];",
                attribute(unit)
            ),
            _ => "Route both to units, of which one has the other in its `dependencies`.".into(),
        }
    }

    fn how_to_split(
        &self,
        unit: Option<&str>,
        other: Option<&str>,
        held: &[usize],
        awaited: &[usize],
    ) -> String {
        let start = "Flux applies a folder at once.";
        let Some(unit) = unit else {
            return format!("{start} {}", self.how_to_depend(None, None));
        };
        if other != Some(unit) {
            return format!("{start} Give the unit \"{unit}\" a `path` of its own.");
        }
        if self.settings.units[unit].hand_applied {
            return format!(
                "{start} Divide the `modules` of \"{unit}\" between two units, of which the later has the earlier in its `dependencies`."
            );
        }
        let is_post_hook = |&index: &usize| self.members[index].role == Role::Hook(Phase::Post);
        if held.iter().all(is_post_hook) {
            let last = format!("{unit}-last");
            return format!(
                "{start} Split the unit:\n    \
                 deployment.units.{} = {{ path = \"{last}\"; dependencies = [ \"{unit}\" ]; }};\n  \
                 Then set `ekn.deploymentUnit = \"{last}\"` on {}.",
                attribute(&last),
                self.name(held)
            );
        }
        let first = format!("{unit}-first");
        let (option, new) = (attribute(unit), attribute(&first));
        let earlier = self.settings.units[unit].dependencies.iter();
        let earlier: String = earlier.map(|name| format!("\"{name}\" ")).collect();
        format!(
            "{start} Split the unit:\n    \
             deployment.units.{new} = {{ path = \"{first}\"; dependencies = [ {earlier}]; }};\n    \
             deployment.units.{option}.dependencies = [ \"{first}\" ];\n  \
             Then set `ekn.deploymentUnit = \"{first}\"` on {}, and on what that needs, such as its Namespace, account and Secrets.",
            self.name(awaited)
        )
    }
}

/// `name` as Nix takes it in a path of attributes.
fn attribute(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && (name.chars()).all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    match is_plain {
        true => name.to_owned(),
        false => format!("{name:?}"),
    }
}
