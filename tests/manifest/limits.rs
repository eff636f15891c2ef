//! Input that is too large, too deep or that expands too far is refused in little memory.

use ekn::manifest::{self, MAX_BYTES, MAX_DEPTH};
use serde_json::Value;

use crate::support::{Cmd, Project, ekn_build, program};
use crate::{config_map, value};

/// `ekn-build import` in 200 MB, where the system can enforce that.
fn import_in_little_memory() -> Cmd {
    program("sh")
        .arg("-c")
        .arg("ulimit -d 200000 2>/dev/null; exec ekn-build import \"$@\"")
        .arg("sh")
}

/// Each level holds the one before it ten times.
fn bomb(levels: usize) -> String {
    let level = |n| {
        format!(
            "l{n}: &l{n} [{}]\n",
            vec![format!("*l{}", n - 1); 10].join(",")
        )
    };
    config_map("bomb") + "l0: &l0 x\n" + &(1..=levels).map(level).collect::<String>()
}

#[test]
fn an_alias_bomb_is_refused_however_it_is_dressed() {
    let padded = bomb(30) + "padding: " + &"x".repeat(1 << 20);
    let many_small_ones = vec![bomb(5); 500].join("---\n");
    let merge = |n| {
        format!(
            "m{n}: &m{n} {{a: {{<<: *m{0}}}, b: {{<<: *m{0}}}}}\n",
            n - 1
        )
    };
    let merged = "m0: &m0 {a: b}\n".to_owned() + &(1..60).map(merge).collect::<String>();
    for yaml in [bomb(30), padded, many_small_ones, merged] {
        import_in_little_memory()
            .stdin(yaml)
            .fails()
            .says("aliases expand this input");
    }
}

#[test]
fn aliases_may_expand_a_small_document_up_to_a_mebibyte() {
    assert_eq!(value(&bomb(5))["l5"][9][9][9][9][9], "x");
}

#[test]
fn anchors_that_nothing_names_cost_nothing() {
    let opened: String = (0..250).map(|n| format!("&a{n} [")).collect();
    let yaml = format!(
        "{}a: {opened}{}{}",
        config_map("a"),
        "x".repeat(1 << 20),
        "]".repeat(250)
    );
    import_in_little_memory().stdin(yaml).ok();
}

#[test]
fn a_nest_100_000_deep_is_refused_in_every_notation() {
    for (start, level) in [
        ("a: ", "["),
        ("a: ", "{a: "),
        ("", "- "),
        ("", "["),
        ("", "{\"a\":"),
        ("&a ", "["),
    ] {
        let yaml = start.to_owned() + &level.repeat(100_000);
        import_in_little_memory()
            .stdin(yaml)
            .fails()
            .says("stdin:1:")
            .says("nested more than 256 deep");
    }
    let error = manifest::from_json::<Value>("[".repeat(100_000).as_bytes()).unwrap_err();
    assert!(error.to_string().contains("nested more than 256 deep"));
}

fn nest(depth: usize, inside: &str) -> String {
    format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn aliases_cannot_build_a_deeper_nest() {
    let yaml = format!("a: &a {}\nb: {}", nest(200, ""), nest(200, "*a"));
    assert!(crate::refusal(yaml).contains("nested more than 256 deep"));
}

#[test]
fn the_deepest_object_passes_through_every_step_and_one_level_more_does_not() {
    let object = |depth: usize| format!("{}a: {}", config_map("deep"), nest(depth - 1, "'\"[['"));
    let json = ekn_build()
        .arg("import")
        .stdin(object(MAX_DEPTH))
        .ok()
        .stdout;
    let yaml = ekn_build()
        .words("yaml --sort-keys")
        .stdin(&json)
        .ok()
        .stdout;
    let again = ekn_build().arg("import").stdin(yaml).ok().stdout;
    let parse = |json: &str| manifest::from_json::<Value>(json.as_bytes()).unwrap();
    assert_eq!(parse(&again), parse(&json));
    ekn_build()
        .arg("import")
        .stdin(object(MAX_DEPTH + 1))
        .fails()
        .says("nested more than 256 deep");
}

#[test]
fn a_file_over_the_size_limit_is_refused_unread() {
    let project = Project::new();
    let sparse = std::fs::File::create(project.join("huge.yaml")).unwrap();
    sparse.set_len(MAX_BYTES as u64 + 1).unwrap();
    import_in_little_memory()
        .arg(project.join("huge.yaml"))
        .fails()
        .says("huge.yaml is larger than 512 MiB");
}
