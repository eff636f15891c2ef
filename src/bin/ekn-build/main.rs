//! `ekn-build`: the offline steps. Each is both a pipe filter and the builder of a derivation.

mod bundle;
mod diff;
mod filter;
mod helm;
mod import;
mod kustomize;
mod order;
mod output;
#[path = "../review_flags/mod.rs"]
mod review_flags;
mod substitute;
mod tofu_mirror;
mod tree;
mod write;
mod yaml;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Read, render and compare manifests offline, in a pipe or as the builder of a Nix derivation
#[derive(Parser)]
#[command(name = "ekn-build", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// Read YAML or JSON as kubectl does, and write one JSON array of the objects
    Import(import::Args),
    /// Write objects as a YAML stream
    Yaml(yaml::Args),
    /// Leave out CustomResourceDefinitions
    StripCrds(filter::Args),
    /// Replace Nix store paths with a placeholder, and remove the hashes that depend on them
    Normalize(filter::Args),
    /// Print the patch between two files or two folders, with Secrets masked
    Diff(diff::Args),
    /// Replace ${variables}, in the expression language of Flux's postBuild
    Substitute(substitute::Args),
    /// Write the deploy branch's files into a folder
    Tree(tree::Args),
    /// Check and unpack OpenTofu providers into a mirror, for a `tofu init` with no network
    TofuMirror(tofu_mirror::Args),
    /// Check a bundle, and write it unchanged
    Bundle(bundle::Args),

    /// Render a Helm chart, fill in namespaces, and check that a second render is the same
    Helm(helm::Args),
    /// Build an overlay with kustomize, for the Nix modules
    #[command(hide = true)]
    Kustomize(kustomize::Args),
    /// Put a bundle's objects in the order of applying, for the modules
    #[command(hide = true)]
    Order(order::Args),
    /// Copy one file, for derivations that have no shell
    #[command(hide = true)]
    Write(write::Args),
}

fn run(step: Step) -> Result<ExitCode> {
    match step {
        Step::Bundle(args) => args.run(),
        Step::Import(args) => args.run(),
        Step::Yaml(args) => args.run(),
        Step::StripCrds(args) => args.strip_crds(),
        Step::Normalize(args) => args.normalize(),
        Step::Diff(args) => args.run(),
        Step::Substitute(args) => args.run(),
        Step::Tree(args) => args.run(),
        Step::TofuMirror(args) => args.run(),
        Step::Helm(args) => args.run(),
        Step::Kustomize(args) => args.run(),
        Step::Order(args) => args.run(),
        Step::Write(args) => args.run(),
    }
}

/// With no shell to expand `$NAMEPath`, a derivation names a file of its `passAsFile` as
/// `passAsFile:NAME`.
fn resolve_passed_file(argument: OsString) -> OsString {
    argument
        .to_str()
        .and_then(|text| text.strip_prefix("passAsFile:"))
        .and_then(|name| std::env::var_os(format!("{name}Path")))
        .unwrap_or(argument)
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(std::env::args_os().map(resolve_passed_file));
    run(cli.step).unwrap_or_else(|error| output::fail(&error))
}
