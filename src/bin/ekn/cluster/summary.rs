//! Prints what `kubeapply` and `reclaim` did: a line for each object that it concerns, and totals.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;
use ekn::cluster::{Change, Gate, Outcome, Report};
use ekn::problem::Subject;
use serde_json::{Map, Value, json};

use super::Format;
use crate::console;

/// `--output json` has all of them.
const MOST_NAMES: usize = 10;

pub(super) fn line(change: &Change) -> String {
    let mut line = format!("{:<9} {}", change.outcome.word(), change.subject);
    if let Some(reason) = &change.reason {
        let _ = write!(line, ": {reason}");
    }
    line + &takes_along(change, "\n          ") + "\n"
}

fn gate_line(gate: &Gate) -> String {
    let names =
        |all: &[Subject]| some_of(&Vec::from_iter(all.iter().map(Subject::to_string)), ", ");
    let mut text = format!("{:<9} {}\n", "gate", gate.cause);
    let holds = match gate.holds.is_empty() {
        true => "the end of the run".to_owned(),
        false => names(&gate.holds),
    };
    let lines = [
        ("holds", holds),
        ("until applied", names(&gate.applied)),
        ("until ready", names(&gate.ready)),
    ];
    for (lead, names) in lines.iter().filter(|(_, names)| !names.is_empty()) {
        let _ = writeln!(text, "          {lead}: {names}");
    }
    text
}

/// Nothing, or `lead` and what deleting the object deletes too.
pub(super) fn takes_along(change: &Change, lead: &str) -> String {
    let verb = match change.outcome {
        Outcome::Kept => "would take",
        _ => "takes",
    };
    match change.takes_along.as_slice() {
        [] => String::new(),
        names => format!("{lead}it {verb} along: {}", some_of(names, ", ")),
    }
}

fn some_of(names: &[String], separator: &str) -> String {
    let mut text = names[..names.len().min(MOST_NAMES)].join(separator);
    if names.len() > MOST_NAMES {
        let _ = write!(text, "{separator}and {} more", names.len() - MOST_NAMES);
    }
    text
}

/// For each barrier as it ends. What is kept comes last, with the totals.
pub(super) fn barrier(format: Format, dry_run: bool) -> impl Fn(&[Change]) {
    move |changes| {
        if format == Format::Text {
            let is_shown = |c: &&Change| match c.outcome {
                Outcome::Unchanged | Outcome::Kept => false,
                Outcome::Skipped => c.reason.is_some(),
                _ => true,
            };
            let lines: String = changes.iter().filter(is_shown).map(line).collect();
            // The apply must go on, and the totals will meet the same error.
            let _ = console::out(&lines);
        }
        warnings(changes, dry_run);
    }
}

pub(super) fn warnings(changes: &[Change], dry_run: bool) {
    let verb = if dry_run { "would be taken" } else { "taken" };
    for change in changes {
        let taken = change.taken.iter();
        let taken = taken.map(|t| format!("{}: {verb} from \"{}\"", t.field, t.manager));
        warn_about(&change.subject, taken.chain(change.warnings.clone()));
    }
}

fn warn_about(subject: &Subject, lines: impl Iterator<Item = String>) {
    let lines: String = lines.map(|line| format!("\n  {line}")).collect();
    if !lines.is_empty() {
        console::warn(&format!("{}{lines}", subject.describe()));
    }
}

/// The warnings that belong to no barrier.
pub(super) fn closing_warnings(report: &Report) {
    for failure in &report.failures {
        warn_about(&failure.subject, failure.warnings.iter().cloned());
    }
    if !report.incomplete.is_empty() {
        let gaps = by_reason(&report.incomplete);
        console::warn(&format!(
            "the prune is incomplete, since these could not be searched{gaps}"
        ));
    }
}

/// One line for all the gaps that have the same reason. Each is `WHAT: WHY`, or `WHAT`.
fn by_reason(gaps: &[String]) -> String {
    let mut reasons: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for gap in gaps {
        let (what, why) = gap.split_at(gap.find(": ").unwrap_or(gap.len()));
        reasons.entry(why).or_default().push(what.to_owned());
    }
    let line = |(why, names): (&&str, &Vec<String>)| format!("\n  {}{why}", some_of(names, ", "));
    reasons.iter().map(line).collect()
}

/// Under `--exit-code` an error exits 3, since 1 is an answer.
pub(super) fn failure(error: anyhow::Error, exit_code: bool) -> Result<ExitCode> {
    if !exit_code {
        return Err(error);
    }
    console::fail(&error);
    Ok(ExitCode::from(3))
}

pub(super) fn totals(report: &Report, counted: &[Outcome]) -> Map<String, Value> {
    let counts = counted.iter().map(|&o| (o.word(), report.count(o)));
    let counts = counts.chain([("failed", report.failures.len())]);
    counts
        .map(|(word, n)| (word.to_owned(), n.into()))
        .collect()
}

pub(super) fn finish(
    report: &Report,
    counted: &[Outcome],
    format: Format,
    dry_run: bool,
) -> Result<ExitCode> {
    let totals = totals(report, counted);
    if format == Format::Json {
        let mut result = json!({
            "dryRun": dry_run,
            "summary": totals,
            "objects": report.changes,
            "failures": report.failures,
            "incomplete": report.incomplete,
        });
        if dry_run {
            result["gates"] = json!(report.gates);
        }
        console::json(&result)?;
    } else {
        let gates: String = report.gates.iter().map(gate_line).collect();
        let kept = report.changes.iter().filter(|c| c.outcome == Outcome::Kept);
        let kept: String = kept.map(line).collect();
        let is_shown = |(word, count): &(&String, &Value)| {
            **count != 0 || !["recreated", "skipped", "released", "failed"].contains(&word.as_str())
        };
        let counts = totals.iter().filter(is_shown);
        let counts: Vec<String> = counts.map(|(word, n)| format!("{n} {word}")).collect();
        let suffix = if dry_run { " (dry run)" } else { "" };
        console::out(&format!("{gates}{kept}{}{suffix}\n", counts.join(", ")))?;
    }
    closing_warnings(report);
    report.error().map_or(Ok(ExitCode::SUCCESS), Err)
}
