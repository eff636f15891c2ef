//! `ekn clusterdiff`: shows what `kubeapply` would change.

use std::process::ExitCode;

use anyhow::Result;
use ekn::cluster::{self, Difference, Kubeapply, Outcome};
use ekn::evaluate::Source;
use ekn::preview::{Change, Diff, Review};
use serde_json::json;

use super::progress::Progress;
use super::{ClusterArgs, PlanArgs, kubeapply, summary};
use crate::console;
use crate::review::{self, ReviewArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plan: PlanArgs,

    /// Do not compare CRDs. Custom resources are still compared
    #[arg(long)]
    skip_crds: bool,

    /// Exit 1 if anything differs, and 3 on failure
    #[arg(long)]
    exit_code: bool,

    #[command(flatten)]
    review: ReviewArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        console::verdict(self.differs(source), self.exit_code)
    }

    fn differs(&self, source: &Source) -> Result<bool> {
        let form = self.review.form()?;
        let options = self.plan.options(source);
        let bundle = source.load(&self.plan.needs(&self.cluster))?;
        let kubeapply = Kubeapply::new(&bundle, options)?;
        let report = cluster::block_on(async {
            let observer = Progress::default().observer(|done| summary::warnings(done, true));
            let cluster = self.cluster.connect(&bundle, observer).await?;
            if self.skip_crds {
                cluster.skip_crds();
            }
            let mut report = kubeapply.preview(&cluster).await?;
            report.find_earlier_jobs(&cluster).await;
            Ok(report)
        })?;
        let (differences, hidden) =
            cluster::differences(&report, &self.review.flags.ignored_labels());
        if let Some(form) = form {
            let review = Review {
                diffs: diffs(&differences),
                hidden,
                failure: report.error().map(|error| format!("{error:#}")),
            };
            review::print(&review, form)?;
        } else {
            console::json(&json!({
                "summary": summary::totals(&report, kubeapply::COUNTED),
                "objects": differences,
                "failures": report.failures,
                "incomplete": report.incomplete,
            }))?;
        }
        summary::closing_warnings(&report);
        let differs = differences
            .iter()
            .any(|d| d.change.outcome != Outcome::Kept);
        report.error().map_or(Ok(differs), Err)
    }
}

/// What a prune keeps is no difference, so it goes to the log. A Job that is pruned is shown with
/// the one that takes its place.
fn diffs(differences: &[Difference<'_>]) -> Vec<Diff> {
    let renamed: Vec<_> = differences
        .iter()
        .filter(|d| d.renamed_from.is_some())
        .collect();
    let gives_way = |old: &Difference<'_>, new: &Difference<'_>| {
        let subject = &old.change.subject;
        old.change.outcome == Outcome::Pruned
            && new.renamed_from == Some(&subject.name)
            && (&subject.kind, &subject.namespace)
                == (&new.change.subject.kind, &new.change.subject.namespace)
    };
    let mut diffs = Vec::new();
    for difference in differences {
        let Difference {
            change,
            path,
            renamed_from,
            diff,
        } = difference;
        let kind = match change.outcome {
            Outcome::Kept => {
                console::note(summary::line(change).trim_end());
                continue;
            }
            _ if renamed.iter().any(|new| gives_way(difference, new)) => continue,
            Outcome::Pruned => Change::Removed,
            Outcome::Recreated => Change::Recreated,
            Outcome::Created if renamed_from.is_none() => Change::Added,
            _ => Change::Changed,
        };
        let remark = match (&change.reason, renamed_from) {
            (Some(reason), _) => reason.clone(),
            (_, Some(name)) => match differences.iter().find(|old| gives_way(old, difference)) {
                Some(old) => format!(
                    "it runs in place of {name}, which is pruned{}",
                    summary::takes_along(old.change, "; ")
                ),
                None => format!("it runs in place of {name}, which stays"),
            },
            _ if kind == Change::Recreated => "it is deleted and created again".to_owned(),
            _ if diff.is_empty() => "only the ownership of its fields changes".to_owned(),
            _ => summary::takes_along(change, ""),
        };
        diffs.push(Diff {
            path: path.clone(),
            renamed_from: renamed_from.map(str::to_owned),
            change: kind,
            patch: match remark.as_str() {
                "" => diff.clone(),
                _ => format!("# {}: {remark}\n{diff}", change.subject),
            },
        });
    }
    diffs
}
