//! Gets a [`Bundle`] from the user's configuration, with one run of the Nix evaluator.

mod arguments;
mod diagnosis;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod log;
mod masking;
mod needs;
mod nix;
mod origin;
mod placeholders;
mod store;
mod target;

pub use needs::{Needs, Objects, Tofu};

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bundle::{Bundle, Class, Warning};
use crate::{generated, manifest, open};
use nix::Nix;
use target::Target;

/// Where the configuration comes from. All but `log` are the flags of their names.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub file: Option<PathBuf>,
    pub flake: Option<String>,
    pub attr: Option<String>,
    /// Names and values in turn, as are `argstr` and `override_input`.
    pub arg: Vec<String>,
    pub argstr: Vec<String>,
    pub bundle: Option<PathBuf>,
    pub override_input: Vec<String>,
    pub impure: bool,
    pub show_trace: bool,
    /// Gets the warnings, and what Nix says on the way.
    pub log: Option<fn(&str)>,
}

impl Source {
    /// Evaluates, or opens the stored bundle.
    pub fn load(&self, needs: &Needs) -> Result<Bundle> {
        let mut bundle = match &self.bundle {
            Some(path) => {
                ensure!(
                    self.arguments_given() == 0,
                    "a bundle takes no --arg or --argstr\n  Give them to the command that builds it."
                );
                let json = std::fs::read(path)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                open::bundle(&json).with_context(|| format!("{}", path.display()))?
            }
            None => self.evaluate(needs)?,
        };
        if !needs.preview {
            placeholders::refuse(&bundle.items)?;
        }
        generated::renew(&mut bundle.items, &needs.regenerate)?;
        Ok(self.tell_warnings(bundle, needs))
    }

    /// Plain manifests in place of a configuration.
    pub fn load_manifests(&self, paths: &[PathBuf]) -> Result<Bundle> {
        if self.is_explicit() {
            bail!(
                "--manifests takes the place of a configuration\n  Leave out --file, --flake, --attr, --arg, --argstr and --bundle."
            );
        }
        open::manifests(paths).map(|bundle| self.tell_warnings(bundle, &Needs::default()))
    }

    /// The selected value. A whole configuration is given as its bundle.
    pub fn value(&self) -> Result<Value> {
        match &self.bundle {
            Some(_) => {
                bail!("a bundle is JSON already\n  Read the file, or give --file or --flake.")
            }
            None => self.ask_json(json!({})),
        }
    }

    /// The attribute that was selected, or `root`: for commit messages.
    pub fn label(&self) -> String {
        let name = self
            .flake
            .as_deref()
            .and_then(|flake| flake.split_once('#'));
        let selected = self.attr.as_deref().or(name.map(|(_, name)| name));
        selected.unwrap_or("root").to_owned()
    }

    /// Whether the user named an input, rather than leaving it to the current folder.
    pub fn is_explicit(&self) -> bool {
        self.bundle.is_some()
            || self.file.is_some()
            || self.flake.is_some()
            || self.attr.is_some()
            || self.arguments_given() > 0
    }

    /// How many `--arg` and `--argstr` there are.
    pub fn arguments_given(&self) -> usize {
        (self.arg.len() + self.argstr.len()) / 2
    }

    pub(crate) fn ask_json<T: DeserializeOwned>(&self, question: Value) -> Result<T> {
        manifest::from_json(&self.ask(question, false)?).context("cannot read what Nix gave")
    }

    fn evaluate(&self, needs: &Needs) -> Result<Bundle> {
        let mut asked = json!(needs);
        asked["targets"] = json!(needs.targets());
        // Nix would otherwise answer `regenerate` with the render that it has in the store.
        asked["nonce"] = json!(format!("{:?}", SystemTime::now()));
        let answer = self.ask(json!({ "needs": asked }), needs.preview)?;
        let (to_build, json) = split_outputs(answer)?;
        let bundle = open::bundle(&json)?;
        if !to_build.is_empty() {
            self.nix().build(&to_build)?;
        }
        Ok(bundle)
    }

    fn ask(&self, question: Value, preview: bool) -> Result<Vec<u8>> {
        let target = Target::of(self)?;
        let nix = self.nix();
        let (mentioned, answer) = split_outputs(nix.eval(&target.arguments(question)?, preview)?)?;
        store::with_real_paths(answer, &mentioned, |output| nix.path_of(output))
    }

    fn nix(&self) -> Nix {
        Nix {
            show_trace: self.show_trace,
            log: self.log.unwrap_or(|_| ()),
        }
    }

    /// With targets, only the warnings about the units that the command is about.
    fn tell_warnings(&self, mut bundle: Bundle, needs: &Needs) -> Bundle {
        let targets = needs.targets();
        let units = (bundle.settings).with_dependencies(targets, Class::Kubernetes);
        let mut units = units.unwrap_or_default();
        units.retain(|unit| !needs.no_deps || targets.contains(unit));
        for Warning { text, unit } in std::mem::take(&mut bundle.warnings) {
            if targets.is_empty() || unit.is_some_and(|unit| units.contains(&unit)) {
                (self.nix().log)(&format!("warning: {text}"));
            }
        }
        bundle
    }
}

/// Takes off the first line, which lists outputs of derivations.
fn split_outputs(mut answer: Vec<u8>) -> Result<(Vec<String>, Vec<u8>)> {
    let end = memchr::memchr(b'\n', &answer).map_or(0, |at| at + 1);
    let outputs = serde_json::from_slice(&answer[..end]).context("cannot read what Nix gave")?;
    answer.drain(..end);
    Ok((outputs, answer))
}
