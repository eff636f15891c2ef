//! How a command that writes takes its turn, and gets the user's yes to a deletion.

use std::fmt::Write;
use std::io::{self, IsTerminal};

use ekn::cluster::{Change, Consent};

use super::progress::Progress;
use super::summary;
use crate::console;

#[derive(clap::Args)]
pub(super) struct LockArgs {
    /// Do not take the environment's lock. Another run may then write at the same time
    #[arg(long)]
    pub(super) no_lock: bool,
}

pub(super) fn consent(yes: bool) -> Consent {
    match yes {
        true => Consent::Given,
        false if io::stdin().is_terminal() => Consent::Asked,
        false => Consent::Implied,
    }
}

pub(super) fn ask(progress: &Progress, deletions: &[&Change]) -> bool {
    progress.clear();
    let mut list = String::new();
    for change in deletions {
        let remark = change.reason.as_ref().map(|why| format!(": {why}"));
        let along = summary::takes_along(change, "\n    ");
        let _ = writeln!(
            list,
            "  {}{}{along}",
            change.subject,
            remark.unwrap_or_default()
        );
    }
    let count = ekn::problem::objects(deletions.len());
    console::note(&format!("\nThis will delete:\n{list}Delete {count}? [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).is_ok()
        && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
