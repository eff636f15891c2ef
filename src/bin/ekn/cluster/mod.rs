//! The commands that touch a cluster, and the arguments that they share.

pub(crate) mod clusterdiff;
mod consent;
pub(crate) mod delete;
pub(crate) mod history;
pub(crate) mod kubeapply;
pub(crate) mod progress;
pub(crate) mod reclaim;
pub(crate) mod status;
mod summary;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use ekn::bundle::Bundle;
use ekn::cluster::{Access, Cluster, Connection, Observer, Options, PruneOptions};
use ekn::evaluate::{Needs, Objects, Source, Tofu};

use crate::regenerate::Regenerate;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterArgs {
    /// The kubeconfig [default: the files of KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "PATH")]
    kubeconfig: Option<PathBuf>,

    /// Take the kubeconfig from an OpenTofu unit's output; it is never written to disk
    #[arg(long, value_name = "UNIT:OUTPUT", value_parser = unit_and_output, conflicts_with = "kubeconfig")]
    kubeconfig_from_tofu: Option<(String, String)>,

    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    /// Go on although `ekn.clusterUid` is not set. If it is set, another cluster is still refused
    #[arg(long)]
    i_dont_know_which_cluster_this_is: bool,

    /// How many requests may be sent at once
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..=512))]
    concurrency: u16,

    /// How long each wait may take, such as 90s, 5m or 1h30m
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = duration)]
    timeout: Duration,
}

/// Which units a command is about.
#[derive(clap::Args)]
struct TargetArgs {
    /// Only these units and their dependencies [default: all objects but those of units' own
    /// `modules`]
    #[arg(long, value_name = "UNIT,…", value_delimiter = ',')]
    target: Vec<String>,

    /// With --target, leave the dependencies out
    #[arg(long, requires = "target")]
    no_deps: bool,
}

/// What decides the plan, and so must be the same for an apply and for its preview.
#[derive(clap::Args)]
struct PlanArgs {
    #[command(flatten)]
    units: TargetArgs,

    /// Delete what ekn applied earlier and you no longer declare. With --target, only in the named
    /// units
    #[arg(long)]
    prune: bool,

    /// Also prune protected objects (Namespaces, CRDs, volumes and volume claims), objects whose
    /// deletion would delete one, and objects that a hand-applied unit left behind
    #[arg(long, requires = "prune")]
    prune_protected: bool,

    /// Prune although nothing is declared. This deletes every object of the environment, or of the
    /// --target
    #[arg(long, requires = "prune")]
    allow_empty: bool,

    /// Also list objects that a controller made with ekn's labels, such as Endpoints. They are
    /// never pruned
    #[arg(short, long)]
    verbose: bool,

    /// Fail where another manager owns a field, instead of taking it
    #[arg(long)]
    no_force: bool,

    /// Delete an object whose immutable fields change, and create it again, unless it holds data.
    /// With --prune, also replace a stale Service that holds a port or an address
    #[arg(long)]
    allow_recreate: bool,

    #[command(flatten)]
    regenerate: Regenerate,
}

impl ClusterArgs {
    /// For [`Needs::tofu`].
    pub(crate) fn tofu(&self) -> Tofu {
        match &self.kubeconfig_from_tofu {
            Some((unit, _)) => Tofu::Run(unit.clone()),
            None => Tofu::None,
        }
    }

    /// The flags that select this cluster again.
    fn flags(&self) -> Vec<String> {
        let tofu = self.kubeconfig_from_tofu.as_ref();
        let flags = [
            (self.kubeconfig.as_ref()).map(|path| format!("--kubeconfig={}", path.display())),
            tofu.map(|(unit, output)| format!("--kubeconfig-from-tofu={unit}:{output}")),
            self.context
                .as_ref()
                .map(|name| format!("--context={name}")),
        ];
        flags.into_iter().flatten().collect()
    }

    /// Call it within [`ekn::cluster::block_on`].
    pub(crate) async fn connect(&self, bundle: &Bundle, observer: Observer) -> Result<Cluster> {
        let access = match (&self.kubeconfig_from_tofu, &self.kubeconfig) {
            (Some((unit, output)), _) => {
                let name = format!("the output \"{output}\" of the unit \"{unit}\"");
                let text = String::from_utf8(ekn::tofu::read_output(bundle, unit, output)?).ok();
                let text = text.with_context(|| format!("{name} is not a kubeconfig"))?;
                Access::Text { name, text }
            }
            (None, Some(path)) => Access::File(path.clone()),
            (None, None) => Access::Ambient,
        };
        let connection = Connection {
            access,
            context: self.context.clone(),
            unnamed_is_fine: self.i_dont_know_which_cluster_this_is,
            concurrency: self.concurrency.into(),
            timeout: self.timeout,
            observer,
        };
        Cluster::connect(connection, &bundle.settings).await
    }
}

impl PlanArgs {
    fn needs(&self, cluster: &ClusterArgs) -> Needs {
        Needs {
            // A deletion spares whatever any unit declares.
            objects: match self.prune || self.allow_recreate {
                true => Objects::All,
                false => Objects::Units(self.units.target.clone()),
            },
            tofu: cluster.tofu(),
            targets: self.units.target.clone(),
            no_deps: self.units.no_deps,
            regenerate: self.regenerate.releases.clone(),
            ..Needs::default()
        }
    }

    /// Call it before evaluating.
    fn options(&self, source: &Source) -> Options {
        Options {
            no_force: self.no_force,
            allow_recreate: self.allow_recreate,
            prune: self.prune.then_some(PruneOptions {
                prune_protected: self.prune_protected,
                allow_empty: self.allow_empty,
                verbose: self.verbose,
            }),
            ..self.units.options(source)
        }
    }
}

impl TargetArgs {
    fn options(&self, source: &Source) -> Options {
        Options {
            author: Some(source.author()),
            targets: self.target.clone(),
            no_deps: self.no_deps,
            ..Options::default()
        }
    }
}

fn unit_and_output(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once(':') {
        Some((unit, output)) if !unit.is_empty() && !output.is_empty() => {
            Ok((unit.to_owned(), output.to_owned()))
        }
        _ => Err("give a unit and one of its outputs, such as infra:kubeconfig"),
    }
}

/// A time as kubectl takes it. A last number without a unit is seconds.
fn duration(text: &str) -> Result<Duration, &'static str> {
    // kube's parser panics on a negative or an enormous part.
    let is_bounded = !text.contains('-') && text.split(char::is_alphabetic).all(|n| n.len() <= 10);
    let unit = if text.ends_with(char::is_alphabetic) {
        ""
    } else {
        "s"
    };
    let parsed = is_bounded.then(|| format!("{text}{unit}").parse::<kube::core::Duration>().ok());
    (parsed.flatten().map(Duration::from))
        .filter(|time| time.as_secs() > 0)
        .ok_or("give a time of a second or more, such as 90s, 5m or 1h30m")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_timeout_is_a_time_of_a_second_or_more() {
        let seconds = |text| super::duration(text).ok().map(|time| time.as_secs());
        for (text, expected) in [
            ("90", 90),
            ("5m", 300),
            ("1h30m", 5400),
            ("1m30", 90),
            ("30s1m", 90),
            ("1.5h", 5400),
            ("4294967295s", 4294967295),
        ] {
            assert_eq!(seconds(text), Some(expected), "{text}");
        }
        for text in [
            "",
            "0",
            "0s",
            "500ms",
            "-5s",
            "1m-5s",
            "5 m",
            "1d",
            "m",
            "1e9",
            "99999999999999999999h",
        ] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }
}
