//! Decides what sops is asked for the encrypted objects, and explains its refusals.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::ciphertext::{self, Plaintexts};
use super::faults::Faults;
use super::sops::{self, Request, SopsError, Wanted};
use crate::bundle::{Item, SourceFile};
use crate::manifest;
use crate::secret::is_ciphertext;

/// The objects that one run of sops decrypts.
struct Batch<'a> {
    source: Source<'a>,
    items: Vec<&'a Item>,
}

#[derive(PartialEq)]
enum Source<'a> {
    /// The file as it was encrypted.
    Original(&'a SourceFile),
    /// The `sops` block of objects that were written or patched in Nix. The MAC covers values in
    /// their order in the file, which Nix does not keep.
    Patched(&'a Value),
}

fn batches<'a>(items: impl IntoIterator<Item = &'a Item>, faults: &mut Faults) -> Vec<Batch<'a>> {
    let mut batches: Vec<Batch<'_>> = Vec::new();
    for item in items.into_iter().filter(|item| item.needs_decrypting()) {
        let object = &item.object;
        let namespace = object.namespace().unwrap_or_default();
        let identity = [
            object.api_version(),
            object.kind(),
            namespace,
            object.name(),
        ];
        if identity.into_iter().any(is_ciphertext) {
            faults.add(item, "its kind or name is encrypted too".into());
            faults.remark("Encrypt only the values: sops encrypt --encrypted-regex '^(data|stringData)$' FILE");
            continue;
        }
        let source = match (&item.original, object.0.get("sops")) {
            (Some((file, _)), _) => Source::Original(file),
            (None, block) => Source::Patched(block.unwrap_or(&Value::Null)),
        };
        add(&mut batches, source, item);
    }
    batches
}

fn add<'a>(batches: &mut Vec<Batch<'a>>, source: Source<'a>, item: &'a Item) {
    match batches.iter_mut().find(|batch| batch.source == source) {
        Some(batch) => batch.items.push(item),
        None => batches.push(Batch {
            source,
            items: vec![item],
        }),
    }
}

/// The files that patched objects came from. An edit to a file can itself pass for a patch, as when
/// the modules turn a number among its labels into a string, so these are checked all the same.
fn files_of_patched<'a>(batches: &[Batch<'a>]) -> Vec<Batch<'a>> {
    let mut files = Vec::new();
    let patched = batches.iter().filter(|batch| !batch.is_original());
    for &item in patched.flat_map(|batch| &batch.items) {
        if let Some(file) = &item.imported_from {
            add(&mut files, Source::Original(file), item);
        }
    }
    files
}

impl<'a> Batch<'a> {
    /// What sops is given, and its documents.
    fn input(&self) -> (Cow<'a, str>, Vec<Value>) {
        match self.source {
            Source::Original(file) => {
                // The bundle's loader has read this file already.
                let documents = manifest::read_values(&file.name, file.text.as_bytes());
                (file.text.as_str().into(), documents.unwrap_or_default())
            }
            Source::Patched(block) => {
                let objects: Vec<_> = self.items.iter().map(|item| &item.object).collect();
                let document = ciphertext::extract(&objects, block);
                (document.to_string().into(), vec![document])
            }
        }
    }

    fn is_original(&self) -> bool {
        matches!(self.source, Source::Original(_))
    }

    fn blame(&self, failure: &SopsError, faults: &mut Faults) {
        let subject = match self.source {
            Source::Original(file) => &file.name,
            Source::Patched(_) => "it",
        };
        let (fault, remark) = match failure {
            SopsError::NotStarted(error) => ("it is encrypted".into(), format!("{error:#}")),
            SopsError::NoKey(said) => (
                format!("no available key decrypts {subject}"),
                format!(
                    "Give sops a key, as with SOPS_AGE_KEY_FILE. It said:\n{}",
                    indented(said)
                ),
            ),
            SopsError::MacMismatch => (
                format!("{subject} was changed after it was encrypted: its MAC does not match"),
                CHANGE_WITH_SOPS.into(),
            ),
            SopsError::BadValue => (
                format!("{subject} has a value that was altered, renamed, or added in clear"),
                CHANGE_WITH_SOPS.into(),
            ),
            SopsError::Other(said) => (
                format!("sops cannot decrypt {subject}"),
                format!("sops said:\n{}", indented(said)),
            ),
        };
        for item in &self.items {
            faults.add(item, fault.clone());
        }
        faults.remark(&remark);
    }
}

const CHANGE_WITH_SOPS: &str =
    "Restore the encrypted file, and change it only with `sops edit FILE`.";

fn indented(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|l| format!("  {l}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The plaintext of every encrypted value of `items`.
pub(super) fn decrypt(items: &[Item], faults: &mut Faults, notes: &mut Vec<String>) -> Plaintexts {
    let batches = batches(items, faults);
    notes.extend(without_mac(&batches));
    // A missing key is reported below.
    verify(&files_of_patched(&batches), faults);
    let mut plaintexts = Plaintexts::default();
    let mut incomplete = ask(batches, &mut plaintexts, faults);

    // Several documents come out only as YAML, in which sops garbles a few strings, such as lines
    // that start with a tab. Their MAC is checked by now, so they are asked for again as JSON.
    for batch in &mut incomplete {
        let block = batch
            .items
            .iter()
            .find_map(|item| item.object.0.get("sops"));
        batch.source = Source::Patched(block.unwrap_or(&Value::Null));
    }
    for batch in ask(incomplete, &mut plaintexts, faults) {
        for item in batch.items {
            for path in plaintexts.lacks(&item.object) {
                let fault = "does not decrypt to text; binary values belong in base64";
                faults.add(item, format!("{path}: {fault}"));
            }
        }
    }
    plaintexts
}

/// Runs sops once for each batch. Gives back those that it accepted, but left values out of.
fn ask<'a>(
    batches: Vec<Batch<'a>>,
    plaintexts: &mut Plaintexts,
    faults: &mut Faults,
) -> Vec<Batch<'a>> {
    let inputs: Vec<_> = batches.iter().map(Batch::input).collect();
    let requests: Vec<_> = (batches.iter().zip(&inputs))
        .map(|(batch, (text, documents))| Request {
            text,
            output: if documents.len() == 1 {
                Wanted::Json
            } else {
                Wanted::Yaml
            },
            check_mac: batch.is_original(),
        })
        .collect();
    let answers = sops::decrypt_all(&requests);

    let mut incomplete = Vec::new();
    for ((batch, (_, before)), answer) in batches.into_iter().zip(inputs).zip(answers) {
        match answer {
            Ok(plain) => {
                // A reader's error is dropped unseen, for it is about plaintext.
                let after = manifest::read_values("sops", &plain).unwrap_or_default();
                for (before, after) in before.iter().zip(&after) {
                    plaintexts.learn(before, after);
                }
                if (batch.items.iter()).any(|item| !plaintexts.lacks(&item.object).is_empty()) {
                    incomplete.push(batch);
                }
            }
            Err(failure) => batch.blame(&failure, faults),
        }
    }
    incomplete
}

/// Has sops verify each file for which there is a key.
pub(super) fn check_macs<'a>(
    items: impl IntoIterator<Item = &'a Item>,
    faults: &mut Faults,
    notes: &mut Vec<String>,
) {
    let mut batches = batches(items, faults);
    notes.extend(without_mac(&batches));
    batches.extend(files_of_patched(&batches));
    batches.retain(Batch::is_original);
    let unchecked = verify(&batches, faults);
    if !unchecked.is_empty() {
        let files = Vec::from_iter(unchecked).join(", ");
        notes.push(format!(
            "the MAC was not checked, because sops or a key is missing: {files}"
        ));
    }
}

/// Checks the MAC of each batch's file, and discards the plaintext. Gives those that sops could not try.
fn verify<'a>(batches: &[Batch<'a>], faults: &mut Faults) -> BTreeSet<&'a str> {
    let files = batches.iter().filter_map(|batch| match batch.source {
        Source::Original(file) => Some(file),
        Source::Patched(_) => None,
    });
    let files: Vec<_> = files.collect();
    let requests: Vec<_> = (files.iter())
        .map(|file| Request {
            text: &file.text,
            output: Wanted::Nothing,
            check_mac: true,
        })
        .collect();
    let mut unchecked = BTreeSet::new();
    for ((batch, file), answer) in batches.iter().zip(files).zip(sops::decrypt_all(&requests)) {
        match answer {
            Ok(_) => {}
            Err(SopsError::NotStarted(_) | SopsError::NoKey(_)) => {
                unchecked.insert(file.name.as_str());
            }
            Err(failure) => batch.blame(&failure, faults),
        }
    }
    unchecked
}

fn without_mac(batches: &[Batch<'_>]) -> Option<String> {
    let patched = batches.iter().filter(|batch| !batch.is_original());
    let names: Vec<_> = (patched.flat_map(|batch| &batch.items))
        .map(|item| item.object.identity().to_string())
        .collect();
    (!names.is_empty()).then(|| {
        format!(
            "the MAC cannot be checked for encrypted objects that were written or patched in Nix: {}",
            names.join(", ")
        )
    })
}
