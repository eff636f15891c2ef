//! What a validation found. `--output json` is this.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, bail};
use serde::{Serialize, Serializer};

use super::policies;
use crate::bundle::Item;
use crate::cluster::Change;
use crate::cluster::plan::Plan;
use crate::problem::{Fault, Listing, ObjectError, Subject, objects};

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// The API server's version.
    pub server: String,
    /// As they were sent.
    #[serde(serialize_with = "count")]
    pub(super) accepted: Vec<Item>,
    pub rejected: Vec<ObjectError>,
    pub warnings: Vec<Warning>,
    pub unchecked: Vec<Unchecked>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<Upgrade>,
    #[serde(skip)]
    pub warnings_are_errors: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade {
    /// The earlier generation, as the user named it.
    pub from: String,
    /// What would be recreated, and what a prune would do.
    pub changes: Vec<Change>,
    /// The objects of the earlier generation that could not be applied.
    pub left_out: Vec<Subject>,
}

#[derive(Debug, Serialize)]
pub struct Warning {
    /// `None` for one about the configuration as a whole.
    #[serde(flatten)]
    pub subject: Option<Subject>,
    pub message: String,
}

/// An object that was not judged, or not in every respect.
#[derive(Debug, Serialize)]
pub struct Unchecked {
    #[serde(flatten)]
    pub subject: Subject,
    pub reason: String,
}

impl Report {
    pub fn accepted(&self) -> impl ExactSizeIterator<Item = Subject> {
        self.accepted.iter().map(Item::subject)
    }

    /// `by kube-apiserver v1.34.3`, and what the upgrade was from.
    pub fn setting(&self) -> String {
        let by = format!("by kube-apiserver {}", self.server);
        match &self.upgrade {
            Some(Upgrade { from, .. }) => format!("{by}, in an upgrade from {from}"),
            None => by,
        }
    }

    /// The error that ends the run, if it fails.
    pub fn error(&self) -> Option<anyhow::Error> {
        let count = self.rejected.len();
        if count == 0 {
            let warnings = match self.warnings.len() {
                _ if !self.warnings_are_errors => return None,
                0 => return None,
                1 => "there is 1 warning".to_owned(),
                count => format!("there are {count} warnings"),
            };
            return Some(anyhow!(
                "{warnings}, and --warnings-as-errors or `validation.warningsAsErrors` is set"
            ));
        }
        let of = objects(self.accepted.len() + count);
        let verb = if count == 1 { "was" } else { "were" };
        let headline = format!("{count} of {of} {verb} rejected {}", self.setting());
        let mut text = Listing::of(&self.rejected).text(&headline);
        if self.rejected.iter().any(|failure| failure.lacks.is_some()) {
            text.push_str(
                "\n\n  If the real cluster already has a missing Namespace or CRD, add it to \
                 `validation.prerequisites`\n  or --prerequisites. If a hand-applied unit has it, use --all. \
                 To skip kinds that have no CRD, use --skip-unknown-kinds.",
            );
        }
        Some(anyhow!(text))
    }

    pub(super) fn leave_unchecked(&mut self, item: &Item, reason: &str) {
        self.unchecked.push(Unchecked {
            subject: item.subject(),
            reason: reason.to_owned(),
        });
    }

    pub(super) fn warn(
        &mut self,
        subject: Option<&Subject>,
        messages: impl IntoIterator<Item = String>,
    ) {
        let warning = |message| Warning {
            subject: subject.cloned(),
            message,
        };
        self.warnings.extend(messages.into_iter().map(warning));
    }

    /// Takes what was found before anything was sent.
    pub(super) fn take_findings(&mut self, plan: &mut Plan) {
        self.rejected.append(&mut plan.refused);
        self.warn(None, std::mem::take(&mut plan.warnings));
    }

    pub(super) fn refuse_prerequisites(&self, failures: Vec<ObjectError>) -> Result<()> {
        if !failures.is_empty() {
            let headline = format!(
                "kube-apiserver {} rejected `validation.prerequisites`",
                self.server
            );
            bail!(Listing::of(&failures).text(&headline));
        }
        Ok(())
    }

    /// Puts `item` among the accepted, or with `faults` among the rejected.
    pub(super) fn judge(&mut self, item: Item, faults: Vec<Fault>, warnings: Vec<String>) {
        self.warn(Some(&item.subject()), warnings);
        match faults.is_empty() {
            true => self.accepted.push(item),
            false => self.rejected.push(ObjectError::new(item.subject(), faults)),
        }
    }

    /// Takes what became of the objects of `plan`.
    pub(super) fn add(&mut self, plan: &Plan, changes: Vec<Change>, failures: Vec<ObjectError>) {
        let objects = plan.objects().map(|d| (d.object().identity(), &d.item));
        let items: HashMap<_, _> = objects.collect();
        for mut change in changes {
            policies::reword(&mut Vec::new(), &mut change.warnings);
            self.warn(Some(&change.subject), change.warnings);
            match (change.reason, items.get(&change.subject.identity())) {
                (None, Some(&item)) => self.accepted.push(item.clone()),
                (None, None) => {}
                (Some(reason), _) => self.unchecked.push(Unchecked {
                    subject: change.subject,
                    reason,
                }),
            }
        }
        for mut failure in failures {
            policies::reword(&mut failure.faults, &mut failure.warnings);
            let warnings = std::mem::take(&mut failure.warnings);
            self.warn(Some(&failure.subject), warnings);
            self.rejected.push(failure);
        }
    }

    /// Moves to the unchecked each rejected object for which `excuse` gives a reason.
    pub(super) fn excuse(&mut self, excuse: impl Fn(&ObjectError) -> Option<&'static str>) {
        for failure in std::mem::take(&mut self.rejected) {
            match excuse(&failure) {
                Some(reason) => self.unchecked.push(Unchecked {
                    subject: failure.subject,
                    reason: reason.to_owned(),
                }),
                None => self.rejected.push(failure),
            }
        }
    }

    /// One object may have been sent more than once, and one policy may have several bindings.
    pub(super) fn drop_repeats(&mut self) {
        let mut seen = HashSet::new();
        let mut is_new = |subject: Option<&Subject>, text: &str| {
            seen.insert((subject.map(Subject::describe), text.to_owned()))
        };
        (self.warnings).retain(|each| is_new(each.subject.as_ref(), &each.message));
        (self.unchecked).retain(|each| is_new(Some(&each.subject), &each.reason));
        if let Some(upgrade) = &mut self.upgrade {
            let unchecked = self.unchecked.iter();
            let mut named: HashSet<_> = unchecked.map(|each| each.subject.identity()).collect();
            (upgrade.left_out).retain(|subject| named.insert(subject.identity()));
        }
    }
}

fn count<S: Serializer>(items: &[Item], to: S) -> Result<S::Ok, S::Error> {
    items.len().serialize(to)
}
