//! On a terminal, which util-linux's `script` supplies: the question before a prune, and the bar.
#![cfg(target_os = "linux")]

use crate::site::Site;
use crate::support::Output;

fn typing(site: &Site, flags: &str, keys: &str) -> Output {
    site.project.write("bundle.json", site.bundle.to_string());
    let command = format!("ekn kubeapply --bundle bundle.json {flags}");
    let script = site
        .project
        .program("script")
        .args(["-qec", &command, "/dev/null"]);
    let script = script
        .env("KUBECONFIG", &site.cluster.kubeconfig)
        .env("TERM", "xterm");
    script.stdin(keys).run()
}

#[test]
fn a_prune_lists_its_deletions_and_asks_unless_told_yes() {
    needs!("script");
    let mut site = site!();
    let maps = site.config_maps(3);
    site.declare(&maps).apply("");
    site.declare(&maps[1..]);
    for answer in ["n\n", "\n"] {
        let declined = typing(&site, "--prune", answer).says("/c0\r\nDelete 1 object? [y/N]");
        assert_eq!(declined.says("nothing was deleted").code, Some(1));
        assert!(site.has(&maps[0]));
    }
    typing(&site, "--prune", "y\n").says("1 pruned");
    typing(site.declare(&maps[2..]), "--prune --yes", "")
        .says("1 pruned")
        .never_says("[y/N]");
    assert!(!site.has(&maps[0]) && !site.has(&maps[1]));
}

#[test]
fn a_bar_shows_the_progress() {
    needs!("script");
    let mut site = site!();
    typing(site.declare(&site.config_maps(3)), "", "")
        .says("applying [")
        .says("/3");
}
