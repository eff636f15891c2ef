//! `ekn-build substitute`: replaces `${variables}` in manifests or in any text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use ekn::bundle::Item;
use ekn::manifest::{self, Document, Object};
use ekn::substitute::{self, Kustomization, Rules};
use serde_json::{Value, json};

use crate::output::{self, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files or folders; `-` or nothing for stdin
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Set a variable; wins over --kustomization and --env
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// Take variables from the environment
    #[arg(long)]
    env: bool,
    /// Take variables from the spec.postBuild of a Flux Kustomization; repeat it for the files or
    /// folders with its ConfigMaps and Secrets; wins over --env
    #[arg(long, value_name = "PATH")]
    kustomization: Vec<PathBuf>,
    /// Take "ekn-stand-in" for each encrypted value of those ConfigMaps and Secrets
    #[arg(long, requires = "kustomization")]
    stand_ins: bool,
    /// Which Kustomization, if the file has several
    #[arg(long, value_name = "[NAMESPACE/]NAME", requires = "kustomization")]
    name: Option<String>,
    /// Substitute only variables whose names start with this, and leave every other `$` alone
    #[arg(long, value_parser = name)]
    prefix: Option<String>,
    /// Take an unset variable as empty, instead of failing
    #[arg(long)]
    no_strict: bool,
    /// Show what Flux will apply: substitute as kustomize-controller does, even if a type changes
    #[arg(long)]
    flux: bool,
    /// Take any text, as `flux envsubst` does
    #[arg(long, conflicts_with = "flux")]
    text: bool,
    /// Read a bundle, and write what the Nix modules read
    #[arg(long, hide = true, value_name = "BUNDLE")]
    for_modules: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

fn name(text: &str) -> Result<String, String> {
    if substitute::is_name(text) {
        Ok(text.to_owned())
    } else {
        Err("a variable's name has only letters, digits and `_`".into())
    }
}

fn variable(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name(key)?, value.to_owned()))
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let result = match &self.for_modules {
            Some(bundle) => for_modules(bundle)?.to_string(),
            None => self.substitute()?,
        };
        self.output.write(result.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }

    fn substitute(&self) -> Result<String> {
        let kustomization = self.kustomization()?;
        let rules = Rules {
            variables: self.all_variables(kustomization.as_ref()),
            strict: !self.no_strict,
            prefix: self.prefix.clone(),
            ..Rules::default()
        };
        let inputs = manifest::inputs(&self.paths)?;
        if self.text {
            return substitute::in_text(&inputs, &rules);
        }
        let mut documents = Vec::new();
        for input in &inputs {
            documents.extend(warned(substitute::read_input(input)?));
        }
        let (objects, warnings) = if self.flux {
            warn_of_other_changes(kustomization.as_ref(), &documents);
            substitute::as_flux(documents, &rules)?
        } else {
            (substitute::in_strings(documents, &rules)?, Vec::new())
        };
        warnings.iter().for_each(|warning| output::warn(warning));
        Ok(manifest::to_stream(&objects))
    }

    fn all_variables(&self, kustomization: Option<&Kustomization>) -> BTreeMap<String, String> {
        let mut variables = BTreeMap::new();
        if self.env {
            // A shell exports functions and the like under names that would make Flux fail.
            let all = std::env::vars_os();
            let text =
                all.filter_map(|(k, v)| Some((k.into_string().ok()?, v.into_string().ok()?)));
            variables.extend(text.filter(|(name, _)| !self.flux || substitute::flux_accepts(name)));
        }
        variables.extend(kustomization.into_iter().flat_map(|k| k.variables.clone()));
        variables.extend(self.variables.iter().cloned());
        variables
    }

    fn kustomization(&self) -> Result<Option<Kustomization>> {
        let Some(first) = self.kustomization.first() else {
            return Ok(None);
        };
        let has_stdin = |paths: &[PathBuf]| paths.iter().any(|path| path.as_os_str() == "-");
        let reads_stdin = self.paths.is_empty() || has_stdin(&self.paths);
        ensure!(
            !(has_stdin(&self.kustomization) && reads_stdin),
            "stdin cannot hold both the Kustomization and the manifests; name a file for one of them"
        );
        let documents = warned(manifest::read_paths(&self.kustomization)?);
        let mut objects: Vec<Object> = documents.into_iter().map(|d| d.object).collect();
        if self.stand_ins {
            objects
                .iter_mut()
                .for_each(substitute::stand_in_for_encrypted);
        }
        let kustomization = Kustomization::among(&objects, self.name.as_deref());
        (kustomization.map(Some)).with_context(|| format!("cannot use {}", first.display()))
    }
}

/// `flux build` has made those changes, and leaves its label on each object.
fn warn_of_other_changes(kustomization: Option<&Kustomization>, documents: &[Document]) {
    let is_built = |d: &Document| d.object.label("kustomize.toolkit.fluxcd.io/name").is_some();
    if let Some(Kustomization { other_changes, .. }) = kustomization
        && !other_changes.is_empty()
        && !documents.iter().all(is_built)
    {
        output::warn(&format!(
            "Flux also applies the Kustomization's {}, which this output does not show\n  \
             Take the manifests from `flux build kustomization --dry-run`.",
            other_changes.join(", ")
        ));
    }
}

fn warned(parsed: manifest::Parsed) -> Vec<Document> {
    parsed.warnings.iter().for_each(|text| output::warn(text));
    parsed.documents
}

/// `{ objects; warnings; }`, with null for each object that is unchanged. An error of the
/// configuration is `{ error; }`, for Nix shows only the last lines of a failed build.
fn for_modules(path: &Path) -> Result<Value> {
    let json = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut bundle = ekn::open::unsubstituted(&json)?;
    let before: Vec<Object> = bundle.items.iter().map(|i| i.object.clone()).collect();
    let outcome = substitute::at_build(&mut bundle)
        .and_then(|()| substitute::for_branch(&bundle.settings, &mut bundle.items));
    bundle.items.iter_mut().for_each(Item::apply_stamp);
    let after = bundle.items.iter().map(|item| &item.object);
    let changed = after
        .zip(&before)
        .map(|(new, old)| (new != old).then_some(new));
    Ok(match outcome {
        Ok(warnings) => json!({ "objects": changed.collect::<Vec<_>>(), "warnings": warnings }),
        Err(error) => json!({ "error": format!("{error:#}") }),
    })
}
