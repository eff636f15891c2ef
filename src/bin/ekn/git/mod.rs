//! The commands of the deploy branch.

pub(crate) mod commit;
pub(crate) mod diff;
pub(crate) mod rollback;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::git::{Outcome, Repository};

use crate::cluster::Format;
use crate::console;

#[derive(clap::Args)]
struct Repo {
    /// A folder of the git repository
    #[arg(long, env = "EKN_REPO", default_value = ".", value_name = "PATH")]
    repo: PathBuf,
}

impl Repo {
    fn open(&self) -> Result<Repository> {
        Repository::open(&self.repo)
    }
}

/// The flags of the commands that move the branch.
#[derive(clap::Args)]
struct Shared {
    #[command(flatten)]
    repo: Repo,
    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

impl Shared {
    fn repository(&self) -> Result<Repository> {
        self.repo.open()
    }

    fn report(&self, outcome: &Outcome) -> Result<ExitCode> {
        if self.output == Format::Json {
            console::json(outcome)?;
        } else {
            let pushed = if outcome.pushed { "; pushed" } else { "" };
            console::out(&format!("{}{pushed}\n", outcome.summary))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
struct BranchFlags {
    /// Push afterwards. The deploy branch and the source branch are pushed together or not at all
    #[arg(long)]
    push: bool,
    /// The remote to push to. If its branch is ahead of the local one, ekn commits on top of that
    #[arg(long, default_value = "origin", value_name = "NAME")]
    remote: String,
    /// Take over a branch that something else, or another environment, wrote. Its history stays
    #[arg(long)]
    adopt: bool,
}

impl BranchFlags {
    fn policy(&self) -> ekn::git::Policy {
        ekn::git::Policy {
            push: self.push,
            remote: self.remote.clone(),
            adopt: self.adopt,
        }
    }
}
