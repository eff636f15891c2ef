//! Deletes an object and makes it again: when a field that cannot change has to, or to run a hook again.

use std::rc::Rc;
use std::time::Duration;

use http::Method;
use tokio::time::Instant;

use super::attempt::{Attempt, Stop};
use super::run::{Mode, Recreate};
use crate::cluster::api::handle::Detail;
use crate::cluster::api::quirks::{self, Refusal};
use crate::cluster::api::writes::Apply;
use crate::cluster::live::census::{self, Census};
use crate::cluster::live::poll;
use crate::cluster::ownership::claim::{self, Claim, Sharing};
use crate::cluster::ownership::declared::Declared;
use crate::cluster::ownership::family::{Family, Member};
use crate::cluster::ownership::guard::{Guard, Purpose};
use crate::cluster::ownership::labels;
use crate::cluster::report::{Change, Outcome};
use crate::manifest::Object;
use crate::problem::Fault;

/// A controller may keep writing to an object between our reading and our deleting.
const ATTEMPTS: usize = 20;

/// Objects that are recreated within this time of each other share one census.
const CENSUS_LIFE: Duration = Duration::from_secs(5);

/// Why an object has to go.
pub(super) enum Need {
    /// What the server says of the fields that cannot change.
    Immutable(Vec<Fault>),
    /// It is a hook that has `failed` or `changed`. That needs no flag.
    Rerun(&'static str),
}

impl Need {
    /// The error if the object stays, because of `obstacle`.
    fn unmet(&self, obstacle: Option<&str>) -> Stop {
        let mut faults = match self {
            Self::Immutable(faults) => faults.clone(),
            Self::Rerun(what) => vec![Fault::whole(&format!(
                "the hook has {what} and must run again; delete it, and the next apply runs it"
            ))],
        };
        faults.extend(obstacle.map(Fault::whole));
        Stop::Faults(faults)
    }
}

/// Follows `refusal`, which is about immutable fields and nothing else.
pub(super) async fn instead(attempt: &mut Attempt<'_>, refusal: Refusal) -> Result<Change, Stop> {
    // A creation can be refused in the same words.
    match attempt.run.cluster.read(attempt.at, Detail::Whole).await? {
        Some(live) => replace(attempt, live, &Need::Immutable(refusal.faults())).await,
        None => Err(refusal.into()),
    }
}

/// Deletes only a version of `live` that the claim and the guard have passed.
pub(super) async fn replace(
    attempt: &mut Attempt<'_>,
    mut live: Object,
    need: &Need,
) -> Result<Change, Stop> {
    let (run, at, object) = (attempt.run, attempt.at, attempt.desired.object());
    let cluster = run.cluster;
    let mut attempts = 0;
    let takes_along = loop {
        let judged = judge(attempt, &live, need).await;
        let is_told = run.options.mode != Mode::Prove;
        let takes_along = judged.map_err(|why| need.unmet(is_told.then_some(&why)))?;
        // The server validates a new object before it notices that the name is taken. So an invalid
        // one deletes nothing.
        if attempts == 0
            && let Err(refusal) = cluster.rehearse(Method::POST, at, object).await
            && !refusal.is_already_there()
        {
            return Err(refusal.into());
        }
        if run.options.mode == Mode::Predict {
            let change = attempt.change(Outcome::Recreated, &live);
            let sides = (Some(live), Some(object.clone()));
            return Ok(Change {
                takes_along,
                sides,
                ..change
            });
        }
        attempts += 1;
        match cluster.delete(at, &live).await {
            Err(refusal) if refusal.status == Some(409) && attempts < ATTEMPTS => {}
            deleted => break deleted.map(|()| takes_along)?,
        }
        match cluster.read(at, Detail::Whole).await? {
            Some(now) if now.uid() == live.uid() => live = now,
            None => break takes_along,
            Some(_) => {
                let message = "it was to be recreated, and someone else has done so meanwhile; run this again";
                return Err(message.to_owned().into());
            }
        }
    };
    poll::until_gone(cluster, at, &live, cluster.timeout).await?;
    match attempt.send(Detail::Metadata, false).await {
        Ok(stored) => Ok(Change {
            takes_along,
            ..attempt.change(Outcome::Recreated, &stored.object)
        }),
        Err(stop) => {
            let mut faults = stop.into_faults();
            faults.push(Fault::whole(match put_back(attempt, live).await {
                true => "it was deleted to be recreated, and has been put back as it was",
                false => "it was deleted to be recreated, and is GONE until this is fixed",
            }));
            Err(Stop::Faults(faults))
        }
    }
}

/// What goes with `live`, or why it is not recreated.
async fn judge(
    attempt: &mut Attempt<'_>,
    live: &Object,
    need: &Need,
) -> Result<Vec<String>, String> {
    let (run, object) = (attempt.run, attempt.desired.object());
    let (nothing, nobody) = (Declared::default(), Family::default());
    let guard = Guard {
        purpose: Purpose::Recreate,
        declared: &nothing,
        family: &nobody,
        state_namespace: run.settings.state_namespace(),
    };
    let member = Member::of(live);
    for version in [&Member::of(object), &member] {
        guard.judge(version).reason_to_keep.map_or(Ok(()), Err)?;
    }
    let sharing = match claim::of(live, &run.managers) {
        Claim::Shared(sharing) => Some(sharing),
        // This may be the first apply, which has just found it so.
        _ => claim::standing_share(live)
            .or(object.annotation(labels::SHARED).map(|_| Sharing::Noted)),
    };
    if let Some(sharing) = sharing {
        let name = labels::reference(&live.identity());
        return Err(format!(
            "it is not recreated, since it is shared: {sharing}\n\
             `ekn reclaim --object {name}` makes it this configuration's."
        ));
    }
    let allowed = (run.options.recreate.as_ref())
        .filter(|leave| leave.any_object || matches!(need, Need::Rerun(_)));
    let Some(Recreate { declared, .. }) = allowed else {
        return Err("--allow-recreate deletes the object and makes it again".to_owned());
    };
    let census = census_for(attempt, live, declared).await?;
    let family = &census.family;
    let judgement = Guard {
        declared,
        family,
        ..guard
    }
    .judge(&member);
    judgement.reason_to_keep.map_or(Ok(()), Err)?;
    if let Some(gap) = census.gaps.first() {
        let count = census.gaps.len();
        (attempt.warnings).push(format!(
            "it may own objects of {count} kinds that could not be searched, such as {gap}"
        ));
    }
    let named = judgement
        .along
        .iter()
        .filter(|casualty| casualty.is_worth_naming());
    Ok(named
        .map(|casualty| casualty.member.identity.to_string())
        .collect())
}

async fn census_for(
    attempt: &Attempt<'_>,
    live: &Object,
    declared: &Declared,
) -> Result<Rc<Census>, String> {
    let (run, identity) = (attempt.run, live.identity());
    let mut known = run.censuses.lock().await;
    let namespace = identity.namespace.clone();
    if let Some((_, census)) = known
        .get(&namespace)
        .filter(|(read, _)| read.elapsed() < CENSUS_LIFE)
    {
        return Ok(Rc::clone(census));
    }
    let census = census::take(run.cluster, &[identity], declared).await;
    let unknown =
        |why| format!("it is not recreated, since what it owns could not be searched: {why}");
    let census = Rc::new(census.map_err(unknown)?);
    known.insert(namespace, (Instant::now(), Rc::clone(&census)));
    Ok(census)
}

/// A dry run allocates no address or port, so a Service can pass it and then find its own taken.
/// Other kinds are not put back: a Job would run again.
pub(super) async fn put_back(attempt: &Attempt<'_>, mut old: Object) -> bool {
    if (old.group(), old.kind()) != ("", "Service") {
        return false;
    }
    quirks::prepare(&mut old);
    old.0.shift_remove("status");
    let how = Apply {
        manager: &attempt.desired.manager,
        force: true,
        only_if_absent: false,
        dry_run: false,
        detail: Detail::Metadata,
    };
    attempt
        .run
        .cluster
        .apply(&attempt.at.resource.address_of(&old), &old, &how)
        .await
        .is_ok()
}
