//! `ekn validate`, and the same check within other commands.

mod from;
mod github;
mod junit;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use ekn::bundle::{Bundle, Validation};
use ekn::cluster::Observer;
use ekn::evaluate::{Needs, Objects, Source};
use ekn::git::Delivery;
use ekn::open;
use ekn::validate::{Earlier, Scope, Validator};

use crate::cluster::progress::Progress;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only these units and their dependencies, as on an empty cluster
    #[arg(long, value_name = "UNIT,…", value_delimiter = ',')]
    target: Vec<String>,

    /// Also validate the raw files and every hand-applied unit
    #[arg(long, conflicts_with = "target")]
    all: bool,

    /// Plain YAML or JSON instead of a configuration: a file, a folder or `-`; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["target", "all"])]
    manifests: Vec<PathBuf>,

    /// Rehearse an upgrade from what is deployed now: a git revision of the deploy branch, a
    /// bundle, or manifests
    #[arg(long, value_name = "REVISION|PATH")]
    from: Option<String>,

    /// Rehearse the upgrade as `kubeapply --allow-recreate`, and list what that would recreate
    #[arg(long, requires = "from")]
    allow_recreate: bool,

    /// A folder of the git repository that has the revision
    #[arg(long, env = "EKN_REPO", default_value = ".", value_name = "PATH")]
    repo: PathBuf,

    /// Fail if there is any warning, such as one about a broken reference
    #[arg(long)]
    warnings_as_errors: bool,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    cluster: RealCluster,
}

/// Each adds to the option of the same name, or takes its place.
#[derive(clap::Args)]
#[command(next_help_heading = "Your cluster")]
struct RealCluster {
    /// Objects that your cluster already has, such as CRDs: a file, a folder or `-`; may be
    /// repeated
    #[arg(long, value_name = "PATH")]
    prerequisites: Vec<PathBuf>,

    /// If a custom resource's CRD is missing, list the resource as not checked instead of rejecting
    /// it
    #[arg(long)]
    skip_unknown_kinds: bool,

    /// A flag of your cluster's kube-apiserver, such as --feature-gates=NAME=true; may be repeated
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    apiserver_flag: Vec<String>,

    /// Your cluster's range of Service addresses. For dual stack, two ranges with a comma between
    /// them
    #[arg(long, value_name = "CIDR")]
    service_subnet: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// JUnit XML
    Junit,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let error = if self.output == Format::Github {
            let log = |text: &str| console::note(&github::defused(text));
            let source = Source {
                log: Some(log),
                ..source.clone()
            };
            let error = match self.validate(&source, github::defused) {
                Ok(error) => error,
                Err(error) => {
                    let annotation = github::annotation("error", None, &format!("{error:#}"));
                    console::out_verbatim(annotation.as_bytes())?;
                    Some(error)
                }
            };
            error.map(|error| anyhow!(github::defused(&format!("{error:#}"))))
        } else {
            self.validate(source, str::to_owned)?
        };
        error.map_or(Ok(ExitCode::SUCCESS), Err)
    }

    /// Prints the report, and gives the error that it ends with, if any.
    fn validate(
        &self,
        source: &Source,
        clean: fn(&str) -> String,
    ) -> Result<Option<anyhow::Error>> {
        let validator = Validator::starting(&self.laid_over(Validation::default()))?;
        let (scope, objects) = match self.target.is_empty() {
            true if self.all || !self.manifests.is_empty() => (Scope::All, Objects::All),
            true => (Scope::Generated, Objects::Generated),
            false => (
                Scope::Units(self.target.clone()),
                Objects::Units(self.target.clone()),
            ),
        };
        // A prune spares whatever any unit declares.
        let objects = self.from.as_ref().map_or(objects, |_| Objects::All);
        let earlier = self.from.as_ref().map(|name| from::open(name, &self.repo));
        let earlier = earlier.transpose()?;
        let bundle = self.load(source, objects, clean)?;
        let report = validator.run(&bundle, &scope, earlier, observer())?;
        text::log(&report, clean);
        let error = report.error();
        match self.output {
            Format::Json => console::json(&report)?,
            Format::Junit => console::out_verbatim(junit::document(&report).as_bytes())?,
            Format::Github => console::out_verbatim(github::annotations(&report).as_bytes())?,
            Format::Text => {}
        }
        if error.is_none() && matches!(self.output, Format::Text | Format::Github) {
            console::out(&format!("{}\n", text::verdict(&report)))?;
        }
        Ok(error)
    }

    fn load(&self, source: &Source, objects: Objects, clean: fn(&str) -> String) -> Result<Bundle> {
        let mut bundle = match self.manifests.as_slice() {
            [] => source.load(&Needs {
                objects,
                validation: true,
                targets: self.target.clone(),
                ..Needs::default()
            })?,
            paths => source.load_manifests(paths)?,
        };
        // Most likely the other end of a pipe has failed.
        ensure!(
            self.manifests.is_empty() || !bundle.items.is_empty(),
            "--manifests gave no object to validate"
        );
        if !self.cluster.prerequisites.is_empty() {
            let given = open::manifests(&self.cluster.prerequisites).context("--prerequisites")?;
            ensure!(!given.items.is_empty(), "--prerequisites gave no object");
            (given.warnings.iter()).for_each(|each| console::warn(&clean(&each.text)));
            bundle.prerequisites.extend(given.items);
        }
        bundle.settings.validation = self.laid_over(bundle.settings.validation);
        Ok(bundle)
    }

    fn laid_over(&self, mut settings: Validation) -> Validation {
        let cluster = &self.cluster;
        (settings.api_server_flags).extend(cluster.apiserver_flag.iter().cloned());
        settings.service_subnet = cluster.service_subnet.clone().or(settings.service_subnet);
        settings.skip_unknown_kinds |= cluster.skip_unknown_kinds;
        settings.warnings_as_errors |= self.warnings_as_errors;
        settings.allow_recreate |= self.allow_recreate;
        settings
    }
}

fn observer() -> Observer {
    Progress::default().observer(|_| ())
}

/// Validates as a step of another command, and writes nothing to stdout.
pub(crate) fn check(validator: Validator, bundle: &Bundle, scope: &Scope) -> Result<()> {
    let report = validator.run(bundle, scope, None, observer())?;
    text::log(&report, str::to_owned);
    report.error().map_or(Ok(()), Err)?;
    console::note(&text::verdict(&report));
    Ok(())
}

/// [`check`]s everything, and then warns of what the upgrade from the branch's tip would meet. An
/// engine may be set up to get past that, and the cluster may not be at the tip.
pub(crate) fn check_deploy(
    validator: Validator,
    bundle: &Bundle,
    delivery: &Delivery,
) -> Result<()> {
    let Some((name, files)) = delivery.rendered_at_tip()? else {
        return check(validator, bundle, &Scope::All);
    };
    // A server of its own, since what the earlier generation leaves could hide an error.
    let second = Validator::starting(&bundle.settings.validation)?;
    check(validator, bundle, &Scope::All)?;
    let earlier = Earlier::of_manifests(name, files);
    match second.run(bundle, &Scope::All, Some(earlier), observer()) {
        Ok(report) => {
            text::log_upgrade(&report, str::to_owned);
            if let Some(error) = report.error().filter(|_| !report.rejected.is_empty()) {
                console::warn(&format!(
                    "{error}\n\n  The deploy goes on, but the cluster may refuse these changes."
                ));
            }
        }
        Err(error) => console::warn(&format!("the upgrade was not rehearsed: {error:#}")),
    }
    Ok(())
}
