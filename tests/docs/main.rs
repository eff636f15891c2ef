//! Runs every example in README.md and docs/, a test for each page. docs/development.md lists the
//! kinds of example.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

mod page;
mod runner;
mod shell;
mod wrong_pages;

use std::{fs, thread};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

/// Runs `test` on a thread of its name, which is where `needs!` looks for it.
fn trial(name: String, test: impl FnOnce() -> Result<(), String> + Send + 'static) -> Trial {
    let thread = thread::Builder::new().name(name.clone());
    Trial::test(name, || match thread.spawn(test)?.join() {
        Ok(result) => result.map_err(Failed::from),
        Err(_) => Err("the test panicked".into()),
    })
}

fn pages() -> Vec<String> {
    let checkout = support::checkout();
    let names = WalkDir::new(checkout.join("docs")).into_iter().map(|file| {
        let path = file.unwrap().into_path();
        path.strip_prefix(checkout).unwrap().display().to_string()
    });
    let mut pages: Vec<_> = names.filter(|name| name.ends_with(".md")).collect();
    pages.push("README.md".into());
    pages.sort();
    pages
}

fn main() {
    let pages = pages().into_iter().map(|name| {
        let text = fs::read_to_string(support::checkout().join(&name)).unwrap();
        trial(name.clone(), move || runner::run(&name, &text))
    });
    let trials = pages.chain(wrong_pages::trials()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
