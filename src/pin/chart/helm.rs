//! Downloads charts with the user's own Helm, and so with their logins.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::{Location, nix};
use crate::{manifest, program};

/// What to pull. The fields are those of `pkgs.fetchHelm`.
#[derive(Clone)]
pub struct Request {
    pub location: Location,
    /// A version or a range. Without one, the newest.
    pub version: Option<String>,
    pub devel: bool,
    pub plain_http: bool,
    pub untar: bool,
    pub verify: bool,
    pub keyring: Option<PathBuf>,
}

/// A chart in a temporary folder.
pub(super) struct Pulled {
    _folder: TempDir,
    /// What `pkgs.fetchHelm` gives: the chart's folder, or without `untar` its archive.
    pub(super) path: PathBuf,
    pub(super) name: String,
    pub(super) version: String,
    pub(super) sha256: String,
}

pub struct Helm {
    /// Those of `helm repo add`. Helm uses the login of one only when it is named by its alias.
    added: Vec<Added>,
    /// Holds the indexes of this run, so that the user's own cache neither misleads nor changes.
    cache: TempDir,
    cached: HashSet<String>,
}

#[derive(Deserialize)]
struct Added {
    name: String,
    url: String,
}

impl Helm {
    pub fn new() -> Result<Self> {
        // With no repository at all, some versions fail and some print an empty list.
        let listed = Command::new("helm")
            .args(["repo", "list", "--output=json"])
            .output();
        let added = listed
            .ok()
            .and_then(|output| serde_json::from_slice(&output.stdout).ok());
        Ok(Self {
            added: added.unwrap_or_default(),
            cache: tempfile::tempdir().context("cannot make a temporary folder")?,
            cached: HashSet::new(),
        })
    }

    pub(super) fn pull(&mut self, request: &Request) -> Result<Pulled> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let log = self.download(request, folder.path()).map_err(|error| {
            let hint = if asks_for_login(&error.to_string()) {
                format!("\n  Log in first: {}", request.location.login_command())
            } else {
                String::new()
            };
            anyhow!("cannot pull the chart: {error}{hint}")
        })?;
        let (path, chart_yaml) = if request.untar {
            let chart = chart_folder(folder.path())?;
            let chart_yaml = fs::read(chart.join("Chart.yaml"))?;
            (chart, chart_yaml)
        } else {
            let archive = archive(folder.path())?;
            let shown = run(Command::new("helm").args(["show", "chart"]).arg(&archive))?;
            (archive, shown.stdout.into_bytes())
        };
        let (name, version) = name_and_version(&chart_yaml)?;
        Ok(Pulled {
            sha256: nix::hash(&path)?,
            _folder: folder,
            path,
            name,
            version: pulled_tag(&log).unwrap_or(version),
        })
    }

    /// Returns both of Helm's streams: versions 3 and 4 report on different ones.
    fn download(&mut self, request: &Request, folder: &Path) -> Result<String> {
        let mut pull = Command::new("helm");
        pull.args(["pull", "--destination"]).arg(folder);
        pull.args(
            request
                .version
                .iter()
                .map(|version| format!("--version={version}")),
        );
        for (flag, is_set) in [
            ("--untar", request.untar),
            ("--devel", request.devel),
            ("--plain-http", request.plain_http),
            ("--verify", request.verify),
        ] {
            pull.args(is_set.then_some(flag));
        }
        if let Some(keyring) = &request.keyring {
            pull.arg("--keyring").arg(keyring);
        }
        // But for the alias, as nix/helm/fetchHelm.nix passes it.
        match &request.location {
            Location::Archive(url) => pull.args(["--", url]),
            Location::Repository { repo, chart } if repo.starts_with("oci://") => {
                pull.args(["--", &format!("{repo}/{chart}")])
            }
            Location::Repository { repo, chart } => match self.updated_alias(repo)? {
                Some(alias) => (pull.env("HELM_REPOSITORY_CACHE", self.cache.path()))
                    .args(["--", &format!("{alias}/{chart}")]),
                None => pull.args([&format!("--repo={repo}"), "--", chart]),
            },
        };
        run(&mut pull).map(|printed| printed.stdout + &printed.stderr)
    }

    /// The user's name for `repo`, if they added it, once its index is in our cache.
    fn updated_alias(&mut self, repo: &str) -> Result<Option<String>> {
        let is_it = |added: &&Added| added.url.trim_end_matches('/') == repo;
        let Some(Added { name, .. }) = self.added.iter().find(is_it) else {
            return Ok(None);
        };
        if !self.cached.contains(name) {
            let updated = run(Command::new("helm")
                .args(["repo", "update", "--", name])
                .env("HELM_REPOSITORY_CACHE", self.cache.path()))?;
            // Helm 3 exits with 0 when an update fails.
            if !self
                .cache
                .path()
                .join(format!("{name}-index.yaml"))
                .exists()
            {
                bail!("{}", updated.stdout.trim());
            }
            self.cached.insert(name.clone());
        }
        Ok(Some(name.clone()))
    }
}

pub(super) struct Printed {
    pub(super) stdout: String,
    stderr: String,
}

/// Runs a program, whose own words are the error if it fails.
pub(super) fn run(command: &mut Command) -> Result<Printed> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|cause| program::cannot_start(command.get_program(), cause))?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !output.status.success() {
        bail!(
            "{}",
            (stdout + &stderr).trim().trim_start_matches("Error: ")
        );
    }
    Ok(Printed { stdout, stderr })
}

fn asks_for_login(error: &str) -> bool {
    let error = error.to_lowercase();
    ["unauthorized", "403 forbidden", "credential"]
        .iter()
        .any(|sign| error.contains(sign))
}

fn archive(pulled: &Path) -> Result<PathBuf> {
    let mut files = fs::read_dir(pulled)?.flatten().map(|entry| entry.path());
    files
        .find(|file| file.extension().is_some_and(|end| end == "tgz"))
        .context("the download is not a .tgz archive")
}

/// Helm may leave an empty folder beside the chart's.
fn chart_folder(pulled: &Path) -> Result<PathBuf> {
    let mut folders = fs::read_dir(pulled)?.flatten().map(|entry| entry.path());
    folders
        .find(|folder| folder.join("Chart.yaml").is_file())
        .context("the download holds no Chart.yaml")
}

fn name_and_version(chart_yaml: &[u8]) -> Result<(String, String)> {
    let documents = manifest::read_values("the chart's Chart.yaml", chart_yaml)?;
    let field = |key| match documents.first().and_then(|chart| chart.get(key)) {
        Some(Value::String(text)) => Ok(text.clone()),
        Some(Value::Number(number)) => Ok(number.to_string()),
        _ => bail!("the chart's Chart.yaml has no `{key}`"),
    };
    Ok((field("name")?, field("version")?))
}

/// A registry finds a chart by its tag, which need not be the version in Chart.yaml.
fn pulled_tag(log: &str) -> Option<String> {
    let reference = log.lines().find_map(|line| line.strip_prefix("Pulled: "))?;
    // A tag cannot hold `+`, so Helm writes it as `_`.
    Some(reference.rsplit_once(':')?.1.trim().replace('_', "+"))
}
