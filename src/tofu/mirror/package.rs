//! Links a provider that is unpacked already, in a Nix package, into the mirror.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::layout::{PROVIDERS, is_program_of, no_build};

/// `<host>/<owner>/<name>/<version>/<platform>`
const DEPTH: usize = 5;

/// Makes `folder` stand for the package's build for `platform`, under whatever host the package
/// stores it. OpenTofu follows a link there, but not one further up.
pub(super) fn link(package: &Path, name: &str, platform: &str, folder: &Path) -> Result<()> {
    let root = std::path::absolute(package.join(PROVIDERS))?;
    let builds = below(&root, DEPTH)?;
    let matching: Vec<_> = builds.iter().filter(|b| b.ends_with(platform)).collect();
    let build = match matching[..] {
        [build] => build,
        [] => {
            let offered: Vec<String> = builds.iter().map(|build| file_name(build)).collect();
            return Err(no_build(platform, &offered));
        }
        _ => bail!("{} holds more than one provider", package.display()),
    };

    let files = below(build, 1)?;
    if files.iter().any(|f| is_program_of(name, &file_name(f))) {
        return Ok(symlink(build, folder)?);
    }
    // nixpkgs names the program after an address that may have capitals, which OpenTofu misses.
    let [program] = &files[..] else {
        bail!(
            "{} holds no program named terraform-provider-{name}",
            build.display()
        );
    };
    fs::create_dir(folder)?;
    let link = folder.join(format!("terraform-provider-{name}"));
    Ok(symlink(program, link)?)
}

fn below(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).min_depth(depth).max_depth(depth);
    let entries = walk.follow_links(true).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.map(walkdir::DirEntry::into_path));
    (paths
        .collect::<Result<_, _>>()
        .map_err(std::io::Error::from))
    .with_context(|| format!("cannot list {}", folder.display()))
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
