//! `ekn kubeapply`, the dry run of it that `clusterdiff` shows, and its rehearsal for `validate`.

use std::cell::RefCell;

use anyhow::Result;

use super::early_prune::Pruner;
use crate::bundle::{Bundle, Item};
use crate::cluster::api::discovery::DEFAULT_NAMESPACE;
use crate::cluster::api::handle::Cluster;
use crate::cluster::apply::{self, Applied, EarlyPrune, Mode, Recreate, Rollout};
use crate::cluster::live::turn::Turn;
use crate::cluster::live::wait::Waiter;
use crate::cluster::ownership::declared::Declared;
use crate::cluster::ownership::{added, labels};
use crate::cluster::plan::{Plan, Selection};
use crate::cluster::prune::{self, Confirm, Consent, Scope};
use crate::cluster::report::{Change, Event, Outcome, Report};
use crate::git::Author;
use crate::order::{Rules, Until};
use crate::problem::{self, ObjectError};
use crate::resolve;

#[derive(Clone, Default)]
pub struct Options {
    /// None for the whole instance.
    pub targets: Vec<String>,
    pub no_deps: bool,
    pub dry_run: bool,
    pub no_force: bool,
    pub allow_recreate: bool,
    pub wait: bool,
    pub no_wait_hooks: bool,
    pub prune: Option<prune::Options>,
    pub consent: Consent,
    /// Without one, the run takes no lock and leaves no record.
    pub author: Option<Author>,
    pub no_lock: bool,
}

/// A run that has passed every check that needs no cluster.
pub struct Kubeapply<'a> {
    bundle: &'a Bundle,
    options: Options,
    selection: Selection,
    scopes: Vec<Scope>,
    /// For `clusterdiff`.
    is_preview: bool,
    is_rehearsal: bool,
}

impl<'a> Kubeapply<'a> {
    /// With `prune` or `allow_recreate`, the bundle must have the objects of every unit.
    pub fn new(bundle: &'a Bundle, options: Options) -> Result<Self> {
        let mut selection = Selection::new(&bundle.settings, &options.targets)?;
        if options.no_deps {
            selection.keep_only(&options.targets);
        }
        for unit in selection.units_or_whole() {
            labels::environment(&bundle.settings, unit)?;
        }
        let scopes = match options.prune {
            Some(prune) => prune::scopes(bundle, &options.targets, prune)?,
            None => Vec::new(),
        };
        Ok(Self {
            bundle,
            options,
            selection,
            scopes,
            is_preview: false,
            is_rehearsal: false,
        })
    }

    /// The declared objects that it applies.
    pub fn items(&self) -> Vec<&'a Item> {
        let items = self.bundle.items.iter();
        items.filter(|item| self.selection.includes(item)).collect()
    }

    /// The same run as a dry one, for a diff.
    pub async fn preview(mut self, cluster: &Cluster) -> Result<Report> {
        self.options.dry_run = true;
        self.is_preview = true;
        self.run(cluster, &|_| false).await
    }

    /// For `status`: what the dry run refuses, and its report of the rest.
    pub(super) async fn predict(
        &mut self,
        cluster: &Cluster,
        plan: &Plan,
    ) -> (Vec<ObjectError>, Report) {
        self.options.dry_run = true;
        self.is_preview = true;
        let mut report = self.apply(cluster, plan, &[], &|_| false).await;
        let refused = std::mem::take(&mut report.failures);
        report.headline = None;
        (refused, report)
    }

    /// Adds what a prune would do to the report of [`Self::predict`], whatever that refused.
    pub(super) async fn add_stale(&self, cluster: &Cluster, plan: &Plan, report: &mut Report) {
        if self.options.prune.is_some() {
            self.prune(cluster, plan, &|_| false, report).await;
        }
    }

    /// For `validate`: applies the resolved `items` to a throwaway server. It waits at no gate and
    /// goes on past failures. What the plan refuses or warns of stays in it.
    pub(crate) async fn rehearse(
        mut self,
        cluster: &Cluster,
        items: Vec<Item>,
    ) -> Result<(Plan, Report)> {
        self.is_rehearsal = true;
        let (plan, _) = self.plan_of(cluster, items).await?;
        let report = self.apply(cluster, &plan, &[], &|_| true).await;
        Ok((plan, report))
    }

    /// For `validate`: what a prune would do with all that is no longer declared.
    pub(crate) async fn predict_prune(
        &self,
        cluster: &Cluster,
        plan: &Plan,
    ) -> Result<Vec<Change>> {
        let (declared, mut report) = (self.declared(cluster, plan), Report::default());
        prune::run(cluster, &self.request(&declared), None, &mut report).await;
        (report.changes).retain(|change| declared.unit_of(&change.subject.identity()).is_none());
        report.error().map_or(Ok(report.changes), Err)
    }

    /// An error means that nothing was written. Later errors are in the report.
    pub async fn run(&self, cluster: &Cluster, confirm: Confirm<'_>) -> Result<Report> {
        let options = &self.options;
        let turn = Turn {
            settings: &self.bundle.settings,
            units: self.selection.units_or_whole(),
            author: options.author.as_ref().filter(|_| !options.dry_run),
            no_lock: options.no_lock,
            command: "kubeapply",
            targets: &options.targets,
            prune: options.prune.is_some(),
        };
        turn.take(cluster, self.work(cluster, confirm)).await
    }

    async fn work(&self, cluster: &Cluster, confirm: Confirm<'_>) -> Result<Report> {
        let (plan, rollouts) = self.plan(cluster).await?;
        let mut report = self.apply(cluster, &plan, &rollouts, confirm).await;
        if self.options.prune.is_some() && report.failures.is_empty() {
            self.prune(cluster, &plan, confirm, &mut report).await;
        }
        Ok(report)
    }

    /// Applies, and under `--wait` waits.
    async fn apply(
        &self,
        cluster: &Cluster,
        plan: &Plan,
        rollouts: &[Rollout],
        confirm: Confirm<'_>,
    ) -> Report {
        let deleted = &RefCell::default();
        let may_replace = self.options.allow_recreate && self.options.prune.is_some();
        let declared = may_replace.then(|| self.declared(cluster, plan));
        let pruner = declared.as_ref().map(|declared| Pruner {
            cluster,
            request: self.request(declared),
            confirm: Some(confirm).filter(|_| !self.options.dry_run),
            deleted,
        });
        let may_recreate = self.options.allow_recreate || plan.objects().any(|d| d.rerun.is_some());
        let options = apply::Options {
            mode: match self.options.dry_run {
                true => Mode::Predict,
                false if self.is_rehearsal => Mode::Rehearse,
                false => Mode::Apply,
            },
            force: !self.options.no_force,
            recreate: may_recreate.then(|| Recreate {
                any_object: self.options.allow_recreate,
                declared: self.declared(cluster, plan),
            }),
            early_prune: pruner.as_ref().map(|pruner| pruner as &dyn EarlyPrune),
            note: (!self.options.dry_run).then(|| added::Note::by(self.options.author.as_ref())),
            excuse_unserved: self.is_preview,
        };
        let settings = &self.bundle.settings;
        if options.mode != Mode::Apply {
            let applied = apply::run(cluster, settings, plan, &options).await;
            let gates = plan.gates();
            let report = self.report(plan, applied, Vec::new(), deleted.take());
            return Report { gates, ..report };
        }
        let waiter = Waiter::new(cluster, settings);
        let mut done = apply::roll_out(cluster, settings, plan, &options, &waiter, rollouts).await;
        if self.options.wait && done.applied.failures.is_empty() && done.unready.is_empty() {
            let is_due = |m: &usize| !done.finished.contains(m) && !plan.skipped.contains_key(m);
            let due = plan.members().filter(|(member, _)| is_due(member));
            done.unready = waiter.until_all_ready(due.map(|(_, each)| each)).await;
        }
        self.report(plan, done.applied, done.unready, deleted.take())
    }

    fn report(
        &self,
        plan: &Plan,
        applied: Applied,
        unready: Vec<ObjectError>,
        pruned: Vec<Change>,
    ) -> Report {
        let Applied {
            mut changes,
            mut failures,
        } = applied;
        let (total, failed) = (plan.objects().count(), failures.len());
        let mut parts = Vec::new();
        if failed > 0 {
            let cannot = if self.options.dry_run {
                "cannot"
            } else {
                "could not"
            };
            let of = problem::objects(total);
            parts.push(format!("{failed} of {of} {cannot} be applied"));
        }
        if !unready.is_empty() {
            let count = problem::objects(unready.len());
            parts.push(format!("{count} did not become ready"));
        }
        let untried = total - failed - changes.len();
        if untried > 0 {
            let place = match failed {
                0 => "behind gates",
                _ => "in later barriers",
            };
            parts.push(format!("the {untried} {place} are left as they were"));
        }
        if !parts.is_empty() && self.options.prune.is_some() {
            let more = if pruned.is_empty() { "" } else { " more" };
            parts.push(format!("nothing{more} is pruned"));
        }
        failures.extend(unready);
        changes.extend(pruned);
        Report {
            headline: (!parts.is_empty()).then(|| parts.join("; ")),
            changes,
            failures,
            ..Report::default()
        }
    }

    /// The plan, with the hooks that are to run, and the releases that it installs or upgrades.
    pub(super) async fn plan(&self, cluster: &Cluster) -> Result<(Plan, Vec<Rollout>)> {
        let settings = &self.bundle.settings;
        let mut items = self.selection.items(self.bundle);
        items.retain(|item| !cluster.skips(item.object.group(), item.object.kind()));
        let resolved = resolve::for_cluster(settings, items, cluster).await?;
        for note in &resolved.notes {
            cluster.tell(Event::Note(note));
        }
        let (plan, rollouts) = self.plan_of(cluster, resolved.items).await?;
        plan.check()?;
        if !plan.defaulted.is_empty() {
            let list = plan.defaulted.join("\n  ");
            let warning =
                format!("with no namespace, these go to \"{DEFAULT_NAMESPACE}\"\n  {list}");
            cluster.tell(Event::Warning(&warning));
        }
        for warning in &plan.warnings {
            cluster.tell(Event::Warning(warning));
        }
        Ok((plan, rollouts))
    }

    async fn plan_of(
        &self,
        cluster: &Cluster,
        mut items: Vec<Item>,
    ) -> Result<(Plan, Vec<Rollout>)> {
        let settings = &self.bundle.settings;
        let of_kept_values = resolve::keep_generated(self.bundle, &mut items, cluster).await?;
        let mut plan = Plan::new(settings, self.selection.groups(items), &cluster.discovery());
        plan.warnings.extend(of_kept_values);
        let unselected = (self.bundle.items.iter()).filter(|item| !self.selection.includes(item));
        let rollouts =
            apply::settle_hooks(cluster, self.bundle, &mut plan, unselected.clone()).await?;
        if self.options.no_wait_hooks {
            plan.ungate_hooks();
        }
        let until = match self.options.wait {
            true => Until::Ready,
            false => Until::Sent,
        };
        let has_turns = self.options.wait || !self.options.targets.is_empty();
        let rules = Rules {
            dependencies: has_turns.then_some(until),
            workloads: until,
        };
        plan.arrange(settings, rules);
        plan.name_outside_hooks(unselected);
        Ok((plan, rollouts))
    }

    fn declared(&self, cluster: &Cluster, plan: &Plan) -> Declared {
        let resolved = plan.objects().map(|desired| &desired.item);
        Declared {
            is_partial: self.options.prune.is_none() && !self.options.allow_recreate,
            ..Declared::new(self.bundle, &self.selection, resolved, &cluster.discovery())
        }
    }

    fn request<'r>(&'r self, declared: &'r Declared) -> prune::Request<'r> {
        prune::Request {
            settings: &self.bundle.settings,
            scopes: &self.scopes,
            declared,
            options: self.options.prune.unwrap_or_default(),
            author: self.options.author.as_ref(),
            consent: self.options.consent,
            removal: Outcome::Pruned,
        }
    }

    async fn prune(
        &self,
        cluster: &Cluster,
        plan: &Plan,
        confirm: Confirm<'_>,
        report: &mut Report,
    ) {
        let declared = self.declared(cluster, plan);
        let confirm = Some(confirm).filter(|_| !self.options.dry_run);
        prune::run(cluster, &self.request(&declared), confirm, report).await;
    }
}
