//! Gathers the errors of a run, so that one message lists them all.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::language::{Cause, EXHAUSTED, Fault};
use crate::manifest::FieldPath;
use crate::problem::{self, Listing};

/// Something wrong in one field, or in a whole object if the path is empty.
pub(super) struct Finding {
    pub(super) path: FieldPath,
    pub(super) problem: Problem,
}

pub(super) enum Problem {
    /// With whether the field has several lines.
    Expression(Fault, bool),
    Other(String),
}

impl Finding {
    pub(super) fn new(path: &FieldPath, problem: impl Into<String>) -> Self {
        Self {
            path: path.clone(),
            problem: Problem::Other(problem.into()),
        }
    }

    pub(super) fn of_faults(path: &FieldPath, text: &str, faults: Vec<Fault>) -> Vec<Self> {
        let has_lines = text.contains('\n');
        let finding = |fault| Self {
            path: path.clone(),
            problem: Problem::Expression(fault, has_lines),
        };
        faults.into_iter().map(finding).collect()
    }

    pub(super) fn is_unset(&self) -> bool {
        matches!(&self.problem, Problem::Expression(fault, _) if matches!(fault.cause, Cause::Unset(_)))
    }
}

/// How much of a field's text a message may show.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    Everything,
    /// In a Secret, what looks like a malformed expression is more likely a password.
    Names,
    /// In decrypted text, so is what looks like a name.
    Nothing,
}

/// Who reads the message, which decides how a remedy is spelled.
#[derive(Clone, Copy)]
pub(super) enum Audience {
    CommandLine,
    Modules,
}

#[derive(Default)]
pub(super) struct Report {
    listing: Listing,
    remedies: BTreeSet<Remedy>,
    /// Every expression after the one that spent the budget fails for that reason alone.
    is_exhausted: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    Set,
    Protect,
}

impl Report {
    /// Adds the findings of the object or file that `subject` names.
    pub(super) fn add(&mut self, subject: String, findings: Vec<Finding>, shown: Shown) {
        for Finding { path, problem } in findings {
            if matches!(&problem, Problem::Expression(fault, _) if fault.cause == Cause::Refused(EXHAUSTED))
                && std::mem::replace(&mut self.is_exhausted, true)
            {
                continue;
            }
            let message = match problem {
                Problem::Other(text) => text,
                Problem::Expression(fault, true) => {
                    format!("line {}: {}", fault.line, self.describe(&fault, shown))
                }
                Problem::Expression(fault, false) => self.describe(&fault, shown),
            };
            let fault = match path.0.is_empty() {
                true => problem::Fault::whole(&message),
                false => problem::Fault::at(path, &message),
            };
            self.listing.add(subject.clone(), fault);
        }
    }

    fn describe(&mut self, fault: &Fault, shown: Shown) -> String {
        let expression = match shown {
            Shown::Everything => format!("`{}`", fault.source),
            Shown::Names | Shown::Nothing => "an expression".to_owned(),
        };
        match &fault.cause {
            Cause::Unset(name) => {
                self.remedies.extend([Remedy::Set, Remedy::Protect]);
                match shown {
                    Shown::Nothing => "a variable is not set".to_owned(),
                    _ => format!("variable \"{name}\" is not set"),
                }
            }
            Cause::Malformed(why) => {
                self.remedies.insert(Remedy::Protect);
                format!("{expression} is malformed: {why}")
            }
            Cause::Refused(why) => format!("{expression} gives no value: {why}"),
        }
    }

    /// `headline` and all that was added; `None` if nothing was.
    pub(super) fn text(&self, headline: impl FnOnce(usize) -> String) -> Option<String> {
        let count = self.listing.faults();
        (count > 0).then(|| self.listing.text(&headline(count)))
    }

    pub(super) fn into_result(self, audience: Audience) -> Result<()> {
        let headline = |count| format!("substitution found {}", counted(count, "error"));
        let Some(text) = self.text(headline) else {
            return Ok(());
        };
        let remedies = self.remedies.iter().map(|remedy| remedy.text(audience));
        let remedies = remedies.collect::<Vec<_>>().join("\n");
        bail!("{}", format!("{text}\n\n{remedies}").trim_end())
    }
}

impl Remedy {
    fn text(&self, audience: Audience) -> &'static str {
        match (self, audience) {
            (Self::Set, Audience::CommandLine) => {
                "Set a variable with `--var NAME=VALUE`, or give it a default: `${NAME:=VALUE}`."
            }
            (Self::Set, Audience::Modules) => {
                "Set a variable with `postBuild.substitute.NAME`, or give it a default: `${NAME:=VALUE}`."
            }
            (Self::Protect, Audience::CommandLine) => {
                "To keep a `${…}` as it is, write `$${…}`, or use `--prefix`."
            }
            (Self::Protect, Audience::Modules) => {
                "To keep a `${…}` as it is, write `$${…}`, set `postBuild.prefix`, or set the object's `ekn.substitute = false`."
            }
        }
    }
}

/// `1 error`, `2 errors`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
