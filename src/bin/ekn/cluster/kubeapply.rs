//! `ekn kubeapply`: applies to a cluster, and prunes.

use std::process::ExitCode;

use anyhow::Result;
use ekn::cache::Named;
use ekn::cluster::{self, Kubeapply, Options, Outcome};
use ekn::evaluate::{Needs, Source};
use ekn::pre_apply;

use super::consent::{self, LockArgs};
use super::progress::Progress;
use super::{ClusterArgs, Format, PlanArgs, summary};
use crate::cache::CacheArgs;

pub(super) const COUNTED: &[Outcome] = &[
    Outcome::Created,
    Outcome::Changed,
    Outcome::Recreated,
    Outcome::Unchanged,
    Outcome::Skipped,
    Outcome::Pruned,
    Outcome::Released,
    Outcome::Kept,
];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plan: PlanArgs,

    /// Say what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Wait until the objects are ready, and prune only then
    #[arg(long)]
    wait: bool,

    /// Apply Helm hooks in the order of their kinds, like other objects. Nothing waits for them
    #[arg(long)]
    no_wait_hooks: bool,

    /// Prune without asking, even objects that were added from a newer revision than this checkout
    #[arg(short, long)]
    yes: bool,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    lock: LockArgs,

    #[command(flatten)]
    cache: CacheArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let options = Options {
            dry_run: self.dry_run,
            wait: self.wait,
            no_wait_hooks: self.no_wait_hooks,
            consent: consent::consent(self.yes),
            no_lock: self.lock.no_lock,
            ..self.plan.options(source)
        };
        let bundle = source.load(&Needs {
            packages: !self.dry_run,
            ..self.plan.needs(&self.cluster)
        })?;
        let targets = options.targets.clone();
        let kubeapply = Kubeapply::new(&bundle, options)?;
        if !self.dry_run {
            let (settings, items) = (&bundle.settings, kubeapply.items());
            let run = pre_apply::Run {
                targets: &targets,
                cache_push: !self.cache.no_cache_push,
                cache_allow_failure: self.cache.cache_allow_failure,
            };
            pre_apply::run(settings, &items, &run)?;
            self.cache
                .provide(&settings.cache, &Named::in_items(settings, items))?;
        }
        let report = cluster::block_on(async {
            let progress = Progress::default();
            let observer = progress.observer(summary::barrier(self.output, self.dry_run));
            let cluster = self.cluster.connect(&bundle, observer).await?;
            (kubeapply.run(&cluster, &|deletions| consent::ask(&progress, deletions))).await
        })?;
        summary::finish(&report, COUNTED, self.output, self.dry_run)
    }
}
