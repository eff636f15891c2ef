//! Records what a run leaves outside its own output: command lines, environments and files.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

use crate::support::{Cmd, Project};

/// Stands on PATH before the real programs, and notes how each is started.
pub(crate) struct Shims(Project);

impl Shims {
    pub(crate) fn new(programs: &[&str]) -> Self {
        let folder = Project::new();
        let log = folder.path().display();
        for program in programs {
            let path = env::var_os("PATH").unwrap();
            let mut candidates = env::split_paths(&path).map(|folder| folder.join(program));
            let real = candidates.find(|path| path.is_file()).unwrap();
            let script = format!(
                "#!/bin/sh\necho {program} \"$@\" >> '{log}/commands'\nenv >> '{log}/{program}.env'\nexec '{}' \"$@\"\n",
                real.display()
            );
            // Written by another process: a file that this one held open could be busy when run.
            let shim = folder.join(program);
            folder.program("tee").arg(&shim).stdin(script).ok();
            fs::set_permissions(shim, fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self(folder)
    }

    pub(crate) fn before(&self, command: Cmd) -> Cmd {
        let path = env::var("PATH").unwrap();
        command.env("PATH", format!("{}:{path}", self.0.path().display()))
    }

    pub(crate) fn command_lines(&self) -> String {
        self.0.read("commands")
    }

    pub(crate) fn environments(&self, program: &str) -> String {
        self.0.read(format!("{program}.env"))
    }
}

/// Each file under `root` of at most `limit` bytes that can still be read.
pub(crate) fn files(root: &Path, limit: u64) -> impl Iterator<Item = (PathBuf, Vec<u8>)> + use<> {
    let entries = WalkDir::new(root).into_iter().flatten();
    entries
        .filter(move |entry| {
            entry
                .metadata()
                .is_ok_and(|m| m.is_file() && m.len() <= limit)
        })
        .filter_map(|entry| Some((entry.path().to_owned(), fs::read(entry.path()).ok()?)))
}

pub(crate) fn store_paths() -> BTreeSet<PathBuf> {
    let entries = fs::read_dir("/nix/store").unwrap().flatten();
    entries.map(|entry| entry.path()).collect()
}
