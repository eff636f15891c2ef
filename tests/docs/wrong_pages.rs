//! Shows that the runner notices each way in which a page can be wrong.

use libtest_mimic::Trial;

use crate::support::needs;
use crate::{runner, trial};

/// A name, a page with `'''` for its backticks, and the error to be found in it.
const PAGES: &[(&str, &str, &str)] = &[
    (
        "an_untested_fence",
        "\n'''nix\n{ }\n'''",
        "page:2: no test runs a `nix` example",
    ),
    ("an_open_fence", "'''text\n", "never ends"),
    (
        "a_stale_include",
        "'''nix include=flake.nix\n{ }\n'''",
        "differs from flake.nix",
    ),
    (
        "an_unknown_test",
        "'''sh tested-by=no_such_test\n'''",
        "no test is named",
    ),
    (
        "a_failing_command",
        "'''console\n$ false | cat\n'''",
        "`false | cat` failed",
    ),
    (
        "a_command_that_should_fail",
        "'''console fails\n$ true\n'''",
        "should fail",
    ),
    (
        "a_part_of_a_line",
        "'''console\n$ echo 30\n3\n'''",
        "the line `3`",
    ),
    (
        "lines_out_of_order",
        "'''console\n$ seq 10 12\n1…2\n11\n'''",
        "the line `11`",
    ),
    (
        "a_wrong_line_after_right_ones",
        "'''text file=a/b\nhi\n'''\n<!-- setup: cd a; x=b -->\n'''console\n$ cat $x\nhi\nho\n'''",
        "the line `ho`",
    ),
    (
        "a_broken_module",
        "'''nix module\n{ nonsense = 1; }\n'''",
        "failed",
    ),
];

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    PAGES.iter().map(|(name, page, fault)| {
        trial(format!("the_runner_refuses_{name}"), move || {
            if !needs::met(&["lib"]) {
                return Ok(());
            }
            match runner::run("page", &page.replace("'''", "```")) {
                Err(found) if found.contains(fault) => Ok(()),
                other => Err(format!("expected {fault:?}, got {other:?}")),
            }
        })
    })
}
