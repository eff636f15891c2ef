//! `ekn delete`: removes what ekn applied for some units, or for a whole environment. It is a prune
//! in which those declare nothing.

use anyhow::Result;

use crate::bundle::{Bundle, Class, Item};
use crate::cluster::api::handle::Cluster;
use crate::cluster::live::owed;
use crate::cluster::live::turn::Turn;
use crate::cluster::ownership::declared::Declared;
use crate::cluster::prune::{self, Confirm, Consent, Scope};
use crate::cluster::report::{Event, Outcome, Report};
use crate::git::Author;

pub struct DeleteOptions {
    /// None for the whole environment.
    pub targets: Vec<String>,
    pub prune: prune::Options,
    pub dry_run: bool,
    pub no_lock: bool,
    pub consent: Consent,
    pub author: Author,
}

/// A run that has passed every check that needs no cluster.
pub struct Delete<'a> {
    bundle: &'a Bundle,
    options: DeleteOptions,
    scopes: Vec<Scope>,
}

impl<'a> Delete<'a> {
    /// The bundle must have the objects of every unit.
    pub fn new(bundle: &'a Bundle, options: DeleteOptions) -> Result<Self> {
        let settings = &bundle.settings;
        // A unit need not be declared any more, but one that is must be of this class.
        let mut declared = options.targets.clone();
        declared.retain(|name| settings.units.contains_key(name));
        settings.with_dependencies(&declared, Class::Kubernetes)?;
        let scopes = prune::scopes_to_delete(settings, &options.targets)?;
        Ok(Self {
            bundle,
            options,
            scopes,
        })
    }

    pub async fn run(&self, cluster: &Cluster, confirm: Confirm<'_>) -> Result<Report> {
        let options = &self.options;
        let turn = Turn {
            settings: &self.bundle.settings,
            units: self.units(),
            author: Some(&options.author).filter(|_| !options.dry_run),
            no_lock: options.no_lock,
            command: "delete",
            targets: &options.targets,
            prune: false,
        };
        turn.take(cluster, self.work(cluster, confirm)).await
    }

    /// With `None` for the whole environment.
    fn units(&self) -> Vec<Option<&str>> {
        match self.options.targets.as_slice() {
            [] => vec![None],
            names => names.iter().map(|name| Some(name.as_str())).collect(),
        }
    }

    async fn work(&self, cluster: &Cluster, confirm: Confirm<'_>) -> Result<Report> {
        let (settings, options) = (&self.bundle.settings, &self.options);
        self.warn_of_dependents(cluster);
        let staying = self.bundle.items.iter().filter(|item| !self.goes(item));
        let declared = Declared::unresolved(self.bundle, staying, &cluster.discovery());
        let request = prune::Request {
            settings,
            scopes: &self.scopes,
            declared: &declared,
            options: options.prune,
            author: Some(&options.author),
            consent: options.consent,
            removal: Outcome::Deleted,
        };
        let mut report = Report::default();
        let confirm = Some(confirm).filter(|_| !options.dry_run);
        prune::run(cluster, &request, confirm, &mut report).await;
        if report.headline.is_none() && !options.dry_run {
            for unit in self.units() {
                owed::forget(cluster, settings, unit).await;
            }
        }
        if report.changes.is_empty() && report.headline.is_none() {
            let scopes = Vec::from_iter(self.scopes.iter().map(Scope::to_string));
            let scopes = scopes.join(", or of ");
            let note = match report.incomplete.is_empty() {
                true => format!("the cluster has nothing of {scopes}"),
                false => format!("nothing of {scopes} was found, but the search was incomplete"),
            };
            cluster.tell(Event::Note(&note));
        }
        Ok(report)
    }

    fn goes(&self, item: &Item) -> bool {
        let (settings, unit) = (&self.bundle.settings, item.unit.as_deref());
        match self.options.targets.as_slice() {
            [] => settings.environment(unit) == settings.environment(None),
            targets => targets.iter().any(|target| unit == Some(target)),
        }
    }

    fn warn_of_dependents(&self, cluster: &Cluster) {
        let targets = &self.options.targets;
        for (name, unit) in
            (self.bundle.settings.units.iter()).filter(|(n, _)| !targets.contains(n))
        {
            if let Some(needed) = unit.dependencies.iter().find(|d| targets.contains(d)) {
                let warning = format!("the unit \"{name}\" depends on \"{needed}\", and stays");
                cluster.tell(Event::Warning(&warning));
            }
        }
    }
}
