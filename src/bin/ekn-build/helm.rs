//! `ekn-build helm`: a chart, or the output of `helm template`, in; its cleaned objects out.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use ekn::helm::{self, OnUnstable, Release, Rendered, Sample, Unstable};
use ekn::manifest::{self, Imported, Input};
use serde::Serialize;
use serde_json::Value;

use crate::output::{self, Output};

#[derive(Clone, Copy, clap::ValueEnum)]
enum OnUnstableFlag {
    Warn,
    Error,
    /// Render only once
    Ignore,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A chart folder or archive; `-` or nothing to clean `helm template` output from stdin
    chart: Option<PathBuf>,
    /// The release's name
    #[arg(long, default_value = "release-name")]
    name: String,
    /// The release's namespace. Namespaced objects that have none get this one
    #[arg(short, long)]
    namespace: Option<String>,
    /// Leave objects without a namespace as they are
    #[arg(long)]
    no_fill_namespace: bool,
    /// A YAML or JSON file of values, or `-` for stdin; later files win
    #[arg(short = 'f', long, value_name = "FILE", requires = "chart")]
    values: Vec<PathBuf>,
    /// The Kubernetes version that the chart sees
    #[arg(long, value_name = "VERSION", requires = "chart")]
    kube_version: Option<String>,
    /// APIs that the chart sees; GROUP/VERSION/Kind also gives GROUP/VERSION
    #[arg(
        short,
        long,
        value_name = "API",
        value_delimiter = ',',
        requires = "chart"
    )]
    api_versions: Vec<String>,
    /// Include the chart's crds/ folder
    #[arg(long, requires = "chart")]
    include_crds: bool,
    /// Leave out the chart's crds/ folder, with no warning
    #[arg(long, requires = "chart", conflicts_with = "include_crds")]
    skip_crds: bool,
    /// Do not check the values against the chart's schema
    #[arg(long, requires = "chart")]
    skip_schema_validation: bool,
    /// An argument for `helm template`
    #[arg(
        long,
        value_name = "ARG",
        allow_hyphen_values = true,
        requires = "chart"
    )]
    extra_arg: Vec<String>,
    /// Leave out all hooks
    #[arg(long, requires = "chart")]
    no_hooks: bool,
    /// What to do when two renders differ
    #[arg(
        long,
        value_name = "ACTION",
        default_value = "warn",
        requires = "chart"
    )]
    on_unstable: OnUnstableFlag,
    /// The Helm program
    #[arg(long, value_name = "PROGRAM", default_value = "helm")]
    helm: PathBuf,
    /// Write what the Nix modules read
    #[arg(long, hide = true)]
    for_modules: bool,
    #[command(flatten)]
    output: Output,
}

/// What the Nix modules read.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ForModules {
    #[serde(flatten)]
    imported: Imported,
    generated: Vec<Sample>,
    unstable: Vec<Unstable>,
    missing_apis: Vec<String>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        if self.for_modules {
            let rendered = self.render().map_err(fit_in_log_tail)?;
            let mut imported = Imported::default();
            imported.add(rendered.parsed)?;
            self.output.write(&serde_json::to_vec(&ForModules {
                imported,
                generated: rendered.generated,
                unstable: rendered.unstable,
                missing_apis: rendered.missing_apis,
            })?)?;
        } else {
            let parsed = self.render()?.parsed;
            parsed
                .warnings
                .iter()
                .for_each(|warning| output::warn(warning));
            let objects = parsed.documents.iter().map(|document| &document.object);
            self.output.write(manifest::to_stream(objects).as_bytes())?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn render(&self) -> Result<Rendered> {
        let Some(chart) = self.chart.clone().filter(|chart| chart.as_os_str() != "-") else {
            let shapes_render = !(self.values.is_empty() && self.api_versions.is_empty())
                || self.kube_version.is_some()
                || self.include_crds
                || self.no_hooks
                || !self.extra_arg.is_empty();
            ensure!(
                !shapes_render,
                "stdin holds a chart that is already rendered; give these options to `helm template`"
            );
            let namespace = self
                .namespace
                .as_deref()
                .filter(|_| !self.no_fill_namespace);
            return Ok(Rendered {
                parsed: helm::clean(&Input::stdin()?.bytes, namespace)?,
                generated: Vec::new(),
                unstable: Vec::new(),
                missing_apis: Vec::new(),
            });
        };
        helm::render(&Release {
            name: self.name.clone(),
            chart,
            namespace: self
                .namespace
                .clone()
                .filter(|namespace| !namespace.is_empty()),
            values: self.read_values()?,
            kube_version: self.kube_version.clone(),
            api_versions: self.api_versions.clone(),
            include_crds: (self.include_crds || self.skip_crds).then_some(self.include_crds),
            skip_schema_validation: self.skip_schema_validation,
            extra_args: self.extra_arg.clone(),
            for_modules: self.for_modules,
            no_hooks: self.no_hooks,
            fill_namespace: !self.no_fill_namespace,
            on_unstable: match self.on_unstable {
                OnUnstableFlag::Warn => OnUnstable::Warn,
                OnUnstableFlag::Error => OnUnstable::Error,
                OnUnstableFlag::Ignore => OnUnstable::Ignore,
            },
            helm: self.helm.clone(),
        })
    }

    fn read_values(&self) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        for path in self.values.chunks(1) {
            for input in manifest::inputs(path)? {
                let input = match self.for_modules {
                    true => input.with_short_name(),
                    false => input,
                };
                let values = manifest::read_values(&input.name, &input.bytes)?;
                ensure!(
                    values.iter().all(Value::is_object),
                    "{}: Helm values must be a map",
                    input.name
                );
                ensure!(
                    !values.iter().any(|layer| layer["sops"]["mac"].is_string()),
                    "{} is encrypted, and a build cannot decrypt it\n  \
                     Give the chart an existing Secret, or put `ekn.envSeed` in its values.",
                    input.name
                );
                all.extend(values);
            }
        }
        Ok(all)
    }
}

/// Nix shows only the last 25 lines of a failed build, so a longer error has its end on one line.
fn fit_in_log_tail(error: anyhow::Error) -> anyhow::Error {
    let text = format!("{error:#}");
    let lines: Vec<_> = text.lines().collect();
    match lines.split_at_checked(23) {
        Some((head, tail)) => anyhow!("{}\n{}", head.join("\n"), tail.concat()),
        None => error,
    }
}
