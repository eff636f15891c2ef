//! `ekn status`: prints how each unit and each object stands on the cluster.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::ExitCode;

use anyhow::Result;
use ekn::cluster::{self, Options, Standing, State, Status};
use ekn::evaluate::{Needs, Objects, Source};
use serde_json::{Map, Value, json};

use super::progress::Progress;
use super::{ClusterArgs, Format, TargetArgs, summary};
use crate::console;

const NO_UNIT: &str = "(no unit)";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    units: TargetArgs,

    /// First wait for what is progressing, and exit 1 unless it becomes ready
    #[arg(long)]
    wait: bool,

    /// Exit 1 if anything is missing, drifted, progressing, failed or stale, and 3 on an error
    #[arg(long)]
    exit_code: bool,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let is_amiss = |each: &Standing| match self.exit_code {
            true => each.state > State::Unknown,
            false => self.wait && each.is_unready,
        };
        match self.show(source) {
            Ok(standings) => Ok(u8::from(standings.iter().any(is_amiss)).into()),
            Err(error) => summary::failure(error, self.exit_code),
        }
    }

    fn show(&self, source: &Source) -> Result<Vec<Standing>> {
        let bundle = source.load(&Needs {
            // Nothing is stale that any unit declares.
            objects: Objects::All,
            targets: self.units.target.clone(),
            no_deps: self.units.no_deps,
            tofu: self.cluster.tofu(),
            ..Needs::default()
        })?;
        let options = Options {
            wait: self.wait,
            ..self.units.options(source)
        };
        let status = Status::new(&bundle, options)?;
        let (standings, report) = cluster::block_on(async {
            let observer = Progress::default().observer(|_| ());
            let cluster = self.cluster.connect(&bundle, observer).await?;
            status.run(&cluster).await
        })?;
        let mut units: BTreeMap<Option<&str>, Vec<&Standing>> = (self.units.target.iter())
            .map(|name| (Some(name.as_str()), Vec::new()))
            .collect();
        for each in &standings {
            units.entry(each.unit.as_deref()).or_default().push(each);
        }
        if self.output == Format::Json {
            let unit = |(name, all): (_, &Vec<_>)| json!({ "name": name, "summary": counts(all) });
            console::json(&json!({
                "summary": counts(&Vec::from_iter(&standings)),
                "units": Value::from_iter(units.iter().map(unit)),
                "objects": standings,
                "incomplete": report.incomplete,
            }))?;
        } else {
            console::out(&text(&units, &standings))?;
        }
        summary::closing_warnings(&report);
        report.error().map_or(Ok(standings), Err)
    }
}

fn counts(standings: &[&Standing]) -> Map<String, Value> {
    let count = |state| standings.iter().filter(|each| each.state == state).count();
    let counts = State::ALL.map(|state| (state.word(), count(state).into()));
    counts.into_iter().collect()
}

fn text(units: &BTreeMap<Option<&str>, Vec<&Standing>>, standings: &[Standing]) -> String {
    if units.is_empty() {
        return "there are no objects\n".to_owned();
    }
    let names = || units.keys().map(|name| name.unwrap_or(NO_UNIT));
    let width = names().map(|name| name.chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for (name, all) in names().zip(units.values()) {
        let counts = counts(all).into_iter();
        let shown = counts.filter(|(word, count)| *count != 0 || word == "ready");
        let shown = Vec::from_iter(shown.map(|(word, count)| format!("{count} {word}")));
        let _ = writeln!(text, "{name:width$}  {}", shown.join(", "));
    }
    let mut amiss = standings
        .iter()
        .filter(|each| each.state != State::Ready)
        .peekable();
    if amiss.peek().is_some() {
        text.push('\n');
    }
    for each in amiss {
        let _ = writeln!(text, "{:<12} {}", each.state.word(), each.subject);
        for line in each.reasons.iter().flat_map(|reason| reason.lines()) {
            let _ = writeln!(text, "{:<14} {line}", "");
        }
    }
    text
}
