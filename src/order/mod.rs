//! The one order of applying: priority barriers, and on top of them gates, which hold some objects
//! until others are sent or ready. Every command and output takes its order from here, and nothing
//! here touches a server.

mod after;
mod backwards;
mod chain;
mod gate;
mod hook;
mod rank;
mod schedule;

use std::fmt;

pub use after::Reference;
pub use backwards::backwards;
pub use gate::{Cause, Gate};
#[cfg(feature = "cli")]
pub(crate) use hook::is_same_hook;
pub use hook::{Events, Hook, Phase, Release};
pub(crate) use hook::{is_run, stem, without_hash};
pub use rank::Rank;
pub(crate) use rank::{Home, is_home, is_workload};
pub(crate) use schedule::Schedule;

use crate::bundle::{Item, Settings};
use crate::problem::{Fault, Listing, ObjectError};

/// An object to be put in order.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub item: &'a Item,
    /// The unit whose turn it takes.
    pub unit: Option<&'a str>,
    /// Each group goes through all its barriers before the next begins.
    pub group: usize,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Hook(Phase),
    /// A hook whose event this is not. It holds nothing, and nothing holds it.
    Skipped,
}

/// How far an object must have come before what it holds may follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Until {
    #[default]
    Sent,
    Ready,
}

/// The gates that depend on a run's flags. The default is a whole `kubeapply` with none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// What a unit needs of its dependencies, if anything.
    pub dependencies: Option<Until>,
    /// What a post-hook needs of its release's workloads.
    pub workloads: Until,
}

/// The priority barrier of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Turn {
    pub group: usize,
    pub rank: Rank,
}

/// Members that are sent together. All indices are those of the members given to [`Order::new`].
#[derive(Clone, Debug)]
pub struct Barrier {
    pub turn: Turn,
    pub members: Vec<usize>,
    /// The gates whose objects must have become ready since the barrier before.
    pub awaits: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Order {
    /// The order of a run in which all that can be sent is sent before anything becomes ready.
    pub barriers: Vec<Barrier>,
    pub gates: Vec<Gate>,
    turns: Vec<Turn>,
    /// The gates, each after those that hold its own objects.
    opened: Vec<usize>,
}

/// Objects whose gates cannot be read, or can never open.
#[derive(Debug)]
pub struct Unordered(pub Vec<ObjectError>);

impl<'a> Member<'a> {
    /// For a reader that cannot know what is on the cluster: no hook is skipped, and each takes its
    /// place in an install if it has one.
    pub fn of(settings: &Settings, item: &'a Item) -> Self {
        Self {
            item,
            unit: item.unit.as_deref(),
            group: 0,
            role: Hook::of(settings, item).map_or(Role::Plain, |h| Role::Hook(h.usual_phase())),
        }
    }
}

impl Order {
    /// Fails if objects wait for each other.
    pub fn new(
        settings: &Settings,
        members: &[Member<'_>],
        rules: Rules,
    ) -> Result<Self, Unordered> {
        let turns = rank::turns(settings, members);
        let gates = gate::all(settings, members, &turns, rules)?;
        match Self::through(turns, gates) {
            (order, None) => Ok(order),
            (order, Some(cycle)) => Err(Unordered::cycle(members, &order.gates, &cycle)),
        }
    }

    /// By the barriers alone, for a reader that must go on where [`Self::new`] fails.
    #[cfg(feature = "cli")]
    pub(crate) fn ungated(settings: &Settings, members: &[Member<'_>]) -> Self {
        Self::through(rank::turns(settings, members), Vec::new()).0
    }

    /// With a cycle, if one keeps members out of the barriers.
    fn through(turns: Vec<Turn>, gates: Vec<Gate>) -> (Self, Option<Vec<(usize, usize)>>) {
        let mut schedule = Schedule::new(turns.clone(), &gates);
        let mut barriers = Vec::new();
        let mut awaits = Vec::new();
        loop {
            if let Some((turn, members)) = schedule.take() {
                schedule.finish(turn, members.iter().copied());
                barriers.push(Barrier {
                    turn,
                    members,
                    awaits: std::mem::take(&mut awaits),
                });
                continue;
            }
            let reached = schedule.reached();
            if reached.is_empty() {
                break;
            }
            for gate in reached {
                schedule.open(gate);
                awaits.extend((!gates[gate].holds.is_empty()).then_some(gate));
            }
        }
        let (cycle, opened) = (schedule.cycle(), schedule.into_opened());
        let order = Self {
            barriers,
            gates,
            turns,
            opened,
        };
        (order, cycle)
    }

    /// Raises each member from its `least` wave to one past all that it waits for. Going wave by
    /// wave, each when the one before is ready, passes every gate but those on foreign objects.
    pub fn waves(&self, least: Vec<i64>) -> Vec<i64> {
        self.carry(least, |gate, wave| {
            wave.saturating_add(i64::from(gate.cause != Cause::Home))
        })
    }

    /// The order of a real run, in which gates open whenever their objects are ready.
    #[cfg(feature = "cli")]
    pub(crate) fn schedule(&self) -> Schedule<'_, Turn> {
        Schedule::new(self.turns.clone(), &self.gates)
    }

    /// Raises the value of each member to that of whatever it waits for, after `step`.
    fn carry<T: Copy + Ord>(&self, mut values: Vec<T>, step: impl Fn(&Gate, T) -> T) -> Vec<T> {
        for gate in self.opened.iter().map(|&index| &self.gates[index]) {
            if let Some(most) = gate.awaited().map(|index| values[index]).max() {
                for &held in &gate.holds {
                    values[held] = values[held].max(step(gate, most));
                }
            }
        }
        values
    }
}

impl Unordered {
    /// `cycle` has each member with the gate at which it waits for the next.
    fn cycle(members: &[Member<'_>], gates: &[Gate], cycle: &[(usize, usize)]) -> Self {
        let link = |(&(member, gate), &(next, _)): (&(usize, usize), &(usize, usize))| {
            let (next, cause) = (members[next].item.object.identity(), &gates[gate].cause);
            let message = format!("waits for {next} ({cause})");
            ObjectError::because(members[member].item.subject(), &message)
        };
        let mut errors: Vec<_> = cycle
            .iter()
            .zip(cycle.iter().cycle().skip(1))
            .map(link)
            .collect();
        let has_hook = (cycle.iter()).any(|&(_, gate)| matches!(gates[gate].cause, Cause::Hook(_)));
        let fix = match has_hook {
            true => {
                "this is a cycle: remove a gate, or give an object another `ekn.release`, so that it does not wait for these hooks"
            }
            false => "this is a cycle: remove one of its gates",
        };
        if let Some(last) = errors.last_mut() {
            last.faults.push(Fault::whole(fix));
        }
        Self(errors)
    }
}

impl fmt::Display for Unordered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Listing::of(&self.0).text("the objects cannot be put in order"))
    }
}

impl std::error::Error for Unordered {}
