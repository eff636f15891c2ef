//! Ordinary mistakes, made as a new user would make them. Each message is a snapshot, so that its
//! wording is reviewed in diffs.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod builds;
mod modules;
mod surroundings;
mod values;

use support::{Cmd, Project};

/// What a failing command says, with what differs between machines taken out.
#[track_caller]
fn message(project: &Project, command: Cmd) -> String {
    let stderr = command.fails().stderr;
    let from_error = &stderr[stderr.find("error:").expect(&stderr)..];
    let text = from_error
        .replace(project.path().to_str().unwrap(), "PROJECT")
        .replace(support::checkout().to_str().unwrap(), "EKN");
    assert!(text.lines().count() <= 12, "too long:\n{text}");
    assert!(
        !text.contains("while evaluating") && !text.contains("panicked"),
        "{text}"
    );
    let mut parts = text.split("/nix/store/");
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |all, part| {
        format!("{all}/nix/store/HASH{}", &part[32..])
    })
}
