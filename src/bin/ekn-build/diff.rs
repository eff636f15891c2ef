//! `ekn-build diff`: a patch between two files or two folders.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use ekn::preview::{self, Form};
use ekn::secret::Withheld;

use crate::output;
use crate::review_flags::{FilterFlags, ReviewFlags};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file or a folder; `-` for stdin
    old: PathBuf,
    /// The file or folder to compare it with
    new: PathBuf,
    #[command(flatten)]
    filters: FilterFlags,
    #[command(flatten)]
    review: ReviewFlags,
    /// Exit with 1 if there are differences, and with 3 on failure
    #[arg(long)]
    exit_code: bool,
    /// Write to this file instead of stdout. A failed run leaves the file as it was
    #[arg(short = 'o', value_name = "FILE")]
    file: Option<PathBuf>,
    /// `markdown` formats the diff for a pull request. Any other value names a file, as -o does
    #[arg(long, value_name = "markdown|FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.write() {
            Ok(differs) => Ok(ExitCode::from(u8::from(differs && self.exit_code))),
            Err(error) if self.exit_code => {
                output::fail(&error);
                Ok(ExitCode::from(3))
            }
            Err(error) => Err(error),
        }
    }

    /// Says whether there are differences.
    fn write(&self) -> Result<bool> {
        let markdown = self
            .output
            .as_ref()
            .is_some_and(|word| word.as_os_str() == "markdown");
        let file = match (&self.file, self.output.as_ref().filter(|_| !markdown)) {
            (Some(_), Some(_)) => {
                bail!("-o and --output both name a file\n  The only format is `--output markdown`.")
            }
            (short, long) => short.as_ref().or(long),
        };
        let form = self.review.form(markdown)?;
        let mut files = preview::read_versions(&self.old, &self.new)?;
        if form != Form::Patch
            && !self.new.is_dir()
            && let Some(objects) = files.first().and_then(preview::by_object)
        {
            files = objects;
        }
        let ignored_labels = self.review.ignored_labels();
        let review = preview::compare(
            files,
            self.filters.chosen(),
            &ignored_labels,
            Withheld::default(),
        )?;
        let text = review.render(form);
        match file {
            Some(file) => ekn::atomic::write(file, text.as_bytes())?,
            None => output::stdout(text.as_bytes())?,
        }
        Ok(!review.diffs.is_empty())
    }
}
