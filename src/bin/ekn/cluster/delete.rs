//! `ekn delete`: removes what ekn applied.

use std::process::ExitCode;

use anyhow::{Result, bail};
use ekn::cluster::{self, Consent, Delete, DeleteOptions, Outcome, PruneOptions};
use ekn::evaluate::{Needs, Objects, Source};

use super::consent::{self, LockArgs};
use super::progress::Progress;
use super::{ClusterArgs, Format, summary};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub(crate) struct Args {
    /// Delete the objects of these units, but not of their dependencies. A unit need not be
    /// declared any more
    #[arg(long, value_name = "UNIT,…", value_delimiter = ',', group = "what")]
    target: Vec<String>,

    /// Delete the objects of the whole environment, hand-applied units included
    #[arg(long, group = "what")]
    all: bool,

    /// Also delete protected objects (Namespaces, CRDs, volumes and volume claims), and objects
    /// whose deletion would delete one
    #[arg(long)]
    prune_protected: bool,

    /// Say what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Delete without asking. Without a terminal it is required
    #[arg(short, long)]
    yes: bool,

    /// Also list the copies that controllers have made, such as Endpoints
    #[arg(short, long)]
    verbose: bool,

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
        let consent = consent::consent(self.yes || self.dry_run);
        if consent == Consent::Implied {
            bail!(
                "there is no terminal to ask on, so nothing was deleted\n  \
                 See what would go with --dry-run, and then give --yes."
            );
        }
        let author = source.author();
        let bundle = source.load(&Needs {
            objects: Objects::All,
            targets: self.target.clone(),
            tofu: self.cluster.tofu(),
            ..Needs::default()
        })?;
        let options = DeleteOptions {
            targets: self.target,
            prune: PruneOptions {
                prune_protected: self.prune_protected,
                allow_empty: true,
                verbose: self.verbose,
            },
            dry_run: self.dry_run,
            no_lock: self.lock.no_lock,
            consent,
            author,
        };
        let delete = Delete::new(&bundle, options)?;
        let report = cluster::block_on(async {
            let progress = Progress::default();
            let observer = progress.observer(summary::barrier(self.output, self.dry_run));
            let cluster = self.cluster.connect(&bundle, observer).await?;
            (delete.run(&cluster, &|deletions| consent::ask(&progress, deletions))).await
        })?;
        let counted = [Outcome::Deleted, Outcome::Released, Outcome::Kept];
        summary::finish(&report, &counted, self.output, self.dry_run)
    }
}
