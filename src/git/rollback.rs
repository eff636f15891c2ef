//! Commits the files of an earlier deploy again, on top of the branch.

use anyhow::{Context, Result, bail};

use super::history::{Commit, ROLLBACK_SUBJECT, SOURCE};
use super::repository::short;
use super::{Delivery, Outcome};

/// Which deploy to go back to.
pub enum Goal {
    StepsBack(usize),
    Revision(String),
}

impl Delivery<'_> {
    pub fn rollback(&self, goal: &Goal) -> Result<Outcome> {
        let name = &self.deploy.name;
        let tip = self.tip()?;
        let target = self.target(tip, goal)?;
        if target.tree == tip.tree {
            return self.stay(&tip.id);
        }
        let snapshot = self.source_of(&target)?;
        let id = short(&target.id);
        let message = format!("{ROLLBACK_SUBJECT}{id} onto {name}");
        let what = format!("the files of {id} again");
        self.advance(&target.tree, snapshot.as_deref(), &message, &what)
    }

    /// The files that [`Self::rollback`] would commit, by path.
    pub fn files_of(&self, goal: &Goal) -> Result<Vec<(String, Vec<u8>)>> {
        let files = self.repository.files(&self.target(self.tip()?, goal)?.id)?;
        let contents = self.repository.read(&files.values().collect::<Vec<_>>())?;
        let paths = files
            .keys()
            .map(|path| String::from_utf8_lossy(path).into_owned());
        Ok(paths.zip(contents).collect())
    }

    fn tip(&self) -> Result<&Commit> {
        let name = &self.deploy.name;
        let tip = self.deploy.tip.as_ref();
        tip.with_context(|| format!("there is no branch \"{name}\" to roll back"))
    }

    fn target(&self, tip: &Commit, goal: &Goal) -> Result<Commit> {
        let name = &self.deploy.name;
        let mut history = self.repository.log(&tip.id, &[])?;
        // The first deploy's only parent is its snapshot, and beyond that all is source.
        let is_first =
            |commit: &Commit| commit.parents.first().map(String::as_str) == commit.trailer(SOURCE);
        if let Some(first) = history.iter().position(is_first) {
            history.truncate(first + 1);
        }
        let target = match goal {
            Goal::StepsBack(steps) => match history.get(*steps) {
                Some(commit) => commit.clone(),
                None => bail!(
                    "cannot go back {steps}: the oldest deploy of \"{name}\" in this clone is {} back{}",
                    history.len() - 1,
                    self.shallow_hint()?
                ),
            },
            Goal::Revision(revision) => match self.repository.resolve(revision)? {
                Some(id) => self.repository.commit(&id)?,
                None => bail!("there is no commit {revision:?}{}", self.shallow_hint()?),
            },
        };
        let is_source = history
            .iter()
            .any(|deploy| deploy.trailer(SOURCE) == Some(&target.id));
        if is_source || !self.repository.is_deploy(&target)? {
            bail!(
                "cannot go back to a commit that is not a deploy\n    {} {}\n  \
                 Choose one from `git log --first-parent {name}`, and name it with --to.",
                short(&target.id),
                target.subject()
            );
        }
        if let Some(other) = self.other_environment(&target) {
            bail!(
                "cannot go back to {}: it belongs to {other}",
                short(&target.id)
            );
        }
        Ok(target)
    }

    fn shallow_hint(&self) -> Result<&'static str> {
        let shallow = self
            .repository
            .git(["rev-parse", "--is-shallow-repository"])
            .text()?;
        Ok(match shallow.as_str() {
            "true" => "\n  This clone is shallow. Get the rest with `git fetch --unshallow`.",
            _ => "",
        })
    }

    /// The tree that the source branch goes back to.
    fn source_of(&self, target: &Commit) -> Result<Option<String>> {
        let Some(branch) = &self.source else {
            return Ok(None);
        };
        let named = target
            .trailer(SOURCE)
            .or(target.parents.get(1).map(String::as_str));
        match named
            .map(|id| self.repository.resolve(id))
            .transpose()?
            .flatten()
        {
            Some(id) => Ok(Some(self.repository.commit(&id)?.tree)),
            None => {
                (self.warn)(&format!(
                    "{} has no source snapshot here, so \"{}\" stays as it is",
                    short(&target.id),
                    branch.name
                ));
                Ok(None)
            }
        }
    }
}
