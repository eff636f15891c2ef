//! Records what a run leaves outside its own output: command lines, environments and files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::{Cmd, Project, which};

/// Stands on PATH before the real programs, and notes how each is started.
pub(crate) struct Shims(Project);

impl Shims {
    pub(crate) fn new(programs: &[&str]) -> Self {
        let folder = Project::new();
        let log = folder.path().display();
        for program in programs {
            let real = which(program).unwrap();
            let script = format!(
                "echo {program} \"$@\" >> '{log}/commands'\nenv >> '{log}/{program}.env'\nexec {real:?} \"$@\""
            );
            folder.script(program, &script);
        }
        Self(folder)
    }

    pub(crate) fn before(&self, command: Cmd) -> Cmd {
        command.first_on_path(self.0.path())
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
