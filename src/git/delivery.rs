//! Commits rendered files to the deploy branch, once it is known to be ours.

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::Repository;
use super::branch::Branch;
use super::history::{self, Commit, ENVIRONMENT, RENDER_SUBJECT, SNAPSHOT, SOURCE, TREE};
use super::objects::Changes;
use super::remote::Remote;
use super::repository::short;
use crate::bundle::Settings;
use crate::preview::PLACEHOLDER;
use crate::tree::{KUSTOMIZATION, Tree};

/// The branches of one configuration.
pub struct Destination {
    pub deploy_branch: String,
    pub source_branch: Option<String>,
    /// `ekn.environment`. `None` when no configuration was read: the branch's own then holds.
    pub environment: Option<Option<String>>,
}

impl Destination {
    pub fn of(settings: &Settings) -> Result<Self> {
        let deployment = &settings.deployment;
        Ok(Self {
            deploy_branch: deployment.deploy_branch.clone().context(
                "the configuration names no deploy branch\n  Set, for example: deployment.deployBranch = \"deploy\";",
            )?,
            source_branch: deployment.source_branch.clone(),
            environment: Some(settings.environment.clone()),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub push: bool,
    /// The remote to push to, and whose branches are continued.
    pub remote: String,
    /// Take over a branch that something else, or another environment, wrote.
    pub adopt: bool,
}

/// Where the branches are after a run.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub branch: String,
    pub commit: String,
    /// False when the branch already had these files.
    pub committed: bool,
    pub source_branch: Option<String>,
    pub source_commit: Option<String>,
    pub pushed: bool,
    /// The same for people, in one line.
    #[serde(skip)]
    pub summary: String,
}

/// Branches that passed every guard. They move only from where they were when this was opened.
pub struct Delivery<'a> {
    pub(super) repository: &'a Repository,
    pub(super) deploy: Branch,
    pub(super) source: Option<Branch>,
    pub(super) environment: Option<String>,
    remote: Remote,
    push: bool,
    pub(super) warn: &'a dyn Fn(&str),
}

impl<'a> Delivery<'a> {
    pub fn open(
        repository: &'a Repository,
        destination: Destination,
        policy: &Policy,
        warn: &'a dyn Fn(&str),
    ) -> Result<Self> {
        let Destination {
            deploy_branch,
            source_branch,
            environment,
        } = destination;
        if source_branch
            .as_ref()
            .is_some_and(|name| name.eq_ignore_ascii_case(&deploy_branch))
        {
            bail!(
                "\"{deploy_branch}\" is both the deploy branch and the source branch\n  Give each its own."
            );
        }
        let remote = Remote::new(&policy.remote)?;
        let names = [&deploy_branch].into_iter().chain(&source_branch);
        let branches = names.map(|name| repository.branch(name, &policy.remote));
        let mut branches = branches.collect::<Result<Vec<Branch>>>()?;
        repository.refuse_checked_out(&branches.iter().collect::<Vec<_>>())?;
        ask_remote(repository, &mut branches, &remote, policy.push, warn)?;
        for branch in &mut branches {
            repository.find_tip(branch)?;
        }

        let deploy = branches.remove(0);
        let environment = match (environment, deploy.tip_id()) {
            (Some(configured), _) => configured,
            (None, Some(tip)) => (repository.latest_deploy(tip)?)
                .and_then(|commit| commit.trailer(ENVIRONMENT).map(str::to_owned)),
            (None, None) => None,
        };
        let delivery = Self {
            repository,
            environment,
            deploy,
            source: branches.pop(),
            remote,
            push: policy.push,
            warn,
        };
        if !policy.adopt {
            delivery.refuse_foreign()?;
        }
        delivery.refuse_diverged(policy.adopt)?;
        Ok(delivery)
    }

    /// Stops a push that would be rejected. Only a branch that ekn wrote can safely be dropped.
    fn refuse_diverged(&self, adopted: bool) -> Result<()> {
        let branches = [&self.deploy].into_iter().chain(&self.source);
        for Branch { name, .. } in branches.filter(|branch| branch.diverged) {
            let fix = if adopted {
                "Merge or rebase them first.".to_owned()
            } else {
                format!(
                    "Drop the local ones with `git branch -D {name}`, and ekn will continue the remote's."
                )
            };
            let fault = format!(
                "the branch \"{name}\" here and on {} each have commits that the other lacks\n  {fix}",
                self.remote
            );
            if self.push {
                bail!(fault);
            }
            (self.warn)(&fault);
        }
        Ok(())
    }

    fn refuse_foreign(&self) -> Result<()> {
        let foreign = |branch: &Branch, tip: &Commit, what: &str| {
            anyhow::anyhow!(
                "the tip of the branch \"{}\" is not {what}\n    {} {}\n  \
                 Give ekn a branch of its own, or pass --adopt to replace all files of this one.",
                branch.name,
                short(&tip.id),
                tip.subject()
            )
        };
        if let Some(tip) = &self.deploy.tip {
            if !self.repository.is_deploy(tip)? {
                return Err(foreign(&self.deploy, tip, "a deploy that ekn wrote"));
            }
            if let Some(other) = self.other_environment(tip) {
                bail!(
                    "the branch \"{}\" belongs to {other}\n  \
                     Give each environment its own `deployment.deployBranch`, or pass --adopt to take this one over.",
                    self.deploy.name
                );
            }
        }
        if let Some(source) = &self.source
            && let Some(tip) = &source.tip
            && !tip.is_snapshot(self.deploy.tip.as_ref())
        {
            return Err(foreign(source, tip, "a source snapshot that ekn wrote"));
        }
        Ok(())
    }

    /// If `commit` was written for another environment, says which.
    pub(super) fn other_environment(&self, commit: &Commit) -> Option<String> {
        let theirs = commit.trailer(ENVIRONMENT)?;
        match self.environment.as_deref() {
            Some(ours) if ours == theirs => None,
            Some(ours) => Some(format!("the environment \"{theirs}\", not \"{ours}\"")),
            None => Some(format!(
                "the environment \"{theirs}\", and `ekn.environment` is unset"
            )),
        }
    }

    /// The message of a commit whose author gave none. `label` names the configuration.
    pub fn default_message(&self, label: &str) -> Result<String> {
        Ok(match self.repository.resolve("HEAD")? {
            Some(head) => format!("{RENDER_SUBJECT}{label} @ {}", short(&head)),
            None => format!("{RENDER_SUBJECT}{label}"),
        })
    }

    /// Makes `tree` the whole content of the deploy branch.
    pub fn commit(&self, tree: &Tree, message: &str) -> Result<Outcome> {
        refuse_undeployable(tree)?;
        let base = self.deploy.tip_id();
        let changes = self.repository.changes(base, tree)?;
        if let Some(tip) = base.filter(|_| changes.is_empty()) {
            if self.refuse_foreign().is_err() {
                (self.warn)(
                    "no file differs, so the branch is not adopted yet\n  Pass --adopt again with the next change.",
                );
            }
            return self.stay(tip);
        }
        let tree = self.repository.write_tree(base, &changes)?;
        let snapshot = self.source.as_ref().map(|_| self.repository.snapshot());
        let snapshot = snapshot
            .transpose()
            .context("cannot take a snapshot of the source")?;
        self.warn_of_vanished_folders(&changes);
        self.advance(&tree, snapshot.as_deref(), message, &counts(&changes))
    }

    fn warn_of_vanished_folders(&self, changes: &Changes) {
        for path in changes.removed.keys() {
            if let Some(prefix) = String::from_utf8_lossy(path).strip_suffix(KUSTOMIZATION)
                && (prefix.is_empty() || prefix.ends_with('/'))
            {
                (self.warn)(&format!(
                    "\"./{prefix}\" has no kustomization any more\n  \
                     If an engine still syncs that path, keep an empty unit there until it has pruned."
                ));
            }
        }
    }

    /// Commits `tree` on the deploy branch, and the tree `snapshot` on the source branch.
    pub(super) fn advance(
        &self,
        tree: &str,
        snapshot: Option<&str>,
        text: &str,
        what: &str,
    ) -> Result<Outcome> {
        let source = match self.source.as_ref().zip(snapshot) {
            Some((branch, snapshot)) => Some(match &branch.tip {
                Some(tip) if tip.tree == snapshot => tip.id.clone(),
                _ => {
                    let message = history::message(text, &[(SNAPSHOT, Some(snapshot))]);
                    let parents = Vec::from_iter(branch.tip_id());
                    self.repository.write_commit(snapshot, &parents, &message)?
                }
            }),
            None => None,
        };
        let source = source.as_deref();
        let trailers = [
            (TREE, Some(tree)),
            (ENVIRONMENT, self.environment.as_deref()),
            (SOURCE, source),
        ];
        let parents: Vec<&str> = self.deploy.tip_id().into_iter().chain(source).collect();
        let message = history::message(text, &trailers);
        let commit = self.repository.write_commit(tree, &parents, &message)?;
        Ok(Outcome {
            committed: true,
            summary: format!("{} {}: {what}", self.deploy.name, short(&commit)),
            ..self.publish(&commit, source)?
        })
    }

    /// Commits nothing. The local branches still catch up, and an earlier commit is still pushed.
    pub(super) fn stay(&self, tip: &str) -> Result<Outcome> {
        Ok(Outcome {
            summary: format!(
                "{} {}: up to date, nothing to commit",
                self.deploy.name,
                short(tip)
            ),
            ..self.publish(tip, None)?
        })
    }

    fn publish(&self, commit: &str, source_commit: Option<&str>) -> Result<Outcome> {
        let source = self.source.as_ref();
        let source = source.and_then(|branch| Some((branch, source_commit.or(branch.tip_id())?)));
        let moves: Vec<_> = [(&self.deploy, commit)].into_iter().chain(source).collect();
        self.repository.move_branches(&moves, "ekn")?;
        if self.push {
            self.remote.push(self.repository, &moves).with_context(|| {
                format!(
                    "the branch \"{}\" is at {} here, but was not pushed to {}",
                    self.deploy.name,
                    short(commit),
                    self.remote
                )
            })?;
        }
        Ok(Outcome {
            branch: self.deploy.name.clone(),
            commit: commit.to_owned(),
            source_branch: source.map(|(branch, _)| branch.name.clone()),
            source_commit: source.map(|(_, id)| id.to_owned()),
            pushed: self.push,
            ..Outcome::default()
        })
    }
}

/// The remote is asked before a push, and before starting a history that it may already have.
fn ask_remote(
    repository: &Repository,
    branches: &mut [Branch],
    remote: &Remote,
    push: bool,
    warn: &dyn Fn(&str),
) -> Result<()> {
    if push {
        if !remote.exists(repository)? {
            bail!(
                "there is no remote \"{remote}\" to push to\n  Add it with `git remote add`, or name another with --remote."
            );
        }
        let refreshed = remote.refresh(repository, branches);
        refreshed.with_context(|| format!("cannot reach {remote}, so nothing was committed"))?;
    } else if branches.iter().any(|branch| branch.local.is_none())
        && remote.exists(repository)?
        && let Err(error) = remote.refresh(repository, branches)
    {
        warn(&format!(
            "cannot check whether {remote} already has the branch: {error:#}"
        ));
    }
    Ok(())
}

fn refuse_undeployable(tree: &Tree) -> Result<()> {
    if tree.files().next().is_none() {
        bail!(
            "there is nothing to commit: the configuration has no object for the branch, and no unit"
        );
    }
    // Objects were checked as they were loaded; this catches OpenTofu's files and map keys.
    let placeholder = memchr::memmem::Finder::new(PLACEHOLDER);
    match tree
        .files()
        .find(|(_, text)| placeholder.find(text.as_bytes()).is_some())
    {
        Some((path, _)) => bail!(
            "{path} holds a placeholder from a preview, and cannot be deployed\n  \
             Render it again without --package-placeholders or EKN_PACKAGE_PLACEHOLDERS."
        ),
        None => Ok(()),
    }
}

fn counts(changes: &Changes) -> String {
    let added = changes
        .written
        .iter()
        .filter(|(.., old)| old.is_none())
        .count();
    let changed = changes.written.len() - added;
    format!(
        "{added} added, {changed} changed, {} removed",
        changes.removed.len()
    )
}
