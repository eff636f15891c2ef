//! Stores the working directory as a tree, through a copy of the index.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::Repository;

/// Never in a snapshot, ignored or not: `.ekn` holds OpenTofu's state, with secrets in clear.
const PRIVATE: [&str; 4] = ["**/.ekn", "**/.ekn/**", "**/.jj", "**/.jj/**"];

impl Repository {
    /// The id of a tree with every file that is tracked or not ignored, as it is on disk.
    pub(super) fn snapshot(&self) -> Result<String> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let index = scratch.path().join("index");
        let real = self
            .git(["rev-parse", "--path-format=absolute", "--git-path", "index"])
            .text()?;
        copy_index(Path::new(&real), &index).with_context(|| format!("cannot copy {real}"))?;
        let git = |args: &[&str], magic: Option<&str>| {
            let pathspec = |magic| PRIVATE.map(|glob| format!(":(top,glob{magic}){glob}"));
            let pathspecs = magic.map(pathspec);
            let pathspecs = pathspecs.iter().flatten().map(String::as_str);
            self.git(args.iter().copied().chain(pathspecs))
                .env("GIT_INDEX_FILE", &index)
        };

        git(&["add", "--all", "--", ":(top)"], Some(",exclude")).bytes()?;
        let tracked = git(&["ls-files", "-z", "--"], Some("")).bytes()?;
        if !tracked.is_empty() {
            let remove = git(&["update-index", "--force-remove", "-z", "--stdin"], None);
            remove.input(&tracked)?.bytes()?;
        }
        git(&["write-tree"], None).text()
    }
}

/// The copy saves hashing files that have not changed. It keeps its time, from which git knows
/// which of them changed too recently to tell.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let modified = match fs::metadata(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        metadata => metadata?.modified()?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    copy.set_modified(modified)
}
