//! What the failure of a `tofu` command means, where the user does not see it run.

use std::process::Output;

use anyhow::anyhow;

use super::state::{self, Location};
use super::workdir::Workdir;
use crate::tofu::address::Address;

pub(super) fn failure(workdir: &Workdir, command: &str, output: &Output) -> anyhow::Error {
    let said = match output.stderr.trim_ascii() {
        // The stdout of any other command may hold a secret.
        [] if command == "init" => output.stdout.trim_ascii(),
        errors => errors,
    };
    let said = String::from_utf8_lossy(said);
    let advice = advice(workdir, &said).map(|text| format!("\n\n{text}"));
    anyhow!(
        "`tofu {command}` of \"{}\" failed\n\n{}{}",
        workdir.unit,
        quote(&said),
        advice.unwrap_or_default()
    )
}

/// OpenTofu's words, set off from ours.
fn quote(said: &str) -> String {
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
    if said.contains("Failed to request input from user for variable") {
        return Some(
            "  OpenTofu needs this variable to find or read the state, or a module. Set TF_VAR_NAME, or for the\n  \
             unit of --target, end the command with `-- -var-file=FILE`. That file cannot be a pipe."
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
    let keep = "keep the provider selected until an apply has removed them";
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
