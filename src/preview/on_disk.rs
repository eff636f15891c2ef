//! Reads two files or two folders for a comparison.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::Versions;
use crate::manifest;

/// Pairs the files of two folders by path, or takes two files as versions of one. `-` is stdin.
pub fn read_versions(old: &Path, new: &Path) -> Result<Vec<Versions>> {
    if old.is_dir() && new.is_dir() {
        let mut old = read_folder(old)?;
        let mut files = Vec::new();
        for (path, new) in read_folder(new)? {
            files.push(Versions {
                old: old.remove(&path),
                new: Some(new),
                path,
            });
        }
        let removed = |(path, old)| Versions {
            path,
            old: Some(old),
            new: None,
        };
        files.extend(old.into_iter().map(removed));
        return Ok(files);
    }
    if old == Path::new("-") && old == new {
        bail!("only one side can be stdin");
    }
    if let Some((folder, file)) = [(old, new), (new, old)]
        .into_iter()
        .find(|(a, _)| a.is_dir())
    {
        read_file(file)?;
        bail!(
            "{} is a folder and {} is a file\n  Give two folders or two files.",
            folder.display(),
            file.display()
        );
    }
    Ok(vec![Versions {
        path: new
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        old: Some(read_file(old)?),
        new: Some(read_file(new)?),
    }])
}

fn read_folder(root: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    // A result of Nix is often made of links. A checkout of the branch has a `.git`.
    let entries = WalkDir::new(root)
        .min_depth(1)
        .follow_links(true)
        .into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry.with_context(|| format!("cannot read {}", root.display()))?;
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(root)?.to_string_lossy();
            files.insert(path.into_owned(), read_file(entry.path())?);
        }
    }
    Ok(files)
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let inputs = manifest::inputs(&[path.to_owned()])?;
    Ok(inputs
        .into_iter()
        .next()
        .map(|input| input.bytes)
        .unwrap_or_default())
}
