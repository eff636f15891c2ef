//! `ekn reclaim`: hands an old field manager's fields to the configured one.

use std::process::ExitCode;

use anyhow::Result;
use ekn::cluster::{self, Outcome, Reclaim, ReclaimOptions};
use ekn::evaluate::{Needs, Objects, Source};

use super::consent::LockArgs;
use super::progress::Progress;
use super::{ClusterArgs, Format, summary};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these units and their dependencies [default: all objects but those of units' own
    /// `modules`]
    #[arg(long, value_name = "UNIT,…", value_delimiter = ',')]
    target: Vec<String>,

    /// The field manager to take fields from. ekn may then prune the objects that it shared with
    /// it; may be repeated
    #[arg(long, value_name = "MANAGER", default_value = "ekn")]
    field_manager_from: Vec<String>,

    /// Take over only this object, even if it is shared, so that ekn may prune it; may be repeated
    #[arg(long, value_name = "KIND/[NAMESPACE/]NAME")]
    object: Vec<String>,

    /// Say what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    lock: LockArgs,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let author = source.author();
        let bundle = source.load(&Needs {
            objects: Objects::Units(self.target.clone()),
            tofu: self.cluster.tofu(),
            ..Needs::default()
        })?;
        let options = ReclaimOptions {
            targets: self.target,
            old_managers: self.field_manager_from,
            objects: self.object,
            dry_run: self.dry_run,
            no_lock: self.lock.no_lock,
            author,
        };
        let reclaim = Reclaim::new(&bundle, options)?;
        let report = cluster::block_on(async {
            let observer =
                Progress::default().observer(summary::barrier(self.output, self.dry_run));
            let cluster = self.cluster.connect(&bundle, observer).await?;
            reclaim.run(&cluster).await
        })?;
        let counted = [Outcome::Reclaimed, Outcome::Unchanged];
        summary::finish(&report, &counted, self.output, self.dry_run)
    }
}
