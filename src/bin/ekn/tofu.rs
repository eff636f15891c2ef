//! `ekn tofu`: runs OpenTofu on a `tf` unit.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use ekn::bundle::Bundle;
use ekn::evaluate::{Needs, Source, Tofu};
use ekn::tofu::{self, Action, Event, Outcome, Request};

use crate::console;

/// OpenTofu's own status for `plan -detailed-exitcode` with changes.
const CHANGES: u8 = 2;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what an apply would change, in the unit's dependencies and then in the unit
    Plan(Unit),
    /// Apply the unit's dependencies, deepest first, and then the unit
    Apply(Change),
    /// Destroy what the unit built, and nothing of its dependencies
    Destroy(Change),
    /// Print the value of one output, even a sensitive one
    Output {
        /// The output
        name: String,
        #[command(flatten)]
        unit: Unit,
    },
}

#[derive(clap::Args)]
struct Change {
    /// Do not ask before changing anything
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    unit: Unit,
}

#[derive(clap::Args)]
struct Unit {
    /// The unit, of class "tf"
    #[arg(long, value_name = "UNIT")]
    target: String,
    /// Has no effect. It is accepted because scripts written for easykubenix pass it
    #[arg(long, hide = true)]
    skip_schema_check: bool,
    /// Passed to this unit's `tofu`, which runs in .ekn/tofu/UNIT
    #[arg(last = true, value_name = "TOFU_ARGUMENT")]
    arguments: Vec<OsString>,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let (action, unit, auto_approve) = match self.command {
            Command::Plan(unit) => (Action::Plan, unit, false),
            Command::Apply(change) => (Action::Apply, change.unit, change.auto_approve),
            Command::Destroy(change) => (Action::Destroy, change.unit, change.auto_approve),
            Command::Output { name, unit } => {
                let bundle = load(source, &unit.target)?;
                let value = tofu::output(&bundle, &unit.target, &name, &unit.arguments, &report)?;
                console::out_verbatim(&value)?;
                return Ok(ExitCode::SUCCESS);
            }
        };
        let request = Request {
            action,
            target: &unit.target,
            auto_approve,
            arguments: &unit.arguments,
        };
        let outcome = tofu::run(&load(source, &unit.target)?, &request, &report)?;
        Ok(match outcome {
            Outcome::Done => ExitCode::SUCCESS,
            Outcome::Changes => CHANGES.into(),
        })
    }
}

fn load(source: &Source, target: &str) -> Result<Bundle> {
    let bundle = source.load(&Needs {
        tofu: Tofu::Run(target.into()),
        ..Needs::default()
    })?;
    tofu::survey(&bundle.settings).into_iter().for_each(report);
    Ok(bundle)
}

fn report(event: Event) {
    match event {
        Event::Note(text) => console::note(&text),
        Event::Warning(text) => console::warn(&text),
    }
}
