//! A Helm chart's objects: `helm template`, then the clean-ups and checks that Helm leaves to us.

mod exponent;
mod namespaces;
mod rendered;
mod template;
mod unstable;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::manifest::Parsed;

/// A chart and all that decides what it renders.
pub struct Release {
    pub name: String,
    /// A folder or an archive.
    pub chart: PathBuf,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Value>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub include_crds: bool,
    pub no_hooks: bool,
    pub fill_namespace: bool,
    pub on_unstable: OnUnstable,
    /// The Helm program, version 3 or 4.
    pub helm: PathBuf,
}

/// What to do when two renders of a release differ.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OnUnstable {
    Warn,
    Error,
    /// Render only once
    Ignore,
}

/// The release's objects, in Helm's order. Errors and warnings name the release.
pub fn render(release: &Release) -> Result<Parsed> {
    let title = format!("Helm release {:?}", release.name);
    let mut parsed = render_and_check(release).context(title.clone())?;
    for warning in &mut parsed.warnings {
        *warning = format!("{title}: {warning}");
    }
    Ok(parsed)
}

/// The objects in the output of a `helm template` that someone else ran.
pub fn clean(output: &[u8], namespace: Option<&str>) -> Result<Parsed> {
    let mut parsed = rendered::read(output)?;
    if let Some(namespace) = namespace {
        namespaces::fill(&mut parsed.documents, namespace);
    }
    Ok(parsed)
}

fn render_and_check(release: &Release) -> Result<Parsed> {
    let renders = template::run(release, release.on_unstable != OnUnstable::Ignore)?;
    let namespace = release
        .namespace
        .as_deref()
        .filter(|_| release.fill_namespace);
    let mut parsed = clean(&renders.first, namespace)?;
    parsed.warnings.extend(renders.remarks);
    parsed.warnings.extend(exponent::warnings(
        &release.values,
        &renders.first,
        &parsed.documents,
    ));
    if let Some(second) = renders.second.filter(|second| *second != renders.first) {
        match unstable::report(&parsed.documents, &clean(&second, namespace)?.documents) {
            Some(report) if release.on_unstable == OnUnstable::Error => bail!(report),
            report => parsed.warnings.extend(report),
        }
    }
    Ok(parsed)
}
