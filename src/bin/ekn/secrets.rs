//! `ekn secrets`: lists the seeded fields, and whether each has a value to be applied with.

use std::process::ExitCode;

use anyhow::Result;
use ekn::bundle::Class;
use ekn::cluster::{self, Unreachable};
use ekn::evaluate::{Needs, Objects, Source};
use ekn::resolve::{self, SeedStatus};
use serde_json::json;

use crate::cluster::progress::Progress;
use crate::cluster::{ClusterArgs, Format};
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these units and their dependencies [default: all that is declared]
    #[arg(long, value_name = "UNIT,…", value_delimiter = ',')]
    target: Vec<String>,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    cluster: ClusterArgs,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let mut bundle = source.load(&Needs {
            objects: match self.target.as_slice() {
                [] => Objects::All,
                units => Objects::Units(units.to_vec()),
            },
            tofu: self.cluster.tofu(),
            ..Needs::default()
        })?;
        if !self.target.is_empty() {
            let units = (bundle.settings).with_dependencies(&self.target, Class::Kubernetes)?;
            (bundle.items).retain(|item| item.unit.as_ref().is_some_and(|u| units.contains(u)));
        }
        let seeds = cluster::block_on(async {
            let observer = Progress::default().observer(|_| {});
            let cluster = match self.cluster.connect(&bundle, observer).await {
                Err(error) if error.is::<Unreachable>() => {
                    console::warn(&format!("{error:#}"));
                    None
                }
                connected => Some(connected?),
            };
            resolve::survey(&bundle, cluster.as_ref()).await
        })?;
        match self.output {
            Format::Json => console::json(&json!({ "seeds": seeds }))?,
            Format::Text if seeds.is_empty() => console::note("no object is seeded"),
            Format::Text => console::out(&table(&seeds))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn table(seeds: &[SeedStatus]) -> String {
    let answer = |known: Option<bool>| known.map_or("?", |yes| if yes { "yes" } else { "no" });
    let mut rows = vec![["VARIABLE", "OBJECT", "FIELD", "SET", "IN CLUSTER"]];
    for seed in seeds {
        let (set, in_cluster) = (answer(Some(seed.set)), answer(seed.in_cluster));
        rows.push([&seed.variable, &seed.object, &seed.field, set, in_cluster]);
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
    let line = |[variable, object, field, set, in_cluster]: &[&str; 5]| {
        format!("{variable:a$}  {object:b$}  {field:c$}  {set:d$}  {in_cluster}\n")
    };
    rows.iter().map(line).collect()
}
