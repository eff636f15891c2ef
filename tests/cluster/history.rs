//! The record of runs, and a checkout that is behind it.

use serde_json::{Value, json};

use crate::site::{Site, assert_kept, named, text};
use crate::support::{Cmd, Project};

fn record(site: &Site) -> String {
    format!(
        "/api/v1/namespaces/default/configmaps/ekn-history-{}",
        site.name
    )
}

fn runs(site: &Site) -> Vec<Value> {
    let history = site.ekn("history -o json").ok().json();
    history["runs"].as_array().unwrap().clone()
}

#[test]
fn the_record_has_the_last_fifty_runs_that_changed_something_and_no_value() {
    let mut site = site!();
    site.ekn("history").ok().says("is empty");
    let secret = site.object(
        "v1 Secret",
        "db",
        json!({ "stringData": { "a": "hunter22" } }),
    );
    site.route("db", [&secret]).apply("--target db");
    site.apply("--prune");
    site.declare([&site.config_map("a")]).apply("--dry-run");
    let broken = site.object("v1 Service", "broken", json!({ "spec": {} }));
    site.declare([&site.config_map("a"), &broken])
        .ekn("kubeapply")
        .fails();

    let [failed, first] = runs(&site).try_into().unwrap();
    assert_eq!(
        (&first["targets"], &first["counts"]),
        (&json!(["db"]), &json!({ "created": 1 }))
    );
    assert_eq!(
        (&failed["outcome"], &failed["counts"]),
        (&json!("failed"), &json!({ "created": 1, "failed": 1 }))
    );
    let stored = site.cluster.get(&record(&site)).unwrap();
    assert!(stored["metadata"]["labels"].is_null() && stored["data"]["formatVersion"] == "1");
    assert!(!stored.to_string().contains("hunter22") && !stored.to_string().contains("broken"));

    let full = json!({ "data": { "runs": json!(vec![&first; 50]).to_string() } });
    site.cluster.patch("test", &record(&site), &full);
    site.declare([&site.config_map("b")]).apply("--prune");
    let runs = runs(&site);
    assert_eq!((runs.len(), &runs[0]["prune"]), (50, &json!(true)));
}

#[test]
fn a_damaged_record_starts_anew_and_a_newer_one_is_left_alone() {
    let mut site = site!();
    site.declare([&site.config_map("a")]).apply("");
    let spoil = |site: &Site, data| {
        site.cluster
            .patch("test", &record(site), &json!({ "data": data }))
    };
    spoil(&site, json!({ "runs": "[{" }));
    site.declare([&site.config_map("b")])
        .ekn("kubeapply")
        .ok()
        .says("is damaged");
    assert_eq!(runs(&site).len(), 1);

    let newer = spoil(&site, json!({ "formatVersion": "2" }));
    site.declare([&site.config_map("c")])
        .ekn("kubeapply")
        .ok()
        .says("has format 2");
    assert_eq!(site.cluster.get(&record(&site)), Some(newer));
    site.ekn("history").fails().says("Use a newer ekn");
}

/// A configuration in git, whose ConfigMaps are named in a file.
struct Checkout<'a> {
    site: &'a Site<'a>,
    project: Project,
}

impl Checkout<'_> {
    fn declare(&self, names: &str) -> &Self {
        self.project.write("names", names);
        self
    }

    /// With a commit time that many seconds from now.
    fn commit(&self, seconds: i64) -> &Self {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
        self.git("add --all").ok();
        let commit = self.git("commit --quiet --allow-empty -m Work");
        commit
            .env("GIT_COMMITTER_DATE", format!("{} +0000", now + seconds))
            .ok();
        self
    }

    fn git(&self, words: &str) -> Cmd {
        self.project.git().words(words)
    }

    fn ekn(&self, words: &str) -> Cmd {
        let ekn = self.site.cluster.ekn().dir(self.project.path());
        ekn.words(words).words("-o json")
    }

    fn clone(&self, flags: &str) -> Self {
        let project = Project::new();
        let url = format!("file://{}", self.project.path().display());
        project
            .git()
            .words("clone --quiet")
            .words(flags)
            .args([&url, "."])
            .ok();
        Self {
            site: self.site,
            project,
        }
    }
}

#[test]
fn a_stale_checkout_keeps_newer_work_and_any_other_prunes_as_ever() {
    needs!("lib");
    let site = site!();
    let (name, uid) = (&site.name, &site.cluster.uid);
    let project = Project::with_module(&format!(
        r#"{{ lib, ... }}: {{
          ekn = {{ environment = "{name}"; clusterUid = "{uid}"; }};
          kubernetes.objects.{name}.ConfigMap =
            lib.genAttrs (lib.splitString " " (builtins.readFile ./names)) (_: {{ data.a = "1"; }});
        }}"#
    ));
    let ann = Checkout {
        site: &site,
        project,
    };
    ann.git("init --quiet --initial-branch=main").ok();
    ann.declare("a").commit(-600);
    let bob = ann.clone("");
    ann.declare("a b c d").commit(-300);
    ann.ekn("kubeapply").env("GIT_AUTHOR_NAME", "Ann").ok();
    let revision = ann.git("rev-parse HEAD").ok().trimmed();

    let report = bob.ekn("kubeapply --prune").ok().json();
    assert_kept(&report, "b", "added by Ann");
    assert_kept(&report, "b", &revision[..7]);
    assert_eq!(report["summary"]["kept"], 3);
    let report = bob
        .declare("a b c")
        .ekn("kubeapply --prune --yes")
        .ok()
        .json();
    assert_eq!(named(&report, "pruned"), ["d"]);
    let history = bob.ekn("history").ok().json();
    assert_eq!(history["runs"][0]["dirty"], true);
    let again = format!("git switch --detach {revision} && ekn kubeapply");
    assert_eq!(text(&history["runs"][1]["again"]), again);

    let pruned =
        |checkout: &Checkout| named(&checkout.ekn("kubeapply --prune").ok().json(), "pruned");
    assert_eq!(pruned(ann.declare("a b")), ["c"], "uncommitted edits");
    // Its objects are younger than the commit that drops them, as after a slow pipeline.
    assert_eq!(
        pruned(&ann.declare("a").commit(-200).clone("--depth=1")),
        ["b"]
    );

    ann.git("switch --quiet --create topic").ok();
    ann.declare("a e").commit(-100).ekn("kubeapply").ok();
    ann.git("switch --quiet main").ok();
    assert_eq!(pruned(ann.declare("a").commit(5)), ["e"], "squashed");

    // These are older than the checkout, and became ours after it.
    let bob = ann.clone("");
    site.cluster.apply("someone", &site.config_map("adopted"));
    let shared = crate::objects::with(&site.config_map("reclaimed"), "/data/b", "1");
    site.cluster.apply("someone", &shared);
    ann.declare("a adopted reclaimed").commit(900);
    ann.ekn("kubeapply").ok();
    ann.ekn(&format!("reclaim --object ConfigMap/{name}/reclaimed"))
        .ok();
    let report = bob.commit(600).ekn("kubeapply --prune").ok().json();
    assert_eq!(named(&report, "kept"), ["adopted", "reclaimed"]);
}
