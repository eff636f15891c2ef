//! `ekn`: evaluates a configuration, and does all that touches a cluster, git or state.

mod console;
mod manual;
mod pin;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use ekn::evaluate::Source;

/// Kubernetes manifests and OpenTofu configuration from NixOS modules
#[derive(Parser)]
#[command(name = "ekn", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    source: Source,
}

#[derive(Subcommand)]
enum Verb {
    /// Find the version and hash that pin a download
    Pin(pin::Args),

    /// Print a shell's completion script
    #[command(hide = true)]
    Completions(manual::Completions),

    /// Write the man pages into a folder
    #[command(hide = true)]
    Man(manual::Man),
}

fn run(cli: Cli) -> Result<ExitCode> {
    let _source = &cli.source;
    match cli.verb {
        Verb::Pin(args) => args.run(),
        Verb::Completions(args) => args.run(),
        Verb::Man(args) => args.run(),
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    run(cli).unwrap_or_else(|error| console::fail(&error))
}
