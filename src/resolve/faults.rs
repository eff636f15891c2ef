//! Gathers what stops a run, so that one report names every affected object.

use std::collections::HashMap;
use std::fmt::Write;

use anyhow::{Result, bail};

use crate::bundle::Item;

#[derive(Default)]
pub(super) struct Faults {
    /// Each object's description with its faults, in the order found.
    objects: Vec<(String, Vec<String>)>,
    /// Where each description stands in `objects`.
    positions: HashMap<String, usize>,
    /// Paragraphs that follow the objects, each once.
    remarks: Vec<String>,
}

impl Faults {
    pub(super) fn add(&mut self, item: &Item, fault: String) {
        let known = self.positions.entry(item.describe());
        let position = *known.or_insert_with_key(|object| {
            self.objects.push((object.clone(), Vec::new()));
            self.objects.len() - 1
        });
        self.objects[position].1.push(fault);
    }

    pub(super) fn remark(&mut self, remark: &str) {
        if !self.remarks.iter().any(|known| known == remark) {
            self.remarks.push(remark.to_owned());
        }
    }

    /// Adds a report that names its own objects.
    pub(super) fn add_error(&mut self, error: &anyhow::Error) {
        self.remark(&format!("{error:#}"));
    }

    pub(super) fn into_result(self) -> Result<()> {
        let mut report = match self.objects.len() {
            0 if self.remarks.is_empty() => return Ok(()),
            0 => String::new(),
            1 => "the secret values of 1 object cannot be used".to_owned(),
            count => format!("the secret values of {count} objects cannot be used"),
        };
        for (object, faults) in &self.objects {
            write!(report, "\n\n  {object}\n    {}", faults.join("\n    "))?;
        }
        for remark in &self.remarks {
            write!(report, "\n\n{remark}")?;
        }
        bail!("{}", report.trim_start())
    }
}
