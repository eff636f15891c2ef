//! A Helm chart's objects: `helm template`, then the clean-ups and checks that Helm leaves to us.

mod actions;
mod capabilities;
mod chart;
mod exponent;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod rendered;
mod shape;
mod template;
mod unread;
mod unstable;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::child::Children;
use crate::manifest::{self, Document, Parsed};
use chart::Chart;
pub(crate) use shape::{Shape, decoded, is_distinctive};
use unstable::Differences;
pub use unstable::{Sample, Unstable};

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
    /// `None` leaves them out, with a warning if there are any.
    pub include_crds: Option<bool>,
    pub no_hooks: bool,
    pub skip_schema_validation: bool,
    /// For `helm template`.
    pub extra_args: Vec<String>,
    pub fill_namespace: bool,
    pub on_unstable: OnUnstable,
    /// The modules need its generated values in any case, and warn of them by themselves.
    pub for_modules: bool,
    /// The Helm program, version 3 or 4.
    pub helm: PathBuf,
}

/// What to do when two renders of a release differ.
#[derive(Clone, Copy, PartialEq)]
pub enum OnUnstable {
    Warn,
    Error,
    Ignore,
}

pub struct Rendered {
    /// The objects, in Helm's order.
    pub parsed: Parsed,
    /// The values that another render would give differently.
    pub generated: Vec<Sample>,
    /// For the modules to warn of, which alone know what they override.
    pub unstable: Vec<Unstable>,
    /// The APIs, other than built-in ones, that the chart asks for and was not given.
    pub missing_apis: Vec<String>,
}

/// Errors and warnings name the release.
pub fn render(release: &Release) -> Result<Rendered> {
    let title = format!("Helm release {:?}", release.name);
    let mut rendered = render_and_check(release).context(title.clone())?;
    for warning in &mut rendered.parsed.warnings {
        *warning = format!("{title}: {warning}");
    }
    Ok(rendered)
}

/// The objects in the output of a `helm template` that someone else ran.
pub fn clean(output: &[u8], namespace: Option<&str>) -> Result<Parsed> {
    let mut parsed = rendered::read(output)?;
    if let Some(namespace) = namespace {
        let objects = parsed.documents.iter_mut().map(|each| &mut each.object);
        manifest::fill_namespace(objects.filter(|object| !object.is_encrypted()), namespace);
    }
    rendered::drop_copies(&mut parsed.documents);
    Ok(parsed)
}

fn render_and_check(release: &Release) -> Result<Rendered> {
    let twice = release.on_unstable != OnUnstable::Ignore || release.for_modules;
    let children = Children::new()?;
    let renders = template::run(&children, release, twice)?;
    let namespace = (release.namespace.as_deref()).filter(|_| release.fill_namespace);
    let objects_in = |output: &[u8]| clean(output, namespace).map(|parsed| parsed.documents);
    let Parsed {
        documents,
        mut warnings,
    } = clean(&renders.first, namespace)?;
    warnings.extend(renders.remarks);
    warnings.extend(exponent::warnings(
        &release.values,
        &renders.first,
        &documents,
    ));

    let random = match renders.second.filter(|second| *second != renders.first) {
        Some(second) => Differences::between(&documents, &objects_in(&second)?),
        None => Differences::default(),
    };
    let mut unstable = Vec::new();
    match (random.report(), release.on_unstable) {
        (Some(report), OnUnstable::Error) => bail!(report),
        (_, OnUnstable::Warn) if release.for_modules => unstable = random.unstable(),
        (report, OnUnstable::Warn) => warnings.extend(report),
        _ => {}
    }

    let chart = Chart::read(&release.chart)?;
    let changes_nothing = |values: &[Value]| {
        let is_same = |other: Vec<Document>| random.explain(&documents, &other);
        template::with_values(&children, release, values)
            .is_ok_and(|output| output == renders.first || objects_in(&output).is_ok_and(is_same))
    };
    // The proof needs to know what is random.
    if twice {
        let unread = unread::warning(&chart, &release.values, &renders.first, &changes_nothing);
        warnings.extend(unread);
    }
    let enabled = chart.enabled(&release.values);
    warnings.extend(left_out_crds(release, &enabled));
    Ok(Rendered {
        missing_apis: capabilities::missing(release, &enabled),
        generated: random.into_samples(),
        unstable,
        parsed: Parsed {
            documents,
            warnings,
        },
    })
}

fn left_out_crds(release: &Release, enabled: &[&Chart]) -> Option<String> {
    let with_crds = enabled.iter().filter(|chart| chart.has_crds);
    let names: Vec<_> = with_crds
        .map(|chart| format!("{:?}", chart.name()))
        .collect();
    let is_decided = release.include_crds.is_some()
        || (release.extra_args.iter()).any(|arg| arg.starts_with("--include-crds"));
    (!is_decided && !names.is_empty()).then(|| {
        format!(
            "the crds/ folder of the chart {} is left out, though `helm install` would apply it\n  \
             Set `includeCRDs = true;`, or `includeCRDs = false;` if the CRDs come from elsewhere.",
            names.join(" and ")
        )
    })
}

/// What `first` generated, where `second` is another render of the same release.
#[cfg(test)]
pub(crate) fn samples(first: &[Document], second: &[Document]) -> Vec<Sample> {
    Differences::between(first, second).into_samples()
}
