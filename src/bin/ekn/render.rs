//! `ekn render`: prints the manifests.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ekn::bundle::{Bundle, Class, Item, Origin};
use ekn::evaluate::{Needs, Objects, Source};
use ekn::validate::{Scope, Validator};
use ekn::{engine, manifest, preview, substitute};

use crate::{console, validate};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print these units, with their labels and annotations, instead of `kubernetes.generated`
    #[arg(long, value_name = "UNIT,…", value_delimiter = ',')]
    target: Vec<String>,

    /// Leave out CRDs. Custom resources are still printed
    #[arg(long)]
    skip_crds: bool,

    /// Do not evaluate packages behind `ekn.lib.packageRef`; the output cannot be deployed
    #[arg(long)]
    package_placeholders: bool,

    /// Validate first, CRDs included, and print nothing if that fails
    #[arg(long)]
    validate: bool,

    /// Plain YAML or JSON instead of a configuration: a file, a folder or `-`
    #[arg(long, value_name = "PATH", conflicts_with_all = ["target", "package_placeholders"])]
    manifests: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let validator = self.validate.then(Validator::with_head_start);
        let mut bundle = self.load(source)?;
        if let Some(validator) = validator {
            let scope = match self.target.is_empty() {
                true => Scope::Generated,
                false => Scope::Units(self.target.clone()),
            };
            validate::check(validator, &bundle, &scope)?;
        }
        bundle
            .settings
            .with_dependencies(&self.target, Class::Kubernetes)?;
        if !self.target.is_empty() {
            engine::translate(&bundle.settings, &mut bundle.items)?;
        }
        let mut items: Vec<Item> = bundle
            .items
            .into_iter()
            .filter(|item| self.shows(item))
            .collect();
        for warning in substitute::for_render(&bundle.settings, &mut items)? {
            console::warn(&warning);
        }
        if self.package_placeholders
            && let Some(warning) = preview::store_path_warning(&items)
        {
            console::warn(&warning);
        }
        for item in &mut items {
            if !self.target.is_empty() {
                item.apply_stamp();
            }
            // An encrypted file's MAC covers the order of its values.
            if item.origin != Origin::Raw && (item.original.is_none() || self.manifests.is_empty())
            {
                item.object.sort_keys();
            }
        }
        console::out_verbatim(
            manifest::to_stream(items.iter().map(|item| &item.object)).as_bytes(),
        )?;
        Ok(ExitCode::SUCCESS)
    }

    fn load(&self, source: &Source) -> Result<Bundle> {
        if !self.manifests.is_empty() {
            return source.load_manifests(&self.manifests);
        }
        source.load(&Needs {
            objects: Objects::Units(self.target.clone()),
            validation: self.validate,
            preview: self.package_placeholders,
            ..Needs::default()
        })
    }

    fn shows(&self, item: &Item) -> bool {
        let is_selected = match &item.unit {
            _ if self.target.is_empty() => item.origin == Origin::Generated,
            Some(unit) => self.target.contains(unit),
            None => false,
        };
        is_selected && !(self.skip_crds && item.object.is_crd())
    }
}
