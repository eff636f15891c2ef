//! Running `helm template`, with no network and none of the user's Kubernetes settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use walkdir::{DirEntry, WalkDir};

use super::Release;
use crate::{manifest, program};

pub(super) struct Renders {
    pub(super) first: Vec<u8>,
    pub(super) second: Option<Vec<u8>>,
    /// What Helm said although it succeeded, such as that it dropped an unknown hook.
    pub(super) remarks: Vec<String>,
}

pub(super) fn run(release: &Release, twice: bool) -> Result<Renders> {
    // Helm would take any other name for one to download, and print its progress among the YAML.
    ensure!(
        release.chart.exists(),
        "there is no chart folder or archive at {}\n  Fetch a remote chart first, with pkgs.fetchHelm or `helm pull`.",
        release.chart.display()
    );
    let scratch = tempfile::tempdir().context("cannot make a folder for the values")?;
    for (index, values) in release.values.iter().enumerate() {
        // Helm reads even JSON as YAML, which has other escapes.
        fs::write(
            scratch.path().join(values_file(index)),
            manifest::to_yaml(values),
        )
        .context("cannot write the values")?;
    }
    let render = || template(release, scratch.path());
    let (first, second) = thread::scope(|scope| {
        let second = twice.then(|| scope.spawn(render));
        (
            render(),
            second.map(|thread| thread.join().expect("running Helm does not panic")),
        )
    });
    let first = first.map_err(|error| match broken_link(&release.chart) {
        Some(link) => anyhow!("{error:#}\n{}", manifest::dangling(&release.chart, &link)),
        None => error,
    })?;
    Ok(Renders {
        remarks: remarks(&String::from_utf8_lossy(&first.stderr)),
        first: first.stdout,
        second: second
            .transpose()
            .context("only the second of two equal runs failed")?
            .map(|output| output.stdout),
    })
}

fn broken_link(chart: &Path) -> Option<PathBuf> {
    let entries = WalkDir::new(chart).into_iter().flatten();
    entries.map(DirEntry::into_path).find(|path| !path.exists())
}

fn values_file(index: usize) -> String {
    format!("values-{index}.yaml")
}

fn template(release: &Release, scratch: &Path) -> Result<Output> {
    let mut command = Command::new(&release.helm);
    command.arg("template");
    command.args([
        "--namespace",
        release.namespace.as_deref().unwrap_or("default"),
    ]);
    for index in 0..release.values.len() {
        command
            .arg("--values")
            .arg(scratch.join(values_file(index)));
    }
    if let Some(version) = &release.kube_version {
        command.args(["--kube-version", version]);
    }
    for version in with_group_versions(&release.api_versions) {
        command.args(["--api-versions", version]);
    }
    command.args(release.include_crds.then_some("--include-crds"));
    command.args(release.no_hooks.then_some("--no-hooks"));
    command.arg("--").arg(&release.name).arg(&release.chart);
    command
        .env("KUBECONFIG", scratch.join("no-kubeconfig"))
        .env_remove("HELM_DEBUG")
        .stdin(Stdio::null());

    let output = command
        .output()
        .map_err(|cause| program::cannot_start(&release.helm, cause))?;
    if output.status.success() {
        Ok(output)
    } else {
        Err(failure(&output))
    }
}

/// A cluster that serves `g/v/Kind` serves `g/v`, but Helm compares exact strings.
fn with_group_versions(entries: &[String]) -> BTreeSet<&str> {
    let group_versions = entries.iter().filter_map(|entry| {
        let (group_version, last) = entry.rsplit_once('/')?;
        last.starts_with(char::is_uppercase)
            .then_some(group_version)
    });
    entries
        .iter()
        .map(String::as_str)
        .chain(group_versions)
        .collect()
}

fn failure(output: &Output) -> anyhow::Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = said.lines().filter(|line| !line.trim().is_empty());
    let indented: String = lines.map(|line| format!("\n  {line}")).collect();
    anyhow!("`helm template` failed ({}){indented}", output.status)
}

fn remarks(stderr: &str) -> Vec<String> {
    // Charts that Nix assembles are full of links.
    let matters = |line: &&str| !line.trim().is_empty() && !line.contains("found symbolic link");
    stderr
        .lines()
        .filter(matters)
        .map(|line| format!("Helm says: {line}"))
        .collect()
}
