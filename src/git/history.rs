//! Commits, and how to tell those that ekn or easykubenix wrote from all others.

use anyhow::{Context, Result};

use super::Repository;
use crate::tree::KUSTOMIZATION;

/// Marks a deploy. It names the commit's own tree, so an amended or picked copy does not pass.
pub(super) const TREE: &str = "ekn-tree";
/// Marks a snapshot of the source in the same way.
pub(super) const SNAPSHOT: &str = "ekn-snapshot";
pub(super) const ENVIRONMENT: &str = "ekn-environment";
/// In a deploy: the snapshot that it was rendered from.
pub(super) const SOURCE: &str = "ekn-source";

pub(super) const RENDER_SUBJECT: &str = "ekn: render manifests from ";
pub(super) const ROLLBACK_SUBJECT: &str = "rollback: replay ";

#[derive(Clone, Debug)]
pub(super) struct Commit {
    pub(super) id: String,
    pub(super) tree: String,
    pub(super) parents: Vec<String>,
    message: String,
}

impl Commit {
    pub(super) fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub(super) fn trailer(&self, key: &str) -> Option<&str> {
        let lines = self.message.trim_end().lines().rev();
        let mut last_paragraph = lines.take_while(|line| !line.is_empty());
        last_paragraph.find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
    }

    fn has_default_subject(&self) -> bool {
        [RENDER_SUBJECT, ROLLBACK_SUBJECT]
            .iter()
            .any(|start| self.message.starts_with(start))
    }

    /// Whether it is a snapshot of the source, of which `deploy` is the newest render.
    pub(super) fn is_snapshot(&self, deploy: Option<&Commit>) -> bool {
        if let Some(tree) = self.trailer(SNAPSHOT) {
            return tree == self.tree;
        }
        deploy.is_some_and(|deploy| deploy.trailer(SOURCE) == Some(&self.id))
            || self.has_default_subject() && self.trailer(TREE).is_none()
    }
}

/// `text`, and then a paragraph of those trailers that have a value.
pub(super) fn message(text: &str, trailers: &[(&str, Option<&str>)]) -> String {
    let lines = trailers
        .iter()
        .filter_map(|(key, value)| Some(format!("{key}: {}\n", (*value)?)));
    format!("{}\n\n{}", text.trim(), lines.collect::<String>())
}

impl Repository {
    /// `tip` and its first parents, newest first, narrowed by `options` of `git log`.
    pub(super) fn log(&self, tip: &str, options: &[&str]) -> Result<Vec<Commit>> {
        let args = [
            "log",
            "-z",
            "--first-parent",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--format=%H%n%T%n%P%n%B",
        ];
        let text = self.git([&args, options, &[tip, "--"]].concat()).text()?;
        let parse = |record: &str| {
            let mut fields = record.splitn(4, '\n');
            Some(Commit {
                id: fields.next()?.to_owned(),
                tree: fields.next()?.to_owned(),
                parents: fields
                    .next()?
                    .split_whitespace()
                    .map(str::to_owned)
                    .collect(),
                message: fields.next()?.to_owned(),
            })
        };
        let commits: Option<_> = text.split_terminator('\0').map(parse).collect();
        commits.context("cannot read what `git log` printed")
    }

    pub(super) fn commit(&self, id: &str) -> Result<Commit> {
        self.log(id, &["-1"])?
            .pop()
            .with_context(|| format!("{id} is not a commit"))
    }

    /// Whether `commit` holds rendered files, as ekn or easykubenix wrote them.
    pub(super) fn is_deploy(&self, commit: &Commit) -> Result<bool> {
        if let Some(tree) = commit.trailer(TREE) {
            return Ok(tree == commit.tree);
        }
        if commit.trailer(SNAPSHOT).is_some() {
            return Ok(false);
        }
        let files = self.files(&commit.id)?.into_keys();
        let paths: Vec<String> = files
            .map(|path| String::from_utf8_lossy(&path).into())
            .collect();
        if commit.has_default_subject() || commit.trailer(SOURCE).is_some() {
            return Ok(!paths.iter().any(|path| path.ends_with(".nix")));
        }
        // With `--message`, easykubenix leaves no mark but its layout. On top of a commit of ours,
        // that layout more likely means an edit by hand.
        Ok(has_upstream_layout(&paths) && self.latest_deploy(&commit.id)?.is_none())
    }

    /// The newest commit with ekn's mark, among `tip` and its first parents.
    pub(super) fn latest_deploy(&self, tip: &str) -> Result<Option<Commit>> {
        let marked = format!("--grep=^{TREE}: ");
        Ok(self.log(tip, &["-1", "--basic-regexp", &marked])?.pop())
    }
}

/// Whether the sorted `paths` are all `<unit>/<namespace>/<Kind>/<name>.yaml` beneath a
/// kustomization, or OpenTofu's two files.
fn has_upstream_layout(paths: &[String]) -> bool {
    let has = |unit: &[&str], file| {
        paths
            .binary_search(&[unit, &[file]].concat().join("/"))
            .is_ok()
    };
    let fits = |path: &String| match path.split('/').collect::<Vec<_>>().as_slice() {
        [.., KUSTOMIZATION] => true,
        [unit @ .., "config.tf.json"] => has(unit, "providers.json"),
        [unit @ .., "providers.json"] => has(unit, "config.tf.json"),
        [unit @ .., _, kind, file] => {
            kind.starts_with(char::is_uppercase)
                && file.ends_with(".yaml")
                && has(unit, KUSTOMIZATION)
        }
        _ => false,
    };
    paths.iter().all(fits) && paths.iter().any(|path| !path.ends_with(KUSTOMIZATION))
}
