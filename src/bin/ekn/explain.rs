//! `ekn explain`: shows where a value comes from.

use std::process::ExitCode;

use anyhow::Result;
use ekn::evaluate::Source;

use crate::cluster::Format;
use crate::console;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The object, by its keys in `kubernetes.objects`
    #[arg(value_name = "NS/KIND/NAME")]
    object: String,

    /// A field; a list's element is given by its name or its index
    #[arg(value_name = "FIELD.PATH")]
    field: Option<String>,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

impl Args {
    pub(crate) fn run(self, source: &Source) -> Result<ExitCode> {
        let field = self.field.unwrap_or_default();
        let explanation = ekn::explain::explain(source, &self.object, &field)?;
        if self.output == Format::Json {
            console::json(&explanation)?;
        } else {
            console::out(&explanation.to_string())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
