//! Turns an error of Nix into a short message with the fix.

use super::masking::{Author, has_colour, is_type_error, mask, without_colour};
use super::store::name_of;
use crate::bundle::short_paths;

/// How much of a failed build's log is shown.
const LOG_LINES: usize = 20;

/// What to add to an error whose innermost message has all of `message`, and whose trace has `trace`.
struct Advice {
    message: &'static [&'static str],
    trace: &'static str,
    text: &'static str,
}

/// Files of nixpkgs and of ekn, whose lines tell a user nothing.
const NOT_THE_USERS: &[&str] = &[
    "/lib/attrsets.nix",
    "/lib/lists.nix",
    "/lib/modules.nix",
    "/lib/trivial.nix",
    "/lib/types.nix",
    "/nix/helm/renderChart.nix",
    "/nix/import/",
    "/nix/merge/",
    "/nix/objects/",
];

const RECURSION: &[&str] = &["infinite recursion"];
const UNTRACKED: &str =
    "A flake sees only the files that git tracks. If the file is there, `git add` it.";

/// The first that applies is given.
const ADVICE: &[Advice] = &[
    Advice {
        message: RECURSION,
        trace: "while reading the options of an import",
        text: "The options of a Helm release or an import cannot read `kubernetes.objects` or anything \
               rendered, since they help to make those. Share the value through a `let` or an option of your own.",
    },
    Advice {
        message: RECURSION,
        trace: "while checking assertions and warnings",
        text: "An assertion or a warning cannot read `kubernetes.generated` or anything made from it. \
               Read `kubernetes.objects`, or use `kubernetes.objectChecks`.",
    },
    Advice {
        message: RECURSION,
        trace: "generatedByPath",
        text: "`kubernetes.generatedByPath` is made from every object's name and annotations, so it can be read \
               only deep in an object, as in a pod template. Elsewhere read `kubernetes.objects`.",
    },
    Advice {
        message: RECURSION,
        trace: "while rendering a unit's own modules",
        text: "A unit's modules may read the inputs of `parent`, but not what it renders.",
    },
    Advice {
        message: RECURSION,
        trace: "",
        text: "A value depends on itself. It may read a field in another map, but not through the map \
               that holds it; share the value through a `let`. --show-trace shows the way there.",
    },
    Advice {
        message: &["but found a list"],
        trace: "while running a transformer of an import",
        text: "An import's `transformers` get the whole list. A function of one object belongs in `overrides`.",
    },
    Advice {
        message: &["expected a set but found a list"],
        trace: "",
        text: "If this reads an object's list by name, as in `containers.web`, read it from \
               `lib.kubeListsToAttrs object`.",
    },
    Advice {
        message: &["undefined variable 'mk"],
        trace: "",
        text: "Write `lib.` before it, and take `lib` in the module's arguments: `{ lib, ... }:`.",
    },
    Advice {
        message: &["cannot coerce an integer to a string"],
        trace: "",
        text: "Write `toString` before the number.",
    },
    Advice {
        message: &["attribute '", "' missing"],
        trace: "is not externally provided",
        text: "A module takes an argument of that name, which nothing gives it. Correct the name, or pass it in `specialArgs`.",
    },
    Advice {
        message: &["invalid UTF-8 byte"],
        trace: "",
        text: "A string holds bytes that are not text, most likely from `builtins.readFile`. Save that file in base64, for `binaryData`.",
    },
    Advice {
        message: &["allow-import-from-derivation"],
        trace: "",
        text: "Helm releases, `importyaml` and `postBuild` are built during evaluation. Allow it with \
               `NIX_CONFIG='allow-import-from-derivation = true'`.",
    },
    Advice {
        message: &["path '", "-source/", "' does not exist"],
        trace: "",
        text: UNTRACKED,
    },
    Advice {
        message: &["-source/", "No such file"],
        trace: "",
        text: UNTRACKED,
    },
    Advice {
        message: &["does not provide attribute", "eknConfig"],
        trace: "",
        text: "Give the flake an output `eknConfig.<system>.default = ekn.lib.easykubenix { … };`.",
    },
    Advice {
        message: &["cannot be represented as a Nix string"],
        trace: "",
        text: "Save the file as UTF-8.",
    },
    Advice {
        message: &["attribute '", "' missing"],
        trace: "tofuRegistry",
        text: "`sources.opentofu-registry` has no such provider or version. Run `ekn pin provider OWNER/NAME`; \
               in a flake, `git add` what it writes.",
    },
];

/// A derivation that was started.
#[derive(Clone)]
pub(super) struct Build {
    pub(super) derivation: String,
    pub(super) log: Vec<String>,
}

pub(super) struct NixError {
    /// The error as Nix prints it, with its trace.
    text: String,
    /// The innermost message alone.
    message: String,
    /// The same with its colours, which tell its words from its values.
    coloured: String,
    author: Author,
    pub(super) position: Option<(String, u64)>,
    /// The build whose failure this is.
    pub(super) build: Option<Build>,
}

impl NixError {
    /// Takes both texts with their colours.
    pub(super) fn new(
        text: &str,
        message: Option<String>,
        position: Option<(String, u64)>,
    ) -> Self {
        let is_structured = message.is_some();
        let coloured = message.unwrap_or_else(|| after_last_heading(text).to_owned());
        let author = if !has_colour(text) {
            Author::Unknown
        } else if is_structured && position.is_none() && !has_colour(&coloured) {
            Author::Throw
        } else {
            Author::Nix
        };
        Self {
            text: without_colour(text),
            message: without_colour(&coloured).trim().to_owned(),
            coloured,
            author,
            position,
            build: None,
        }
    }

    pub(super) fn is_about(&self, build: &Build) -> bool {
        self.report_on(build).is_some()
    }

    /// What follows the derivation's path in a heading. Other lines may name other derivations.
    fn report_on(&self, build: &Build) -> Option<&str> {
        let (before, after) = self.text.split_once(&build.derivation)?;
        let line = before.lines().last()?.trim_start();
        line.starts_with("error:").then_some(after)
    }

    pub(super) fn is_about_a_derivation(&self) -> bool {
        self.text.contains(".drv")
    }

    pub(super) fn whole(&self) -> String {
        let log = self
            .build
            .as_ref()
            .filter(|_| !self.text.contains(" log lines:"));
        strip_heading(&self.text).to_owned() + &log.map(Build::last_lines).unwrap_or_default()
    }

    pub(super) fn briefly(&self) -> String {
        if let Some(failure) = self.failed_builder() {
            return failure;
        }
        let message = &self.message;
        let suggestion = self.text.lines().last().map(str::trim);
        let suggestion =
            suggestion.filter(|line| line.starts_with("Did you mean") && !message.contains(line));
        let place = self.place().map(|place| format!("at {place}"));
        let masked = mask(&self.coloured, self.author);
        let hidden = (masked.is_partial)
            .then_some("Values are hidden, as they may be secret. --show-trace shows them.");
        let mut brief = masked.text;
        for line in [place.as_deref(), suggestion, self.advice(message), hidden]
            .into_iter()
            .flatten()
        {
            brief.extend(["\n  ", line]);
        }
        short_paths(&brief)
    }

    /// Whether this is a type error whose place only the whole trace has.
    pub(super) fn needs_its_trace(&self) -> bool {
        self.position.is_none() && is_type_error(&self.message)
    }

    /// The file and line of the trace's last `at FILE:LINE:COLUMN:`.
    pub(super) fn innermost_frame(&self) -> Option<(String, u64)> {
        self.text.lines().rev().find_map(|line| {
            let place = line.trim().strip_prefix("at ")?.strip_suffix(':')?;
            let (file, line) = place.rsplit_once(':')?.0.rsplit_once(':')?;
            Some((file.to_owned(), line.parse().ok()?))
        })
    }

    /// A builder's failure, in the same words for every Nix: only some quote its log.
    fn failed_builder(&self) -> Option<String> {
        let build = self.build.as_ref()?;
        let (_, ending) = self.report_on(build)?.split_once(" failed ")?;
        let ending = ending.lines().next()?.trim_end_matches(['.', ';']);
        // `ekn-build` words its own errors, and they are shown whole.
        let is_ours = ending == "with exit code 1"
            && (build.log.first()).is_some_and(|line| line.starts_with("error: "));
        Some(match is_ours {
            true => short_paths(strip_heading(&build.log.join("\n"))),
            false => {
                let name = name_of(&build.derivation);
                format!("the build of {name} failed {ending}{}", build.last_lines())
            }
        })
    }

    /// The position, where it says more than the message. That of a `throw` never does.
    fn place(&self) -> Option<String> {
        let (file, line) = self.position.as_ref()?;
        let file = file
            .split_once(&format!(":{line}:"))
            .map_or(file.as_str(), |(file, _)| file);
        if NOT_THE_USERS.iter().any(|part| file.contains(part)) {
            return None;
        }
        // Newer Nix writes a flake's file as «URL»/FILE, and a text of its own as «NAME».
        let file = match file.strip_prefix('«') {
            Some(rest) => {
                rest.split_once("»/")
                    .filter(|(url, _)| url.contains(':'))?
                    .1
            }
            None => file,
        };
        Some(format!("{file}:{line}"))
    }

    fn advice(&self, message: &str) -> Option<&'static str> {
        // All that ekn itself gives to `nix eval --apply` is well formed.
        let is_applied =
            (self.position.as_ref()).is_some_and(|(file, _)| file.starts_with("«string»"));
        if is_applied
            && ["syntax error", "undefined variable"]
                .iter()
                .any(|s| message.starts_with(s))
        {
            return Some("This is in the Nix expression of an --arg. For a string, use --argstr.");
        }
        let applies = |advice: &&Advice| {
            advice.message.iter().all(|words| message.contains(words))
                && self.text.contains(advice.trace)
        };
        ADVICE.iter().find(applies).map(|advice| advice.text)
    }
}

impl Build {
    fn last_lines(&self) -> String {
        let last = &self.log[self.log.len().saturating_sub(LOG_LINES)..];
        let mut text: String = last.iter().map(|line| format!("\n  > {line}")).collect();
        if last.len() < self.log.len() {
            text += &format!("\n  For the whole log, run: nix log {}", self.derivation);
        }
        text
    }
}

/// The innermost message, without the trace's lines of source before it. A heading starts its
/// line, and is red if there are colours: any other `error:` may be part of a value.
fn after_last_heading(text: &str) -> &str {
    let colour = if has_colour(text) { "\x1b[31;1m" } else { "" };
    let mut starts = text.rmatch_indices('\n').map(|(at, _)| at + 1).chain([0]);
    let message = starts.find_map(|start| {
        let line = text[start..].split('\n').next()?;
        let (before, _) = line.split_once("error:")?;
        let is_heading = before.ends_with(colour) && without_colour(before).trim().is_empty();
        is_heading.then(|| &text[start + before.len() + "error:".len()..])
    });
    message.unwrap_or(text)
}

fn strip_heading(text: &str) -> &str {
    text.strip_prefix("error:").unwrap_or(text).trim_start()
}
