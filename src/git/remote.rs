//! The remote's side of the branches.

use std::fmt;

use anyhow::{Result, bail};

use super::Repository;
use super::branch::{Branch, tracking_reference};

/// A remote's name or URL.
pub(super) struct Remote(String);

impl Remote {
    pub(super) fn new(name: &str) -> Result<Self> {
        if name.is_empty() || name.starts_with('-') {
            bail!(
                "{name:?} cannot be a remote\n  Give --remote a name from `git remote`, or a URL."
            );
        }
        Ok(Self(name.to_owned()))
    }

    fn is_address(&self) -> bool {
        self.0.contains(':') || self.0.starts_with(['/', '.'])
    }

    /// Whether there is anything to ask.
    pub(super) fn exists(&self, repository: &Repository) -> Result<bool> {
        Ok(self.is_address()
            || repository
                .git(["remote"])
                .text()?
                .lines()
                .any(|name| name == self.0))
    }

    /// Asks where its `branches` are now, and fetches those that are new to us.
    pub(super) fn refresh(&self, repository: &Repository, branches: &mut [Branch]) -> Result<()> {
        let references: Vec<String> = branches.iter().map(Branch::reference).collect();
        let args = ["ls-remote", &self.0]
            .into_iter()
            .chain(references.iter().map(String::as_str));
        let listing = repository.git(args).text()?;
        let id_of = |reference: &String| {
            let mut found = listing.lines().filter_map(|line| line.split_once('\t'));
            found
                .find(|(_, name)| name == reference)
                .map(|(id, _)| id.to_owned())
        };
        let mut wanted = Vec::new();
        for (branch, reference) in branches.iter().zip(&references) {
            let id = id_of(reference);
            if id.is_some() && id != branch.local && id != branch.remote {
                wanted.push(reference.as_str());
            }
        }
        if !wanted.is_empty() {
            // The remote's own refspec could name local branches, as a mirror's does.
            let refmap = if self.is_address() {
                "--refmap=".to_owned()
            } else {
                format!(
                    "--refmap=+refs/heads/*:{}",
                    tracking_reference(&self.0, "*")
                )
            };
            let fetch = [
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-prune",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                &refmap,
                &self.0,
            ];
            repository.git(fetch.into_iter().chain(wanted)).bytes()?;
        }
        for (branch, reference) in branches.iter_mut().zip(&references) {
            branch.remote = id_of(reference);
        }
        Ok(())
    }

    /// Pushes each commit to its branch, all or none, and never by force.
    pub(super) fn push(&self, repository: &Repository, moves: &[(&Branch, &str)]) -> Result<()> {
        let refspec = |(branch, id): &(&Branch, &str)| format!("{id}:{}", branch.reference());
        let refspecs: Vec<String> = moves.iter().map(refspec).collect();
        let args = ["push", "--quiet", "--atomic", "--no-follow-tags", &self.0];
        repository
            .git(args.into_iter().chain(refspecs.iter().map(String::as_str)))
            .bytes()?;
        if !self.is_address() {
            // git moves only those that the remote's refspec covers, which in a shallow clone is none.
            let track = |(branch, id): &(&Branch, &str)| {
                format!(
                    "update {} {id}\n",
                    tracking_reference(&self.0, &branch.name)
                )
            };
            let commands: String = moves.iter().map(track).collect();
            let update = repository.git(["update-ref", "--stdin"]);
            // As in git, the push has succeeded even if a lock or a stale ref is in the way here.
            let _ = update
                .input(commands.as_bytes())
                .and_then(|git| git.bytes());
        }
        Ok(())
    }
}

/// Leaves out the password or token of a URL.
impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.split_once("://"), self.0.rsplit_once('@')) {
            (Some((scheme, _)), Some((_, address))) => write!(f, "{scheme}://{address}"),
            _ => f.write_str(&self.0),
        }
    }
}
