//! `ekn rollback`: commits an earlier deploy's files again.

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use ekn::cache::Named;
use ekn::evaluate::{Needs, Objects, Source};
use ekn::git::{Delivery, Destination, Goal};
use ekn::validate::{Scope, Validator};

use super::Shared;
use crate::{cache, console, validate};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many commits of the deploy branch to go back
    #[arg(long, default_value = "1", value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    steps_back: usize,
    /// The commit of the deploy branch to go back to
    #[arg(long, value_name = "REV", conflicts_with = "steps_back")]
    to: Option<String>,
    /// The branch to roll back. With this flag, no configuration is evaluated
    #[arg(long, value_name = "BRANCH")]
    deploy_branch: Option<String>,
    /// The branch of source snapshots to roll back with it
    #[arg(long, value_name = "BRANCH")]
    source_branch: Option<String>,
    /// Validate the current configuration first
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    branches: super::BranchFlags,
    #[command(flatten)]
    shared: Shared,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        if self.deploy_branch.is_some() && source.is_explicit() {
            console::fail(&anyhow::anyhow!(
                "--deploy-branch takes the place of the configuration\n  Leave out either it, or --file, --flake and --bundle."
            ));
            return Ok(ExitCode::from(2));
        }
        let repository = self.shared.repository()?;
        let validator = self.verify.then(Validator::with_head_start);
        let needs = Needs {
            objects: if self.verify {
                Objects::All
            } else {
                Objects::None
            },
            validation: self.verify,
            ..Needs::default()
        };
        let (mut destination, bundle) = match self.deploy_branch {
            Some(deploy_branch) => (
                Destination {
                    deploy_branch,
                    source_branch: None,
                    environment: None,
                },
                self.verify.then(|| source.load(&needs)).transpose()?,
            ),
            None => {
                let bundle = source.load(&needs)?;
                (Destination::of(&bundle.settings)?, Some(bundle))
            }
        };
        destination.source_branch = self.source_branch.or(destination.source_branch);
        let policy = self.branches.policy();
        let delivery = Delivery::open(&repository, destination, &policy, &console::warn)?;
        if let Some((validator, bundle)) = validator.zip(bundle.as_ref()) {
            validate::check(validator, bundle, &Scope::All)?;
        }
        let goal = self
            .to
            .map_or(Goal::StepsBack(self.steps_back), Goal::Revision);
        let caches = bundle.map(|bundle| bundle.settings.cache);
        if let Some(caches) = caches.filter(|caches| !caches.assert_cached.is_empty()) {
            cache::check(&caches, &Named::in_files(&delivery.files_of(&goal)?))?;
        }
        self.shared.report(&delivery.rollback(&goal)?)
    }
}
