//! The flags that make a diff fit a review. Both programs include this file.

use anyhow::{Result, ensure};
use ekn::preview::{Filters, Form, VERSION_LABELS};

/// GitHub takes a comment of 65,536 characters. This leaves room for a heading of the user's.
const SIZE_LIMIT: u32 = 65_000;

#[derive(clap::Args)]
pub(crate) struct FilterFlags {
    /// Leave out CustomResourceDefinitions. Custom resources are still compared
    #[arg(long)]
    skip_crds: bool,
    /// Ignore which build of a package a store path names, and the hashes that depend on it
    #[arg(long)]
    pub(crate) package_placeholders: bool,
}

impl FilterFlags {
    pub(crate) fn chosen(&self) -> Filters {
        Filters {
            skip_crds: self.skip_crds,
            package_placeholders: self.package_placeholders,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct ReviewFlags {
    /// List what differs, with the number of lines, in place of the patch
    #[arg(long)]
    stat: bool,
    /// Ignore this label, on objects and their templates. Repeatable
    #[arg(long, value_name = "KEY", value_delimiter = ',', value_parser = label_key)]
    ignore_label: Vec<String>,
    /// Ignore the labels helm.sh/chart, chart and app.kubernetes.io/version
    #[arg(long)]
    ignore_versions: bool,
    /// The most bytes that `--output markdown` prints [default: 65000]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(1000..))]
    size_limit: Option<u32>,
}

fn label_key(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
    match !text.is_empty() && text.chars().all(is_allowed) {
        true => Ok(text.to_owned()),
        false => Err("give a label's whole key, with no value or pattern, such as helm.sh/chart"),
    }
}

impl ReviewFlags {
    pub(crate) fn ignored_labels(&self) -> Vec<String> {
        let versions = VERSION_LABELS.iter().filter(|_| self.ignore_versions);
        let versions = versions.map(|&key| key.to_owned());
        versions.chain(self.ignore_label.clone()).collect()
    }

    pub(crate) fn form(&self, markdown: bool) -> Result<Form> {
        ensure!(
            markdown || self.size_limit.is_none(),
            "--size-limit is only for Markdown\n  Add --output markdown."
        );
        Ok(match (markdown, self.stat) {
            (true, _) => Form::Markdown {
                details: !self.stat,
                size_limit: self.size_limit.unwrap_or(SIZE_LIMIT) as usize,
            },
            (false, true) => Form::Stat,
            (false, false) => Form::Patch,
        })
    }
}
