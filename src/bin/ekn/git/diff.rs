//! `ekn diff`: the patch that `ekn commit` would make.

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use ekn::evaluate::{Needs, Objects, Source, Tofu};
use ekn::git::{self, Destination};
use ekn::preview::{self, Filters};
use ekn::tree;
use serde_json::json;

use super::Shared;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    filters: Filters,
    /// Exit with 1 if there are differences, and with 3 on failure
    #[arg(long)]
    exit_code: bool,
    /// Whose remote-tracking branch stands in for a local branch that is missing or behind
    #[arg(long, default_value = "origin", value_name = "NAME")]
    remote: String,
    #[command(flatten)]
    shared: Shared,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        match self.print(source) {
            Ok(differs) => Ok(ExitCode::from(u8::from(differs && self.exit_code))),
            Err(error) if self.exit_code => {
                console::fail(&error);
                Ok(ExitCode::from(3))
            }
            Err(error) => Err(error),
        }
    }

    /// Says whether there are differences.
    fn print(&self, source: &Source) -> Result<bool> {
        let repository = self.shared.repository()?;
        let preview = self.filters.package_placeholders;
        let bundle = source.load(&Needs {
            objects: Objects::All,
            tofu: Tofu::Files,
            preview,
            ..Needs::default()
        })?;
        let branch = Destination::of(&bundle.settings)?.deploy_branch;
        if preview && let Some(warning) = preview::store_path_warning(&bundle.items) {
            console::warn(&warning);
        }
        let tree = tree::branch(bundle)?.tree;
        let pending = git::pending(&repository, &branch, &self.remote, &tree)?;
        if !pending.branch_exists {
            console::note(&format!(
                "There is no branch \"{branch}\" here, so every file is new. If the remote has one, fetch it."
            ));
        }
        let files = preview::compare(pending.files, self.filters)?;
        let patch = || {
            files
                .iter()
                .map(|file| file.patch.as_str())
                .collect::<String>()
        };
        if self.shared.wants_json() {
            console::json(&json!({ "branch": branch, "files": files }))?;
        } else if console::colours(&io::stdout()) {
            console::out(&preview::coloured(&patch()))?;
        } else {
            console::out(&patch())?;
        }
        Ok(!files.is_empty())
    }
}
