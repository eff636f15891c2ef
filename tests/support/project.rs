//! A user's project: a temporary folder outside the checkout, removed when it is dropped.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Cmd, checkout};

pub struct Project {
    folder: TempDir,
}

impl Default for Project {
    fn default() -> Self {
        // Nix refuses a flake behind a symlink, such as macOS's /tmp.
        let parent = std::env::temp_dir().canonicalize().unwrap();
        let folder = TempDir::with_prefix_in("ekn-test-", parent).unwrap();
        Self { folder }
    }
}

impl Project {
    /// An empty folder.
    pub fn new() -> Self {
        Self::default()
    }

    /// A configuration of one module, saved as `cluster.nix`.
    pub fn with_module(module: &str) -> Self {
        Self::with_modules(&[("cluster.nix", module)])
    }

    /// A configuration of these modules, given by file name and text.
    pub fn with_modules(modules: &[(&str, &str)]) -> Self {
        let project = Self::new();
        for (name, text) in modules {
            project.write(name, text);
        }
        let names: Vec<_> = modules.iter().map(|(name, _)| *name).collect();
        project.instantiate(&names);
        project
    }

    /// Writes a `default.nix` that calls this checkout with these module files.
    pub fn instantiate(&self, modules: &[&str]) -> &Self {
        let modules: Vec<_> = modules.iter().map(|name| format!("./{name}")).collect();
        let modules = modules.join(" ");
        self.write(
            "default.nix",
            format!("import {:?} {{ modules = [ {modules} ]; }}\n", checkout()),
        )
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, name: impl AsRef<Path>, body: &str) -> &Self {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // By another process. If this one held the file open while another test forked, it would
        // be "busy" when run.
        let tee = self.program("tee").arg(&path);
        tee.stdin(format!("#!/bin/sh\n{body}\n")).ok();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Copies a file or folder, which a relative `from` names within the checkout.
    pub fn copy(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> &Self {
        let from = checkout().join(from);
        for entry in WalkDir::new(&from).follow_links(true) {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                let mut name = to.as_ref().to_path_buf();
                name.extend(entry.path().strip_prefix(&from).unwrap());
                self.write(name, fs::read(entry.path()).unwrap());
            }
        }
        self
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.join(name);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    /// Commits all files on `main`, making the git repository first if there is none.
    pub fn commit_all(&self) -> &Self {
        if !self.join(".git").exists() {
            self.git().words("init --quiet --initial-branch=main").ok();
        }
        self.git().words("add --all").ok();
        self.git()
            .words("commit --quiet --allow-empty -m Work")
            .ok();
        self
    }

    /// Saves a new age key under this name, and returns its recipient. Needs `"age-keygen"`.
    pub fn age_key(&self, name: &str) -> String {
        let keygen = |flag| self.program("age-keygen").args([flag, name]).ok();
        keygen("-o");
        keygen("-y").trimmed()
    }

    pub fn ekn(&self) -> Cmd {
        super::ekn().dir(self.path())
    }

    pub fn ekn_build(&self) -> Cmd {
        super::ekn_build().dir(self.path())
    }

    pub fn nix(&self) -> Cmd {
        self.program("nix")
    }

    pub fn git(&self) -> Cmd {
        self.program("git")
    }

    pub fn program(&self, name: impl AsRef<OsStr>) -> Cmd {
        super::program(name).dir(self.path())
    }

    /// Evaluates a Nix expression in this folder, to JSON on stdout.
    pub fn eval(&self, expression: &str) -> Cmd {
        self.nix()
            .words("eval --json --impure --expr")
            .arg(expression)
    }

    /// Builds an attribute of `default.nix`, and returns its store path.
    #[track_caller]
    pub fn build(&self, attribute: &str) -> PathBuf {
        let build = self
            .nix()
            .words("build --no-link --print-out-paths --file .");
        build.arg(attribute).ok().trimmed().into()
    }
}
