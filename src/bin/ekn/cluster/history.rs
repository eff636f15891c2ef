//! `ekn history`: prints the last runs that changed an environment.

use std::process::ExitCode;

use anyhow::Result;
use ekn::cluster::{self, PastRun};
use ekn::evaluate::{Needs, Objects, Source};
use serde_json::json;

use super::progress::Progress;
use super::{ClusterArgs, Format};
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show the history of this unit's environment, if its modules set their own `ekn.environment`
    #[arg(long, value_name = "UNIT")]
    target: Option<String>,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let bundle = source.load(&Needs {
            objects: match &self.target {
                Some(unit) => Objects::Units(vec![unit.clone()]),
                None => Objects::None,
            },
            tofu: self.cluster.tofu(),
            ..Needs::default()
        })?;
        let (settings, unit) = (&bundle.settings, self.target.as_deref());
        unit.map(|name| settings.unit(name)).transpose()?;
        let flags = [source.flags(), self.cluster.flags()].concat();
        let runs = cluster::block_on(async {
            let observer = Progress::default().observer(|_| ());
            let cluster = self.cluster.connect(&bundle, observer).await?;
            cluster::history(&cluster, settings, unit, &flags).await
        })?;
        let environment = settings.environment(unit).unwrap_or_default();
        match self.output {
            Format::Json => console::json(&json!({ "environment": environment, "runs": runs }))?,
            Format::Text if runs.is_empty() => {
                console::note(&format!("the history of \"{environment}\" is empty"));
            }
            Format::Text => console::out(&Vec::from_iter(runs.iter().map(paragraph)).join("\n"))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn paragraph(PastRun { entry, again }: &PastRun) -> String {
    let targets = match entry.targets.as_slice() {
        [] => String::new(),
        names => format!(" --target {}", names.join(",")),
    };
    let prune = if entry.prune { " --prune" } else { "" };
    let edits = if entry.dirty {
        " with uncommitted edits"
    } else {
        ""
    };
    let revision = match &entry.revision {
        Some(id) => format!("revision {id:.7}{edits}"),
        None => "no known revision".to_owned(),
    };
    let counts = Vec::from_iter(entry.counts.iter().map(|(word, n)| format!("{n} {word}")));
    let lines = [
        format!(
            "{}  {}{targets}{prune}  {}",
            entry.time, entry.command, entry.outcome
        ),
        format!("  by {}, from {revision}", entry.user),
        format!("  {}", counts.join(", ")),
    ];
    let again = again.as_ref().map(|command| format!("  again: {command}"));
    // The words are the cluster's, and must not steer the terminal.
    let line = |line: String| line.replace(char::is_control, " ") + "\n";
    lines.into_iter().chain(again).map(line).collect()
}
