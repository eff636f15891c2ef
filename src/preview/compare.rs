//! Compares two sets of files, as a git patch that shows no Secret's value.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};

use super::documents::Documents;
use super::hooks::{self, Renamed};
use super::labels::ignore_labels;
use super::unified::unified_diff;
use super::{Change, Diff, Review, crds, normalize};
use crate::manifest::{Object, parallel};
use crate::redact;
use crate::secret::{Source, Withheld};
use crate::tree::KUSTOMIZATION;

/// What a comparison ignores, on both sides.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filters {
    pub skip_crds: bool,
    /// Ignore which build of a package a store path names, and the hashes that depend on it.
    pub package_placeholders: bool,
}

/// One file, on each side that has it.
#[derive(Debug)]
pub struct Versions {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

/// The files that still differ after `filters` and without `ignored_labels`, by path.
pub fn compare(
    mut files: Vec<Versions>,
    filters: Filters,
    ignored_labels: &[String],
    mut withheld: Withheld,
) -> Result<Review> {
    // An object often moves to another file when it is encrypted.
    for object in files.iter().flat_map(withholding) {
        withheld.learn(&object);
    }
    files.retain(|file| file.old != file.new);
    let mut files = hooks::join_renamed(files);
    let differing = files.len();
    files.retain(|(file, _)| !(filters.skip_crds && crds::is_crd_path(&file.path)));
    // Kustomizations go last, when it is known which files are gone.
    let (kustomizations, files): (Vec<_>, Vec<_>) =
        (files.into_iter()).partition(|(file, _)| file_name(&file.path) == KUSTOMIZATION);
    let start = || Comparison {
        filters,
        ignored_labels,
        withheld: &withheld,
        emptied: HashSet::new(),
        diffs: Vec::new(),
    };
    let mut whole = start();
    for part in parallel::map(files.chunks(1), |one| start().files(one)) {
        let part = part?;
        whole.emptied.extend(part.emptied);
        whole.diffs.extend(part.diffs);
    }
    let mut diffs = whole.files(&kustomizations)?.diffs;
    diffs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Review {
        hidden: differing - diffs.len(),
        diffs,
        failure: None,
    })
}

/// The objects of each version of `file` that may have ciphertext or a seed.
fn withholding(file: &Versions) -> impl Iterator<Item = Object> {
    let versions = [&file.old, &file.new].into_iter().flatten();
    (versions.filter_map(|bytes| str::from_utf8(bytes).ok()))
        .filter(|text| Source::may_be_in(text))
        .filter_map(|text| Documents::parse(&file.path, text))
        .flat_map(|documents| documents.objects)
}

struct Comparison<'a> {
    filters: Filters,
    ignored_labels: &'a [String],
    withheld: &'a Withheld,
    /// Files that held nothing but CRDs.
    emptied: HashSet<String>,
    diffs: Vec<Diff>,
}

/// The old side, then the new.
type Sides<T> = [Option<T>; 2];

impl Comparison<'_> {
    fn files(mut self, files: &[Renamed]) -> Result<Self> {
        for (file, old_path) in files {
            let diff = self.file(file, old_path.as_deref().unwrap_or(&file.path));
            (self.diffs).extend(diff.with_context(|| format!("in {}", file.path))?);
        }
        Ok(self)
    }

    fn file(&mut self, file: &Versions, old_path: &str) -> Result<Option<Diff>> {
        let path = file.path.as_str();
        let paths = [old_path, path];
        let bytes = [file.old.as_deref(), file.new.as_deref()];
        let unshown = |why: &str| {
            Ok(Some(patch(paths, bytes.map(|b| b.is_some()), |_, _| {
                format!("{why}\n")
            })))
        };
        let Some(texts) = on_both(bytes, |b| {
            str::from_utf8(b).ok().filter(|t| !t.contains('\0'))
        }) else {
            return unshown("Binary files differ");
        };
        let any = |test: fn(&str) -> bool| texts.into_iter().flatten().any(test);
        let skip_crds =
            self.filters.skip_crds && (any(crds::may_hold_crd) || file_name(path) == KUSTOMIZATION);
        let secrets = !self.withheld.is_empty() || any(may_hold_secret);
        // A file that comes or goes is shown whole.
        let labels = !self.ignored_labels.is_empty() && texts.iter().all(Option::is_some);
        if is_tofu(path) || !(skip_crds || secrets || labels || self.filters.package_placeholders) {
            return Ok(text_patch(paths, texts));
        }
        let Some(mut sides) = on_both(texts, |text| Documents::parse(path, text)) else {
            if any(|text| text.contains("kind") && text.contains("Secret")) {
                return unshown("Not shown: this is not valid YAML, and may hold a Secret");
            }
            return Ok(text_patch(paths, texts));
        };

        let mut filtered = skip_crds && self.strip_crds(path, &mut sides);
        let mut masked = false;
        if labels {
            for object in sides
                .iter_mut()
                .flatten()
                .flat_map(|side| &mut side.objects)
            {
                filtered |= ignore_labels(object, self.ignored_labels);
            }
        }
        if self.filters.package_placeholders && sides.iter().flatten().all(Documents::is_kubernetes)
        {
            filtered = true;
            for pair in pairs(&mut sides) {
                let mut versions: Vec<&mut Object> = pair.into_iter().flatten().collect();
                normalize(&mut versions)?;
                versions.into_iter().for_each(Object::sort_keys);
            }
        }
        if secrets {
            let before = sides.clone();
            for [old, new] in pairs(&mut sides) {
                redact::mask_withheld(old, new, self.withheld);
            }
            masked = sides != before;
        }
        if !(filtered || masked) {
            return Ok(text_patch(paths, texts));
        }
        let as_stream = sides.iter().flatten().any(|side| side.len() > 1);
        let [old, new] = sides.map(|side| side.map(|side| side.to_yaml(as_stream)));
        if old == new && !filtered {
            return unshown("Not shown: only the way that a Secret is written differs");
        }
        Ok(text_patch(paths, [old.as_deref(), new.as_deref()]))
    }

    /// Says whether it changed either side.
    fn strip_crds(&mut self, path: &str, sides: &mut Sides<Documents>) -> bool {
        let mut changed = false;
        for side in sides {
            let Some(documents) = side else { continue };
            let count = documents.len();
            documents.objects.retain_mut(|object| {
                if object.kind() == "Kustomization" && file_name(path) == KUSTOMIZATION {
                    changed = true;
                    return crds::clean_kustomization(path, object, &self.emptied);
                }
                !object.is_crd()
            });
            if documents.len() < count {
                changed = true;
                if documents.len() == 0 {
                    self.emptied.insert(path.to_owned());
                    *side = None;
                }
            }
        }
        changed
    }
}

/// Converts each side that is there, or gives up.
fn on_both<T, U>(sides: Sides<T>, convert: impl Fn(T) -> Option<U>) -> Option<Sides<U>> {
    let [old, new] = sides.map(|side| side.map_or(Some(None), |value| convert(value).map(Some)));
    Some([old?, new?])
}

/// The two versions of each object.
fn pairs(sides: &mut Sides<Documents>) -> Vec<Sides<&mut Object>> {
    let [old, new] = sides
        .each_mut()
        .map(|side| side.iter_mut().flat_map(|side| &mut side.objects));
    let mut places = HashMap::new();
    let mut pairs = Vec::new();
    for object in old {
        places.entry(object.identity()).or_insert(pairs.len());
        pairs.push([Some(object), None]);
    }
    for object in new {
        match places.remove(&object.identity()) {
            Some(place) => pairs[place][1] = Some(object),
            None => pairs.push([None, Some(object)]),
        }
    }
    pairs
}

/// Saves parsing most files. A backslash could spell any of these.
fn may_hold_secret(text: &str) -> bool {
    ["Secret", "secret-fields", "last-applied", "\\"]
        .iter()
        .any(|sign| text.contains(sign))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn is_tofu(path: &str) -> bool {
    matches!(file_name(path), "config.tf.json" | "providers.json")
}

fn text_patch(paths: [&str; 2], texts: Sides<&str>) -> Option<Diff> {
    let [old, new] = texts.map(Option::unwrap_or_default);
    let present = texts.map(|text| text.is_some());
    (texts[0] != texts[1]).then(|| patch(paths, present, |a, b| unified_diff(a, b, old, new)))
}

/// Puts git's heading on a `body`, which is given the names of both sides.
fn patch([from, to]: [&str; 2], present: [bool; 2], body: impl Fn(&str, &str) -> String) -> Diff {
    let quote = |side: &str, path: &str| quote_path(format!("{side}{path}").as_bytes());
    let (a, b) = (quote("a/", from), quote("b/", to));
    let rename = format!(
        "rename from {}\nrename to {}\n",
        quote("", from),
        quote("", to)
    );
    let (change, mode, body) = match present {
        [false, _] => (
            Change::Added,
            "new file mode 100644\n",
            body("/dev/null", &b),
        ),
        [_, false] => (
            Change::Removed,
            "deleted file mode 100644\n",
            body(&a, "/dev/null"),
        ),
        _ if from != to => (Change::Changed, rename.as_str(), body(&a, &b)),
        _ => (Change::Changed, "", body(&a, &b)),
    };
    let patch = format!("diff --git {a} {b}\n{mode}{body}");
    Diff {
        path: to.to_owned(),
        renamed_from: (from != to).then(|| from.to_owned()),
        change,
        patch,
    }
}

/// A path as git reads it in patches and streams: in C's quotes, unless it is plain.
pub(crate) fn quote_path(path: &[u8]) -> String {
    let plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    if path.iter().all(plain) {
        return String::from_utf8_lossy(path).into_owned();
    }
    let spell = |byte: &u8| match byte {
        _ if plain(byte) || *byte == b' ' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.iter().map(spell).collect::<String>())
}
