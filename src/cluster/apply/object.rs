//! Applies one object, and says what that did.

use std::time::Duration;

use super::{Attempted, Mode, Run, adopt, marks, predict, recreate};
use crate::cluster::discovery::Address;
use crate::cluster::handle::{Apply, Detail};
use crate::cluster::plan::Desired;
use crate::cluster::poll::{self, Poll};
use crate::cluster::quirks::{Conflict, Refusal};
use crate::cluster::report::{Change, Event, Failure, Fault, Lack, Outcome, Taken};
use crate::cluster::{diff, fields, owners};
use crate::manifest::Object;
use crate::{resolve, secret};

/// They own a field on nearly everything, so taking one from them is not news. This is not the
/// list of those who deliver objects, which pruning has.
const CONTROL_PLANE: &[&str] = &["kube-apiserver", "kube-controller-manager"];

/// How long a server, or its peers, may go on with a CRD's earlier state.
const NEW_KIND_LAG: Duration = Duration::from_secs(10);
const NEW_SCHEMA_LAG: Duration = Duration::from_secs(2);

pub(super) struct Attempt<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) desired: &'a Desired,
    pub(super) at: &'a Address,
    pub(super) dry_run: bool,
    pub(super) warnings: Vec<String>,
    taken: Vec<Taken>,
}

/// Why an object was not applied.
pub(super) enum Stop {
    Refused(Refusal),
    Faults(Vec<Fault>),
}

pub(super) struct Stored {
    pub(super) object: Object,
    created: bool,
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Faults(vec![Fault::whole(&message)])
    }
}

/// `live` is the object as it was just read, if it was.
pub(super) async fn apply(
    run: &Run<'_>,
    desired: &Desired,
    at: &Address,
    live: Option<Object>,
) -> Attempted {
    // Once stored, an APIService takes over its group, and the server would dial its Service.
    let only_tried = run.options.mode == Mode::Prove && at.resource.kind == "APIService";
    let live = marks::look_again(run, desired, at, live).await;
    let marked = live.as_ref().and_then(|live| marks::add(desired, live));
    let mut attempt = Attempt {
        run,
        desired: marked.as_ref().unwrap_or(desired),
        at,
        dry_run: only_tried || run.options.mode == Mode::Predict,
        warnings: Vec::new(),
        taken: Vec::new(),
    };
    let result = attempt.converge(live).await;
    attempt.conclude(result)
}

impl Attempt<'_> {
    async fn converge(&mut self, mut live: Option<Object>) -> Result<Change, Stop> {
        let (object, manager) = (self.desired.object(), &self.desired.manager);
        let predicting = self.run.options.mode == Mode::Predict;
        if let Some(home) = self.run.new_home(object).filter(|_| predicting) {
            let reason = format!("its {home} is not there yet");
            return Ok(predict::unchecked(self.desired, None, &reason));
        }
        if let Some(live) = &live
            && !poll::is_terminating(live)
            && !adopt::is_due(self, live)
            && fields::is_settled(object, live, manager)
        {
            return Ok(self.change(Outcome::Unchanged, live));
        }
        let dying = match live.take_if(|live| poll::is_terminating(live)) {
            Some(dying) => dying,
            None => match self.write(live).await? {
                Written::Done(change) => return Ok(*change),
                Written::Dying(dying) => dying,
            },
        };
        // The server accepts a change to an object that it is about to remove.
        if predicting {
            let reason = "the live one is being deleted";
            return Ok(predict::unchecked(self.desired, None, reason));
        }
        let cluster = self.run.cluster;
        let note = format!(
            "waiting for {} to finish being deleted",
            self.desired.subject()
        );
        cluster.tell(Event::Note(&note));
        poll::until_gone(cluster, self.at, &dying, cluster.timeout).await?;
        match self.write(None).await? {
            Written::Done(change) => Ok(*change),
            Written::Dying(_) => Err("something deletes it as soon as it is made"
                .to_owned()
                .into()),
        }
    }

    async fn write(&mut self, mut live: Option<Object>) -> Result<Written, Stop> {
        let (cluster, predicting) = (self.run.cluster, self.run.options.mode == Mode::Predict);
        if let Some(live) = &live {
            self.take_from_environment(live)?;
            self.refuse_to_empty(live)?;
        }
        // Only a comparison needs more than the metadata back.
        let detail = match live.is_some() || predicting {
            true => Detail::Whole,
            false => Detail::Metadata,
        };
        let mut stored = match self.send(detail).await {
            Ok(stored) => stored,
            Err(stop) => return self.after_stop(stop, live).await,
        };
        if poll::is_terminating(&stored.object) {
            return Ok(Written::Dying(stored.object));
        }
        if predicting && live.is_none() && !stored.created {
            live = cluster.read(self.at, Detail::Whole).await?;
        }
        let adopted = match adopt::take_over(self, &mut stored).await {
            Ok(adopted) => adopted,
            Err(stop) => return self.after_stop(stop, live).await,
        };
        let outcome = match &live {
            _ if stored.created => Outcome::Created,
            Some(live) if !adopted && self.same(live, &stored.object) => Outcome::Unchanged,
            _ => Outcome::Changed,
        };
        self.look_for_leftovers(&stored.object);
        if let Some(live) = &live {
            self.tell_what_a_unit_loses(live, &stored.object);
        }
        let mut change = self.change(outcome, &stored.object);
        if predicting && outcome != Outcome::Unchanged {
            change.sides = (live, Some(stored.object));
        }
        Ok(Written::Done(Box::new(change)))
    }

    async fn after_stop(&mut self, stop: Stop, live: Option<Object>) -> Result<Written, Stop> {
        let Stop::Refused(refusal) = stop else {
            return Err(stop);
        };
        let change = self.after_refusal(refusal, live).await?;
        Ok(Written::Done(Box::new(change)))
    }

    async fn after_refusal(
        &mut self,
        refusal: Refusal,
        mut live: Option<Object>,
    ) -> Result<Change, Stop> {
        let is_about_a_stand_in = |fault: &Fault| fault.message.contains(resolve::STAND_IN);
        if self.run.options.mode == Mode::Prove && refusal.faults().iter().any(is_about_a_stand_in)
        {
            let mut faults = refusal.faults();
            faults.retain(|fault| !is_about_a_stand_in(fault));
            if !faults.is_empty() {
                return Err(Stop::Faults(faults));
            }
            let mut change = Change::new(self.desired.subject(), Outcome::Unchanged);
            change.reason = Some("the server objects only to the stand-in for a secret".to_owned());
            return Ok(change);
        }
        let is_invalid = refusal.status == Some(422);
        // A list shows only what has our label.
        if live.is_none() && is_invalid && self.run.options.mode != Mode::Prove {
            live = self
                .run
                .cluster
                .read(self.at, Detail::Whole)
                .await
                .ok()
                .flatten();
        }
        if let Some(live) = &live
            && is_invalid
            && adopt::is_due(self, live)
            && let Some(change) = adopt::before_applying(self, live).await?
        {
            return Ok(change);
        }
        if refusal.is_immutable() {
            return recreate::instead(self, refusal).await;
        }
        let Some(reason) = predict::excuse(self.run, self.desired.object(), &refusal) else {
            return Err(refusal.into());
        };
        let live = match live {
            Some(live) => Some(live),
            None => self.run.cluster.read(self.at, Detail::Whole).await?,
        };
        Ok(predict::unchecked(self.desired, live, &reason))
    }

    /// First without force, since only a refusal says who owns what.
    pub(super) async fn send(&mut self, detail: Detail) -> Result<Stored, Stop> {
        let mut how = Apply {
            manager: &self.desired.manager,
            force: self.run.options.mode == Mode::Prove,
            dry_run: self.dry_run,
            detail,
        };
        let (mut new_kind, mut new_schema) = (Poll::new(NEW_KIND_LAG), Poll::new(NEW_SCHEMA_LAG));
        let redefined = self.run.crd_outcome(self.desired.object());
        let redefined = redefined.filter(|_| !self.dry_run);
        loop {
            let refusal = match self
                .run
                .cluster
                .apply(self.at, self.desired.object(), &how)
                .await
            {
                Ok((object, reply)) => {
                    self.warnings.extend(reply.warnings);
                    // If the answer to a creation was lost, the second try finds our own work.
                    let only_ours = fields::managers(&object).all(|name| name == how.manager);
                    let found_again = reply.retried && detail == Detail::Metadata && only_ours;
                    let created = reply.status == 201 || found_again;
                    return Ok(Stored { object, created });
                }
                Err(refusal) => refusal,
            };
            let conflicts = refusal.conflicts();
            let misfit = refusal.is_about_the_schema() || refusal.status == Some(422);
            let again = match redefined {
                _ if !conflicts.is_empty() && !how.force => {
                    self.take(conflicts)?;
                    how.force = true;
                    true
                }
                Some(_) if refusal.is_unserved_kind() => new_kind.again().await,
                Some(Outcome::Changed) if misfit => new_schema.again().await,
                _ => false,
            };
            if !again {
                return Err(refusal.into());
            }
        }
    }

    fn take(&mut self, mut conflicts: Vec<Conflict>) -> Result<(), Stop> {
        // An autoscaler's or a person's scaling is never our own doing.
        conflicts.retain(|c| {
            c.by_scaling
                || !(self.run.ours.contains(c.manager.as_str())
                    || c.manager == self.desired.manager)
        });
        if !self.run.options.force && !conflicts.is_empty() {
            let fault = |c: &Conflict| {
                let message = format!("owned by \"{}\"; without --no-force it is taken", c.manager);
                Fault::at(&c.field, &message)
            };
            return Err(Stop::Faults(conflicts.iter().map(fault).collect()));
        }
        for Conflict {
            field,
            manager,
            by_scaling,
        } in conflicts
        {
            if !CONTROL_PLANE.contains(&manager.as_str()) {
                self.taken.push(Taken { field, manager });
            } else if by_scaling {
                let text = "each apply undoes a HorizontalPodAutoscaler; leave the field out";
                self.warnings.push(format!("{field}: {text}"));
            }
        }
        Ok(())
    }

    /// Ownership counts too, since it decides what a later apply removes.
    fn same(&self, live: &Object, stored: &Object) -> bool {
        let owned = |o| fields::applied_by(o, &self.desired.manager).map(|e| &e["fieldsV1"]);
        live.metadata("resourceVersion") == stored.metadata("resourceVersion") && !self.dry_run
            || owned(live) == owned(stored) && diff::content(live) == diff::content(stored)
    }

    pub(super) fn change(&self, outcome: Outcome, stored: &Object) -> Change {
        let mut change = Change::new(self.desired.subject(), outcome);
        change.uid = Some(poll::uid(stored).to_owned());
        change.owners = owners::references(stored);
        change
    }

    /// Whatever the server said may quote a secret of the object.
    fn conclude(mut self, result: Result<Change, Stop>) -> Attempted {
        let mask = |text: &str| secret::mask_message(self.desired.object(), text);
        let mut lacks = None;
        let result = result.map_err(|stop| match stop {
            Stop::Faults(faults) => faults,
            Stop::Refused(mut refusal) => {
                self.warnings.append(&mut refusal.warnings);
                let Some(name) = refusal.missing_namespace() else {
                    return refusal.faults();
                };
                lacks = Some(Lack::Namespace(name.to_owned()));
                vec![Fault::whole(&format!(
                    "the Namespace \"{name}\" does not exist"
                ))]
            }
        });
        let mut warnings: Vec<String> = Vec::new();
        for warning in self.warnings.iter().map(|warning| mask(warning)) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        match result {
            Ok(change) => Ok(Change {
                warnings,
                taken: self.taken,
                ..change
            }),
            Err(mut faults) => {
                for fault in &mut faults {
                    fault.message = mask(&fault.message);
                    fault.field = fault.field.as_deref().map(mask);
                }
                let subject = self.desired.subject();
                Err(Box::new(Failure {
                    subject,
                    faults,
                    warnings,
                    lacks,
                }))
            }
        }
    }
}

enum Written {
    Done(Box<Change>),
    Dying(Object),
}
