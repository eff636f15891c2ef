//! What `--from` names.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ekn::git::Repository;
use ekn::manifest;
use ekn::validate::Earlier;

pub(super) fn open(name: &str, repository: &Path) -> Result<Earlier> {
    let path = PathBuf::from(name);
    let is_a_path = name == "-" || path.exists();
    let repository = Repository::open(repository)
        .and_then(|found| Ok(found.has_revision(name)?.then_some(found)));
    match (repository, is_a_path) {
        // Neither git nor a repository is needed to read a path.
        (Ok(None) | Err(_), true) => Earlier::open(name.to_owned(), manifest::inputs(&[path])?),
        (Ok(Some(repository)), false) => {
            let files = repository.rendered_at(name)?;
            Ok(Earlier::of_manifests(name.to_owned(), files))
        }
        (Ok(Some(_)), true) => bail!(
            "--from {name} is both a path and a git revision\n  \
             Write ./{name} for the path, or {name}~0 for the revision."
        ),
        (Ok(None), false) => bail!(
            "--from {name:?} is neither a path nor a git revision\n  \
             A clone may have the deploy branch only as origin/NAME, and a shallow one must `git fetch` it first.\n  \
             If nothing is deployed yet, leave --from out."
        ),
        (Err(error), false) => bail!("--from {name:?} is not a path, and {error:#}"),
    }
}
