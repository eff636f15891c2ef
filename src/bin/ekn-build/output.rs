//! Where a step's result and messages go.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub(crate) struct Output {
    /// Write to this file instead of stdout. A failed run leaves the file as it was
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    pub(crate) fn write(&self, content: &[u8]) -> Result<()> {
        match &self.output {
            Some(path) => ekn::atomic::write(path, content),
            None => stdout(content),
        }
    }

    /// As `write` of the parts joined, without holding all of that for stdout.
    pub(crate) fn write_parts(&self, parts: &[String]) -> Result<()> {
        match &self.output {
            Some(_) => self.write(parts.concat().as_bytes()),
            None => parts.iter().try_for_each(|part| stdout(part.as_bytes())),
        }
    }
}

pub(crate) fn stdout(content: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(content).and_then(|()| stdout.flush()) {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}

pub(crate) fn warn(text: &str) {
    // With stderr gone there is nowhere left to report that.
    let _ = writeln!(io::stderr(), "warning: {text}");
}

/// Reports the error that ends the run.
pub(crate) fn fail(error: &anyhow::Error) -> ExitCode {
    let _ = writeln!(io::stderr(), "error: {error:#}");
    ExitCode::FAILURE
}
