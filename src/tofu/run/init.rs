//! `tofu init`: when it is due, and what its failures mean.

use std::path::PathBuf;
use std::process::Stdio;
use std::{env, fs, io};

use anyhow::{Context, Result, bail};
use sha2::{Digest, Sha256};

use super::state::{self, Location};
use super::workdir::Workdir;
use crate::tofu::files::CONFIG_FILE;
use crate::tofu::{Address, mirror};
use crate::{atomic, program};

const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Written last, so that a failed or interrupted init is never taken for a finished one. The rest
/// of `.terraform/` must outlive a failure: it is how OpenTofu knows that the backend has changed.
const RECEIPT: &str = ".terraform/ekn-initialised";

/// Whether the folder is as a successful init of this very configuration left it.
pub(super) fn is_done(workdir: &Workdir) -> bool {
    fs::read_to_string(workdir.folder.join(RECEIPT)).is_ok_and(|found| found == receipt(workdir))
}

/// A digest of all that an init depends on, and of the files that it leaves.
fn receipt(workdir: &Workdir) -> String {
    let read = |name| fs::read(workdir.folder.join(name)).unwrap_or_default();
    let flags = env::var_os("TF_CLI_ARGS_init").unwrap_or_default();
    let mut hasher = Sha256::new();
    for part in [
        workdir.config.as_bytes(),
        workdir.programs.tofu.as_os_str().as_encoded_bytes(),
        workdir.programs.mirror.as_os_str().as_encoded_bytes(),
        flags.as_encoded_bytes(),
        &read(CONFIG_FILE),
        &read(LOCK_FILE),
    ] {
        hasher.update(Sha256::digest(part));
    }
    format!("{:x}\n", hasher.finalize())
}

pub(super) fn run(workdir: &Workdir) -> Result<()> {
    let at = |name: &str| workdir.folder.join(name);
    removed(at(RECEIPT), fs::remove_file)?;
    // Nix pins the providers. What an earlier init chose would only refuse a pin that has moved.
    removed(at(LOCK_FILE), fs::remove_file)?;
    removed(at(".terraform/providers"), fs::remove_dir_all)?;
    atomic::write(&at(CONFIG_FILE), workdir.config.as_bytes())?;

    // The flag, unlike the mirror's own CLI configuration, leaves the user's credentials in force.
    let mut command = workdir.tofu();
    command
        .args(["init", "-input=false", "-no-color", "-plugin-dir"])
        .arg(workdir.programs.mirror.join(mirror::PROVIDERS))
        .env_remove("TF_PLUGIN_CACHE_DIR")
        .stdin(Stdio::null());
    let output = command.output();
    let output = output.map_err(|cause| program::cannot_start(command.get_program(), cause))?;
    if !output.status.success() {
        let said = match output.stderr.trim_ascii() {
            [] => output.stdout.trim_ascii(),
            errors => errors,
        };
        let said = String::from_utf8_lossy(said);
        let advice = advice(workdir, &said).map(|text| format!("\n\n{text}"));
        bail!(
            "`tofu init` of \"{}\" failed\n\n{}{}",
            workdir.unit,
            quote(&said),
            advice.unwrap_or_default()
        );
    }
    fs::create_dir_all(at(".terraform"))?;
    atomic::write(&at(RECEIPT), receipt(workdir).as_bytes())
}

fn removed(path: PathBuf, remove: fn(PathBuf) -> io::Result<()>) -> Result<()> {
    match remove(path.clone()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// OpenTofu's words, set off from ours.
pub(super) fn quote(said: &str) -> String {
    let lines = said.trim().lines();
    let lines = lines.map(|line| format!("  | {line}").trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// The fix in ekn's terms, where OpenTofu's own advice is a command that the user does not run.
fn advice(workdir: &Workdir, said: &str) -> Option<String> {
    // OpenTofu wraps its messages anywhere.
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    let missing = missing_providers(&said);
    if !missing.is_empty() {
        let lines = missing.iter().map(|address| explain(workdir, address));
        return Some(lines.collect::<Vec<_>>().join("\n"));
    }
    if said.contains("no available releases match") {
        return Some(
            "  The version that `tofu.providers` selects is outside a constraint in \
             `tofu.terraform.required_providers` or in a module. Change one of them."
                .into(),
        );
    }
    let about_the_backend = ["-migrate-state", "state migration", "-reconfigure"];
    let changed = about_the_backend.iter().any(|words| said.contains(words));
    changed.then(|| {
        "  The backend has changed, and the state is still where it was. Run this once more with\n    \
         TF_CLI_ARGS_init=-force-copy    to copy the state to the new backend, over any there, or\n    \
         TF_CLI_ARGS_init=-reconfigure   to use the new backend as it is."
            .into()
    })
}

fn missing_providers(said: &str) -> Vec<Address> {
    let mut sentences: Vec<&str> = said.split(" was not found in any of the search").collect();
    sentences.pop();
    let addresses = sentences.into_iter().filter_map(|s| s.rsplit(' ').next());
    (addresses.filter_map(|address| Address::parse(address).ok())).collect()
}

fn explain(workdir: &Workdir, address: &Address) -> String {
    let keep = "keep it selected until an apply has removed them";
    let fix = format!(
        "add `tofuRegistry.{}.{}.latest` there",
        address.owner, address.name
    );
    let headline = format!("  `tofu.providers` does not select {address}");
    let Location::Local(file) = &workdir.state else {
        return format!(
            "{headline}: {fix}.\n  If only the state still has resources of it, {keep}."
        );
    };
    let resources = state::resources(file).unwrap_or_default();
    let held: Vec<String> = (resources.iter())
        .filter(|resource| resource.belongs_to(address))
        .map(ToString::to_string)
        .collect();
    if held.is_empty() {
        return format!("{headline}: {fix}.");
    }
    format!(
        "{headline}, but the state still has resources of it: {}.\n  Put it back, and {keep}.",
        held.join(", ")
    )
}
