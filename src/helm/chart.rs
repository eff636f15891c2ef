//! A chart's own files, for the checks that its output cannot answer. Helm has read them by now,
//! so what we cannot make sense of is passed over.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::GzDecoder;
use serde_json::Value;
use walkdir::WalkDir;

use crate::manifest::{self, MAX_BYTES};

/// Contents, by path from the chart's top.
type Files = BTreeMap<String, Vec<u8>>;

#[derive(Default)]
pub(super) struct Chart {
    /// `Chart.yaml`.
    about: Value,
    pub(super) defaults: Value,
    /// Each file that has an action, since `tpl` can run any of them.
    pub(super) templates: Vec<String>,
    pub(super) has_crds: bool,
    dependencies: Vec<Value>,
    subcharts: Vec<Chart>,
}

/// One use of a subchart. Aliases give several.
pub(super) struct Subchart<'a> {
    /// The key of its values among its parent's.
    pub(super) key: &'a str,
    pub(super) chart: &'a Chart,
    dependency: &'a Value,
}

impl Chart {
    /// A folder or an archive.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let files = match path.is_dir() {
            true => Ok(folder(path)),
            false => File::open(path).and_then(archive),
        };
        let files = files.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self::of(files))
    }

    pub(super) fn of(files: Files) -> Self {
        let mut chart = Self::default();
        let mut folders: BTreeMap<String, Files> = BTreeMap::new();
        for (path, bytes) in files {
            let document = || {
                let documents = manifest::read_values(&path, &bytes).unwrap_or_default();
                documents.into_iter().next().unwrap_or_default()
            };
            match path.splitn(3, '/').collect::<Vec<_>>()[..] {
                [name @ ("Chart.yaml" | "requirements.yaml")] => {
                    let about = document();
                    let listed = about["dependencies"].as_array().into_iter().flatten();
                    chart.dependencies.extend(listed.cloned());
                    if name == "Chart.yaml" {
                        chart.about = about;
                    }
                }
                ["values.yaml"] => chart.defaults = document(),
                ["charts", _] => chart.subcharts.extend(archive(&bytes[..]).map(Self::of)),
                ["charts", name, rest] => {
                    let files = folders.entry(name.to_owned()).or_default();
                    files.insert(rest.to_owned(), bytes);
                }
                ["crds", ..] => chart.has_crds |= is_manifest(&path),
                _ if memchr::memmem::find(&bytes, b"{{").is_some() => {
                    (chart.templates).push(String::from_utf8_lossy(&bytes).into_owned());
                }
                _ => {}
            }
        }
        chart.subcharts.extend(folders.into_values().map(Self::of));
        chart
    }

    pub(super) fn name(&self) -> &str {
        self.about["name"].as_str().unwrap_or_default()
    }

    /// Its templates run with its parent's values.
    pub(super) fn is_library(&self) -> bool {
        self.about["type"] == "library"
    }

    pub(super) fn subcharts(&self) -> Vec<Subchart<'_>> {
        let mut uses = Vec::new();
        for chart in &self.subcharts {
            let listed = self.dependencies.iter();
            let mut listed: Vec<_> = listed.filter(|d| d["name"] == chart.name()).collect();
            if listed.is_empty() {
                listed.push(&Value::Null);
            }
            uses.extend(listed.into_iter().map(|dependency| Subchart {
                key: dependency["alias"].as_str().unwrap_or(chart.name()),
                chart,
                dependency,
            }));
        }
        uses
    }

    /// This chart, and the subcharts at any depth that `values` leave switched on.
    pub(super) fn enabled(&self, values: &[Value]) -> Vec<&Self> {
        let layers: Vec<&Value> = values.iter().rev().collect();
        let top: Vec<&Value> = layers.iter().copied().chain([&self.defaults]).collect();
        let mut enabled = Vec::new();
        self.collect_enabled(layers, &top, &mut enabled);
        enabled
    }

    /// The first of `layers` wins. `top` is those of the top chart, which has the tags.
    fn collect_enabled<'a: 'b, 'b>(
        &'a self,
        mut layers: Vec<&'b Value>,
        top: &[&Value],
        enabled: &mut Vec<&'a Self>,
    ) {
        enabled.push(self);
        layers.push(&self.defaults);
        for sub in self.subcharts() {
            let by_condition = sub.conditions().find_map(|path| {
                let own = path.strip_prefix(&[sub.key]);
                switch(&layers, &path).or_else(|| switch(&[&sub.chart.defaults], own?))
            });
            let tags = sub.tags().filter_map(|tag| switch(top, &["tags", tag]));
            if by_condition.or(tags.max()).unwrap_or(true) {
                let layers = layers.iter().map(|layer| &layer[sub.key]).collect();
                sub.chart.collect_enabled(layers, top, enabled);
            }
        }
    }
}

impl Subchart<'_> {
    /// The paths of the parent's values that may switch it on or off.
    pub(super) fn conditions(&self) -> impl Iterator<Item = Vec<&str>> {
        let all = self.dependency["condition"].as_str().unwrap_or_default();
        (all.split_terminator(',')).map(|path| path.trim().split('.').collect())
    }

    pub(super) fn tags(&self) -> impl Iterator<Item = &str> {
        let tags = self.dependency["tags"].as_array().into_iter().flatten();
        tags.filter_map(Value::as_str)
    }
}

fn switch(layers: &[&Value], path: &[&str]) -> Option<bool> {
    let at_path = |layer: &&Value| path.iter().fold(*layer, |value, key| &value[key]).as_bool();
    layers.iter().find_map(at_path)
}

fn is_manifest(path: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|end| path.ends_with(end))
}

/// Leaves out prose, which mentions values without reading them, and what version control keeps.
fn matters(path: &str) -> bool {
    !(path.ends_with(".md") || path.ends_with(".gotmpl") && !path.contains('/') || path == ".git")
}

fn folder(root: &Path) -> Files {
    let below = |path: &Path| {
        path.strip_prefix(root)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    let walk = WalkDir::new(root).follow_links(true).into_iter();
    let entries = walk.filter_entry(|entry| matters(&below(entry.path())));
    let is_input = |found: walkdir::Metadata| found.is_file() && found.len() <= MAX_BYTES as u64;
    (entries.flatten())
        .filter(|entry| entry.metadata().is_ok_and(is_input))
        .filter_map(|entry| Some((below(entry.path()), fs::read(entry.path()).ok()?)))
        .collect()
}

/// An archive holds one folder, which is the chart.
fn archive(packed: impl Read) -> std::io::Result<Files> {
    let mut files = Files::new();
    for entry in tar::Archive::new(GzDecoder::new(packed).take(MAX_BYTES as u64)).entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if let Some((_, below)) = path.split_once('/').filter(|(_, below)| matters(below)) {
            entry.read_to_end(files.entry(below.to_owned()).or_default())?;
        }
    }
    Ok(files)
}
