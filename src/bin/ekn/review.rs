//! How `ekn diff` and `ekn clusterdiff` print.

#[path = "../review_flags/mod.rs"]
mod flags;

use std::io;

use anyhow::{Result, ensure};
use ekn::preview::{self, Form, Review};

pub(crate) use flags::FilterFlags;

use crate::console;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(clap::Args)]
pub(crate) struct ReviewArgs {
    #[command(flatten)]
    pub(crate) flags: flags::ReviewFlags,
    /// The output format; markdown is for a pull request
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

impl ReviewArgs {
    /// `None` for JSON, which each command writes by itself.
    pub(crate) fn form(&self) -> Result<Option<Form>> {
        let form = self.flags.form(self.output == Format::Markdown)?;
        let is_json = self.output == Format::Json;
        ensure!(
            !is_json || form == Form::Patch,
            "--stat has no JSON form\n  Leave out one of the two."
        );
        Ok((!is_json).then_some(form))
    }
}

pub(crate) fn print(review: &Review, form: Form) -> Result<()> {
    let mut text = review.render(form);
    if form == Form::Patch && console::colours(&io::stdout()) {
        text = preview::coloured(&text);
    }
    console::out_verbatim(text.as_bytes())
}
