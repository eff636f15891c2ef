//! Reads and writes git's objects, with one process for any number of files.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};

use anyhow::{Context, Result};
use sha2::Digest;

use super::Repository;
use crate::preview::quote_path;
use crate::tree::Tree;

const FILE_MODE: &str = "100644";
const SUBMODULE_MODE: &str = "160000";

/// fast-import needs a branch to commit on. This one is dropped before it is ever written.
const SCRATCH_REF: &str = "refs/ekn/scratch";

/// A file in a commit.
pub(super) struct Entry {
    mode: String,
    id: String,
}

/// What turns a commit's files into a [`Tree`].
#[derive(Default)]
pub(super) struct Changes<'a> {
    /// Each path, with its new text and the file that it replaces.
    pub(super) written: Vec<(&'a str, &'a str, Option<Entry>)>,
    pub(super) removed: BTreeMap<Vec<u8>, Entry>,
}

impl Changes<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.written.is_empty() && self.removed.is_empty()
    }
}

impl Repository {
    /// The files of `commit`, by path.
    pub(super) fn files(&self, commit: &str) -> Result<BTreeMap<Vec<u8>, Entry>> {
        let listing = self
            .git(["ls-tree", "-r", "-z", "--full-tree", commit])
            .bytes()?;
        let parse = |line: &[u8]| {
            let (about, path) = line.split_at(memchr::memchr(b'\t', line)?);
            let mut words = str::from_utf8(about).ok()?.split(' ');
            let (mode, id) = (words.next()?.to_owned(), words.nth(1)?.to_owned());
            Some((path[1..].to_vec(), Entry { mode, id }))
        };
        let lines = listing
            .split(|&byte| byte == 0)
            .filter(|line| !line.is_empty());
        lines
            .map(parse)
            .collect::<Option<_>>()
            .context("cannot read what `git ls-tree` printed")
    }

    /// Compares by hash, so it reads no file from git.
    pub(super) fn changes<'a>(&self, base: Option<&str>, tree: &'a Tree) -> Result<Changes<'a>> {
        let mut removed = base
            .map(|commit| self.files(commit))
            .transpose()?
            .unwrap_or_default();
        let mut written = Vec::new();
        for (path, text) in tree.files() {
            match removed.remove(path.as_bytes()) {
                Some(old) if old.mode == FILE_MODE && old.id == self.blob_id(text) => {}
                old => written.push((path, text, old)),
            }
        }
        Ok(Changes { written, removed })
    }

    fn blob_id(&self, text: &str) -> String {
        let header = format!("blob {}\0", text.len());
        if self.sha256 {
            format!(
                "{:x}",
                sha2::Sha256::new_with_prefix(header)
                    .chain_update(text)
                    .finalize()
            )
        } else {
            format!(
                "{:x}",
                sha1::Sha1::new_with_prefix(header)
                    .chain_update(text)
                    .finalize()
            )
        }
    }

    /// The content of each entry, in order.
    pub(super) fn read(&self, entries: &[&Entry]) -> Result<Vec<Vec<u8>>> {
        let blobs = entries.iter().filter(|entry| entry.mode != SUBMODULE_MODE);
        let ids: String = blobs.flat_map(|entry| [&entry.id, "\n"]).collect();
        let output = match ids.as_str() {
            "" => Vec::new(),
            _ => self
                .git(["cat-file", "--batch", "--buffer"])
                .input(ids.as_bytes())?
                .bytes()?,
        };
        let mut rest = output.as_slice();
        let mut next = |entry: &Entry| {
            if entry.mode == SUBMODULE_MODE {
                return Some(format!("Subproject commit {}\n", entry.id).into_bytes());
            }
            let mut header = String::new();
            rest.read_line(&mut header).ok()?;
            let size = header.trim_end().rsplit(' ').next()?.parse().ok()?;
            let (content, after) = rest.split_at_checked(size)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        let missing = |entry: &Entry| format!("the repository lacks the object {}", entry.id);
        entries
            .iter()
            .map(|entry| next(entry).with_context(|| missing(entry)))
            .collect()
    }

    /// Stores the tree of `base` with `changes`, and gives its id.
    pub(super) fn write_tree(&self, base: Option<&str>, changes: &Changes) -> Result<String> {
        let mut stream = Vec::new();
        writeln!(
            stream,
            "commit {SCRATCH_REF}\nmark :1\ncommitter ekn <ekn> 0 +0000\ndata 0"
        )?;
        if let Some(base) = base {
            writeln!(stream, "from {base}")?;
        }
        for path in changes.removed.keys() {
            writeln!(stream, "D {}", quote_path(path))?;
        }
        for (path, text, _) in &changes.written {
            let path = quote_path(path.as_bytes());
            writeln!(
                stream,
                "M {FILE_MODE} inline {path}\ndata {}\n{text}",
                text.len()
            )?;
        }
        writeln!(stream, "\nls :1 \"\"\nreset {SCRATCH_REF}\n\ndone")?;
        let import = self.git(["fast-import", "--quiet", "--done"]);
        let root = import.input(&stream)?.text()?;
        let id = root.split_whitespace().nth(2);
        Ok(id
            .context("cannot read what `git fast-import` printed")?
            .to_owned())
    }

    /// Stores a commit as the user, signed if they sign theirs, and gives its id.
    pub(super) fn write_commit(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
    ) -> Result<String> {
        let mut args = vec!["commit-tree", tree];
        // Unlike `git commit`, `commit-tree` ignores this setting.
        let signs = self
            .git(["config", "--type=bool", "commit.gpgSign"])
            .answer()?;
        if signs.as_deref() == Some("true") {
            args.push("--gpg-sign");
        }
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        self.git(args).input(message.as_bytes())?.text()
    }
}
