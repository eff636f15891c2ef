//! `ekn`: evaluates a configuration, and does all that touches a cluster, git or state.

mod cache;
mod cluster;
mod console;
mod eval;
mod explain;
mod git;
mod input;
mod manual;
mod pin;
mod regenerate;
mod render;
mod review;
mod secrets;
mod supervise;
mod tofu;
mod unsupported;
mod validate;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use ekn::evaluate::Source;

/// Kubernetes manifests and OpenTofu configuration from NixOS modules
#[derive(Parser)]
#[command(name = "ekn", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    input: input::InputFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Print the manifests as YAML
    Render(render::Args),

    /// Show a field's value, and each file or chart that defines it
    Explain(explain::Args),

    /// Print the selected value as JSON
    Eval(eval::Args),

    /// Apply the manifests to a throwaway API server, and report all that it rejects
    Validate(validate::Args),

    /// Print the patch that `commit` would make to the deploy branch
    Diff(git::diff::Args),

    /// Commit the rendered files to the deploy branch
    Commit(git::commit::Args),

    /// Validate, then commit to the deploy branch. It applies nothing to a cluster
    Deploy(git::commit::Deploy),

    /// Commit the files of an earlier deploy again
    Rollback(git::rollback::Args),

    /// Apply the manifests to a cluster. With --prune, also delete what is no longer declared
    Kubeapply(cluster::kubeapply::Args),

    /// Show what `kubeapply` would change on a cluster
    Clusterdiff(cluster::clusterdiff::Args),

    /// Show what on a cluster is missing, drifted, progressing, failed or stale
    Status(cluster::status::Args),

    /// Delete what ekn applied for some units, or for a whole environment
    Delete(cluster::delete::Args),

    /// List the last runs that changed the environment
    History(cluster::history::Args),

    /// Hand an old field manager's fields to the configured one, or take over a shared object
    Reclaim(cluster::reclaim::Args),

    /// List the seeded fields, and whether each has a value here and on the cluster
    Secrets(secrets::Args),

    /// Run OpenTofu on a unit of class "tf"
    Tofu(tofu::Args),

    /// Find the version and hash that pin a download
    Pin(pin::Args),

    /// Print a shell's completion script
    #[command(hide = true)]
    Completions(manual::Completions),

    /// Write the man pages into a folder
    #[command(hide = true)]
    Man(manual::Man),

    /// Own the servers of a validation
    #[command(hide = true)]
    Supervise(supervise::Args),
}

/// Of a flag that stands both before and after the command, clap keeps only the later values.
fn check_no_argument_is_lost(source: &Source) -> Result<()> {
    let words = std::env::args_os().take_while(|word| word != "--");
    let typed = words.filter(|word| word == "--arg" || word == "--argstr");
    ensure!(
        typed.count() <= source.arguments_given(),
        "--arg or --argstr stands both before and after the command\n  \
         Put them all on one side of the command."
    );
    Ok(())
}

fn run(cli: Cli) -> Result<ExitCode> {
    let source = &cli.input.source();
    check_no_argument_is_lost(source)?;
    match cli.command {
        Command::Render(args) => args.run(source),
        Command::Explain(args) => args.run(source),
        Command::Eval(args) => args.run(source),
        Command::Validate(args) => args.run(source),
        Command::Diff(args) => args.run(source),
        Command::Commit(args) => args.run(source),
        Command::Deploy(args) => args.run(source),
        Command::Rollback(args) => args.run(source),
        Command::Kubeapply(args) => args.run(source),
        Command::Clusterdiff(args) => args.run(source),
        Command::Status(args) => args.run(source),
        Command::Delete(args) => args.run(source),
        Command::History(args) => args.run(source),
        Command::Reclaim(args) => args.run(source),
        Command::Secrets(args) => args.run(source),
        Command::Tofu(args) => args.run(source),
        Command::Pin(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(),
        Command::Supervise(args) => Ok(args.run()),
    }
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| unsupported::reword(error).exit());
    run(cli).unwrap_or_else(|error| console::fail(&error))
}
