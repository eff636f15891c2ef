//! The requests that apply one object, and what the server said to them.

use std::borrow::Cow;
use std::time::Duration;

use super::repair::{self, Repair};
use super::run::{Attempted, Mode, Run};
use crate::cluster::api::discovery::Address;
use crate::cluster::api::handle::Detail;
use crate::cluster::api::quirks::{self, Conflict, Refusal};
use crate::cluster::api::writes::Apply;
use crate::cluster::live::poll::Poll;
use crate::cluster::ownership::managers::CONTROL_PLANE;
use crate::cluster::ownership::{fields, labels};
use crate::cluster::plan::Desired;
use crate::cluster::report::{Change, Outcome, Taken};
use crate::manifest::Object;
use crate::problem::{Fault, Lack, ObjectError};
use crate::redact;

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
    pub(super) created: bool,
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

impl Stop {
    pub(super) fn into_faults(self) -> Vec<Fault> {
        match self {
            Self::Refused(refusal) => refusal.faults(),
            Self::Faults(faults) => faults,
        }
    }
}

impl<'a> Attempt<'a> {
    pub(super) fn new(run: &'a Run<'a>, desired: &'a Desired, at: &'a Address) -> Self {
        // Once stored, an APIService takes over its group, and the server would dial its Service.
        let only_tried =
            run.options.mode.is_for_a_throwaway_server() && at.resource.kind == "APIService";
        Self {
            run,
            desired,
            at,
            dry_run: only_tried || run.options.mode == Mode::Predict,
            warnings: Vec::new(),
            taken: Vec::new(),
        }
    }

    /// First without force, since only a refusal says who owns what.
    pub(super) async fn send(
        &mut self,
        detail: Detail,
        only_if_absent: bool,
    ) -> Result<Stored, Stop> {
        let mut how = Apply {
            manager: &self.desired.manager,
            force: self.run.options.mode == Mode::Prove,
            only_if_absent,
            dry_run: self.dry_run,
            detail,
        };
        let (mut new_kind, mut new_schema) = (Poll::new(NEW_KIND_LAG), Poll::new(NEW_SCHEMA_LAG));
        let redefined = self.run.crd_outcome(self.desired.object());
        let redefined = redefined.filter(|_| !self.dry_run);
        let (cluster, mut body) = (self.run.cluster, Cow::Borrowed(self.desired.object()));
        let mut repaired = false;
        loop {
            let refusal = match cluster.apply(self.at, &body, &how).await {
                Ok((object, reply)) => {
                    self.warnings.extend(reply.warnings);
                    let created = reply.status == 201;
                    return Ok(Stored { object, created });
                }
                Err(refusal) => refusal,
            };
            if let Some(mended) = quirks::without_refused_nulls(&body, &refusal) {
                body = Cow::Owned(mended);
                continue;
            }
            if !repaired && !only_if_absent {
                match repair::after(&refusal, cluster, self.at, &body, &how).await? {
                    Repair::Impossible => {}
                    Repair::Made => {
                        repaired = true;
                        continue;
                    }
                    Repair::Predicted(object) => {
                        let created = false;
                        return Ok(Stored { object, created });
                    }
                }
            }
            let conflicts = refusal.conflicts();
            let misfit = refusal.is_about_the_schema() || refusal.status == Some(422);
            let again = match redefined {
                _ if only_if_absent && refusal.status == Some(409) => false,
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
                || !(self.run.managers.is_own(&c.manager) || c.manager == self.desired.manager)
        });
        if !self.run.options.force && !conflicts.is_empty() {
            let fault = |c: &Conflict| {
                let message = format!(
                    "owned by \"{}\"; without --no-force, ekn takes it over",
                    c.manager
                );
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
    pub(super) fn same(&self, live: &Object, stored: &Object) -> bool {
        let owned = |o| {
            fields::applied_by(o, &self.desired.manager).map(|e| (&e["apiVersion"], &e["fieldsV1"]))
        };
        live.metadata("resourceVersion") == stored.metadata("resourceVersion") && !self.dry_run
            || owned(live) == owned(stored) && quirks::content(live) == quirks::content(stored)
    }

    pub(super) fn change(&self, outcome: Outcome, stored: &Object) -> Change {
        let mut change = Change::new(self.desired.subject(), outcome);
        change.uid = Some(stored.uid().to_owned());
        change
    }

    /// Whatever the server said may quote a secret of the object.
    pub(super) fn conclude(mut self, result: Result<Change, Stop>) -> Attempted {
        let mask = |text: &str| redact::mask_message(self.desired.object(), text);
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
            Ok(mut change) => {
                // Who added the object is no part of a diff.
                for side in [&mut change.sides.0, &mut change.sides.1]
                    .into_iter()
                    .flatten()
                {
                    side.remove_annotation(labels::ADDED);
                }
                for taken in &mut self.taken {
                    taken.field = mask(&taken.field);
                }
                Ok(Change {
                    warnings,
                    reason: change.reason.as_deref().map(mask),
                    taken: self.taken,
                    ..change
                })
            }
            Err(mut faults) => {
                for fault in &mut faults {
                    quirks::advise(self.desired.object(), fault);
                    redact::mask_fault(self.desired.object(), fault);
                }
                let subject = self.desired.subject();
                Err(Box::new(ObjectError {
                    subject,
                    faults,
                    warnings,
                    lacks,
                }))
            }
        }
    }
}
