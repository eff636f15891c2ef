//! The three ways of `ekn-build substitute`, on plain files.

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::flux::{self, Flux};
use super::language::{Fault, Rules};
use super::report::{Audience, Finding, Problem, Report, Shown};
use super::{in_place, typed};
use crate::manifest::{Document, FieldPath, Input, Object};

/// The default way, on documents from [`read_input`](super::read_input).
pub fn in_strings(documents: Vec<Document>, rules: &Rules) -> Result<Vec<Object>> {
    each(documents, |object| {
        if object.is_crd() || !in_place::is_affected(object, rules.prefix.as_deref()) {
            return Vec::new();
        }
        in_place::substitute(object, rules)
    })
}

/// What `flux build kustomization` gives, and the warnings about it.
pub fn as_flux(documents: Vec<Document>, rules: &Rules) -> Result<(Vec<Object>, Vec<String>)> {
    let flux = Flux::new(rules)?;
    let mut is_unexpanded = false;
    let objects = each(documents, |object| {
        if rules.variables.is_empty() {
            typed::unmark(object);
            is_unexpanded |= in_place::is_affected(object, rules.prefix.as_deref());
            return Vec::new();
        }
        flux::hand_over(object, rules.prefix.as_deref());
        let findings = flux.substitute(object);
        labels_to_strings(object);
        findings
    })?;
    let warning = "there are no variables, so Flux substitutes nothing, not even a default";
    Ok((
        objects,
        is_unexpanded
            .then(|| warning.to_owned())
            .into_iter()
            .collect(),
    ))
}

/// `flux build` does this when it adds its own two labels.
fn labels_to_strings(object: &mut Object) {
    let labels = object
        .0
        .get_mut("metadata")
        .and_then(|m| m.get_mut("labels"));
    let labels = labels.and_then(Value::as_object_mut);
    for value in labels.into_iter().flat_map(|labels| labels.values_mut()) {
        match value {
            Value::String(_) => {}
            Value::Array(_) | Value::Object(_) => *value = "".into(),
            scalar => *scalar = scalar.to_string().into(),
        }
    }
}

fn each(
    documents: Vec<Document>,
    mut substitute: impl FnMut(&mut Object) -> Vec<Finding>,
) -> Result<Vec<Object>> {
    let mut report = Report::default();
    let mut objects = Vec::new();
    for Document {
        mut object,
        file,
        line,
    } in documents
    {
        if flux::has_opted_out(&object) {
            typed::unmark(&mut object);
        } else {
            let subject = format!("{}   ({file}:{line})", object.identity());
            let shown = if object.kind() == "Secret" {
                Shown::Names
            } else {
                Shown::Everything
            };
            report.add(subject, substitute(&mut object), shown);
        }
        objects.push(object);
    }
    report.into_result(Audience::CommandLine)?;
    Ok(objects)
}

/// Any text, line by line as `flux envsubst` takes it: each line ends with one line feed.
pub fn in_text(inputs: &[Input], rules: &Rules) -> Result<String> {
    let mut report = Report::default();
    let mut result = String::new();
    for input in inputs {
        let text = std::str::from_utf8(&input.bytes).map_err(|error| {
            let before = &input.bytes[..error.valid_up_to()];
            let line = 1 + memchr::memchr_iter(b'\n', before).count();
            anyhow!(
                "{}:{line}: this is not UTF-8; save the file as UTF-8",
                input.name
            )
        })?;
        let mut findings = Vec::new();
        for (index, line) in text.split_terminator('\n').enumerate() {
            match rules.expand(line.strip_suffix('\r').unwrap_or(line)) {
                Ok(line) => result.extend([&line, "\n"]),
                Err(faults) => findings.extend(faults.into_iter().map(|fault| Finding {
                    path: FieldPath::default(),
                    problem: Problem::Expression(
                        Fault {
                            line: index + 1,
                            ..fault
                        },
                        true,
                    ),
                })),
            }
        }
        report.add(input.name.clone(), findings, Shown::Everything);
    }
    report.into_result(Audience::CommandLine)?;
    Ok(result)
}
