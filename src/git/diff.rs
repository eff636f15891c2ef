//! What a commit would change, without writing anything.

use anyhow::Result;

use super::Repository;
use crate::preview::Versions;
use crate::tree::Tree;

pub struct Pending {
    /// False when neither the branch nor its remote-tracking branch exists.
    pub branch_exists: bool,
    /// Only those that differ.
    pub files: Vec<Versions>,
}

/// Compares `tree` with the tip that a commit would go on top of. It asks no remote.
pub fn pending(
    repository: &Repository,
    branch: &str,
    remote: &str,
    tree: &Tree,
) -> Result<Pending> {
    let mut branch = repository.branch(branch, remote)?;
    repository.find_tip(&mut branch)?;
    let changes = repository.changes(branch.tip_id(), tree)?;

    let replaced = changes.written.iter().filter_map(|(.., old)| old.as_ref());
    let entries: Vec<_> = replaced.chain(changes.removed.values()).collect();
    let mut contents = repository.read(&entries)?.into_iter();
    let mut files = Vec::new();
    for (path, text, old) in &changes.written {
        files.push(Versions {
            path: (*path).to_owned(),
            old: old.as_ref().and_then(|_| contents.next()),
            new: Some(text.as_bytes().to_vec()),
        });
    }
    files.extend(
        changes
            .removed
            .keys()
            .zip(contents)
            .map(|(path, old)| Versions {
                path: String::from_utf8_lossy(path).into_owned(),
                old: Some(old),
                new: None,
            }),
    );
    Ok(Pending {
        branch_exists: branch.tip.is_some(),
        files,
    })
}
