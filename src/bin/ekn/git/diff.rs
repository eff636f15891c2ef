//! `ekn diff`: the patch that `ekn commit` would make.

use std::process::ExitCode;

use anyhow::Result;
use ekn::evaluate::{Needs, Objects, Source, Tofu};
use ekn::git::{Baseline, Destination};
use ekn::preview;
use ekn::secret::Withheld;
use ekn::tree;
use serde_json::json;

use super::Repo;
use crate::console;
use crate::regenerate::Regenerate;
use crate::review::{self, ReviewArgs};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    filters: review::FilterFlags,
    #[command(flatten)]
    review: ReviewArgs,
    /// Exit with 1 if there are differences, and with 3 on failure
    #[arg(long)]
    exit_code: bool,
    /// The remote whose deploy branch is compared if the local one is missing or behind
    #[arg(long, default_value = "origin", value_name = "NAME")]
    remote: String,
    /// Fetch the deploy branch, and compare with the remote's; for a shallow clone in CI
    #[arg(long)]
    fetch: bool,
    #[command(flatten)]
    regenerate: Regenerate,
    #[command(flatten)]
    repo: Repo,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        console::verdict(self.print(source), self.exit_code)
    }

    /// Says whether there are differences.
    fn print(&self, source: &Source) -> Result<bool> {
        let form = self.review.form()?;
        let repository = self.repo.open()?;
        let preview = self.filters.package_placeholders;
        let mut bundle = source.load(&Needs {
            objects: Objects::All,
            tofu: Tofu::Files,
            preview,
            regenerate: self.regenerate.releases.clone(),
            ..Needs::default()
        })?;
        let branch = Destination::of(&bundle.settings)?.deploy_branch;
        if preview && let Some(warning) = preview::store_path_warning(&bundle.items) {
            console::warn(&warning);
        }
        let baseline = Baseline::open(&repository, &branch, &self.remote, self.fetch)?;
        let warnings = baseline.keep_generated(&mut bundle)?;
        warnings.iter().for_each(|text| console::warn(text));
        let withheld = Withheld::by(&bundle.items);
        let files = baseline.pending(&tree::branch(bundle)?.tree)?;
        let ignored_labels = self.review.flags.ignored_labels();
        let mut review = preview::compare(files, self.filters.chosen(), &ignored_labels, withheld)?;
        review.failure = baseline.doubt();
        match &review.failure {
            Some(doubt) => console::warn(doubt),
            None if baseline.exists() => {}
            None => console::note(&format!(
                "There is no branch \"{branch}\" yet, so every file is new."
            )),
        }
        match form {
            Some(form) => review::print(&review, form)?,
            None => console::json(&json!({
                "branch": branch,
                "branchExists": baseline.exists(),
                "files": review.diffs,
            }))?,
        }
        Ok(!review.diffs.is_empty())
    }
}
