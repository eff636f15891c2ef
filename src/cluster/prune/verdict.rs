//! What becomes of one object that a prune has found. Nothing here touches a server.

use std::collections::{BTreeSet, HashSet};

use super::candidate::Candidate;
use super::scope::{Options, Scope};
use crate::bundle::Settings;
use crate::cluster::ownership::claim::{self, Claim};
use crate::cluster::ownership::declared::Declared;
use crate::cluster::ownership::family::{Family, Member};
use crate::cluster::ownership::guard::{Guard, Purpose};
use crate::cluster::ownership::labels;
use crate::cluster::ownership::managers::{self, Managers};
use crate::cluster::report::{Change, Outcome};
use crate::git::Author;
use crate::manifest::Identity;

/// How the user agrees to a deletion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Consent {
    /// By the command alone, which does not cover work that is newer than the checkout.
    #[default]
    Implied,
    /// At a prompt.
    Asked,
    /// By `--yes`.
    Given,
}

pub(crate) struct Request<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) scopes: &'a [Scope],
    pub(crate) declared: &'a Declared,
    pub(crate) options: Options,
    pub(crate) author: Option<&'a Author>,
    pub(crate) consent: Consent,
    /// What the report calls a deletion.
    pub(crate) removal: Outcome,
}

pub(super) enum Verdict {
    /// This run applied it, or it is a controller's copy that nobody asked about.
    Silent,
    Keep(Change),
    Release(Change),
    /// With the uids of all that goes with it.
    Delete(Change, Vec<String>),
}

pub(super) struct Judge<'a> {
    pub(super) request: &'a Request<'a>,
    pub(super) managers: Managers<'a>,
    applied_uids: HashSet<String>,
    applied: HashSet<Identity>,
}

impl<'a> Judge<'a> {
    /// `applied` is what this run applied, or would have.
    pub(super) fn new(request: &'a Request<'a>, applied: &[Change]) -> Self {
        Self {
            request,
            managers: Managers::of(request.settings),
            applied_uids: applied.iter().filter_map(|c| c.uid.clone()).collect(),
            applied: applied.iter().map(|c| c.subject.identity()).collect(),
        }
    }

    /// The verdict that needs no look at other objects, if there is one.
    pub(super) fn by_itself(&self, candidate: &Candidate) -> Option<Verdict> {
        let (request, object) = (self.request, &candidate.object);
        let keep = |reason: String| Some(Verdict::Keep(candidate.kept(reason)));
        let identity = object.identity();
        let identities = || [&identity].into_iter().chain(&candidate.aliases);
        if self.applied_uids.contains(object.uid())
            || identities().any(|i| self.applied.contains(i))
        {
            return Some(Verdict::Silent);
        }
        match identities().find_map(|identity| request.declared.unit_of(identity)) {
            Some(Some(unit)) => return keep(format!("the unit \"{unit}\" still declares it")),
            Some(None) => return keep("the configuration still declares it".to_owned()),
            None => {}
        }
        let Some(scope) = request.scopes.iter().find(|scope| scope.has(object)) else {
            return keep("another environment or unit has taken it meanwhile".to_owned());
        };
        let claim = claim::of(object, &self.managers);
        if let Claim::Shared(sharing) = claim {
            let reason = format!("it is shared, and stays without ekn's marks: {sharing}");
            return Some(Verdict::Release(
                candidate.change(Outcome::Released, Some(reason)),
            ));
        }
        if claim == Claim::Foreign && claim::is_copy(object) && !request.options.verbose {
            return Some(Verdict::Silent);
        }
        if let Some(owner) = object.owners().first() {
            return keep(format!("it is owned by {} {}", owner.kind, owner.name));
        }
        if claim == Claim::Foreign {
            let reason = "neither ekn nor the engine applied it";
            return keep(match managers::names(object, |_| true).as_slice() {
                [] => reason.to_owned(),
                names => format!("{reason}, but {}", names.join(", ")),
            });
        }
        let nobody = Family::default();
        if (self.guard(&nobody).bar_of_its_own(&Member::of(object))).is_some() {
            return Some(self.by_guard(candidate, &nobody, &HashSet::new()));
        }
        let unit = object.annotation(labels::HAND_APPLIED)?;
        if scope.covers_hand_applied(unit) || request.options.prune_protected {
            return None;
        }
        keep(format!(
            "it came from the hand-applied unit \"{unit}\", and is deleted only with --prune-protected"
        ))
    }

    fn guard<'g>(&'g self, family: &'g Family) -> Guard<'g> {
        Guard {
            purpose: Purpose::Remove {
                prune_protected: self.request.options.prune_protected,
            },
            declared: self.request.declared,
            family,
            state_namespace: self.request.settings.state_namespace(),
        }
    }

    /// For an object that is ours and no longer wanted. `going` has the uids that are deleted in any
    /// case, which no report names twice.
    pub(super) fn by_guard(
        &self,
        candidate: &Candidate,
        family: &Family,
        going: &HashSet<String>,
    ) -> Verdict {
        let request = self.request;
        let member =
            (family.get(candidate.uid()).cloned()).unwrap_or_else(|| Member::of(&candidate.object));
        let judgement = self.guard(family).judge(&member);
        let named = (judgement.along.iter())
            .filter(|casualty| casualty.is_worth_naming() && !going.contains(&casualty.member.uid));
        let named = BTreeSet::from_iter(named.map(|casualty| &casualty.member.identity));
        let takes_along = named
            .iter()
            .map(ToString::to_string)
            .chain(judgement.data)
            .collect();

        let newer = |member: &Member| member.added.as_ref()?.beyond(request.author?);
        let newer = (newer(&member).map(|why| format!("it {why}"))).or_else(|| {
            let mut members = judgement.along.iter().map(|casualty| casualty.member);
            members.find_map(|m| {
                Some(format!(
                    "deleting it would also delete {}, which {}",
                    m.identity,
                    newer(m)?
                ))
            })
        });
        let reason_to_keep = judgement.reason_to_keep.or_else(|| {
            let newer = newer
                .as_ref()
                .filter(|_| request.consent == Consent::Implied)?;
            Some(format!(
                "{newer}; update the checkout, or delete it with --yes"
            ))
        });
        if let Some(reason) = reason_to_keep {
            return Verdict::Keep(Change {
                takes_along,
                ..candidate.kept(reason)
            });
        }
        let change = Change {
            takes_along,
            sides: (Some(candidate.stub()), None),
            ..candidate.change(request.removal, newer)
        };
        let along = judgement
            .along
            .iter()
            .map(|casualty| casualty.member.uid.clone());
        Verdict::Delete(change, along.collect())
    }

    pub(super) fn verdict(
        &self,
        candidate: &Candidate,
        family: &Family,
        going: &HashSet<String>,
    ) -> Verdict {
        (self.by_itself(candidate)).unwrap_or_else(|| self.by_guard(candidate, family, going))
    }
}
