//! Plants a unique value by each route, runs every command, and looks for the values everywhere.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use memchr::memmem;
use serde_json::json;

use crate::site::{Key, Site, base64, site};
use crate::support::{Cmd, Project};
use crate::trail::{self, Shims};

const MODULE: &str = r#"
  imports = [ ./rejected.nix ];
  deployment.deployBranch = "deploy";
  deployment.sourceBranch = "source";
  deployment.units.infra = {
    class = "tf";
    path = "infra";
    modules = [ { tofu.output.name.value = "shop"; } ];
  };
  validation.debug = true;
  importyaml.db.src = ./db.yaml;
  importyaml.later.src = ./later.yaml;
  kubernetes.objects.none.Namespace.canary = { };
  kubernetes.objects.canary = {
    ConfigMap.patched.metadata.labels.tier = "front";
    Secret.api = ekn.envSeeded { stringData.token = ekn.envSeed "TOKEN"; };
    PodTemplate.web = ekn.envSeeded {
      template.spec.containers = [ {
        name = "web";
        image = "web:1";
        env = [ { name = "TOKEN"; value = ekn.envSeed "TOKEN"; } ];
      } ];
    };
  };
"#;

/// Each is refused with a message that quotes the value.
const REJECTED: &str = r#"{ ekn, lib, ... }: {
  ekn.resourcePriority = lib.mkForce { };
  importyaml.number.src = ./number.yaml;
  kubernetes.objects.canary.Secret.label = ekn.envSeeded {
    metadata.labels.owner = ekn.envSeed "BAD";
    stringData.token = ekn.envSeed "BAD";
  };
  kubernetes.objects.canary.ConfigMap = {
    upper-key.data."\${pin^^}!" = "a";
    short-key.data."\${pin:0:7}!" = "a";
  };
  kubernetes.objects.canary.PodTemplate.list-key = ekn.envSeeded {
    template.spec.containers = [ { name = ekn.envSeed "SHORT"; imag = "web:1"; } ];
  };
}"#;

/// Each has two definitions of a value, and is found by its command.
const CONFLICTS: [(&str, &str); 2] = [
    (
        "render",
        r#"helm.releases.db = { chart = ./.; values.auth.password = lib.mkMerge [ "ONE" "TWO" ]; };"#,
    ),
    (
        "tofu plan --target infra",
        r#"deployment.units.infra.modules = map (token: { tofu.provider.cloud = { inherit token; }; }) [ "ONE" "TWO" ];"#,
    ),
];

const DELIVERING: [&str; 17] = [
    "render",
    "eval -A config.kubernetes.generated",
    "explain canary/Secret/db",
    "explain canary/Secret/api",
    "secrets",
    "secrets --output json",
    "diff",
    "deploy",
    "rollback",
    "clusterdiff",
    "kubeapply --dry-run",
    "kubeapply --output json",
    "status",
    "status --output json",
    "history",
    "history --output json",
    "reclaim --field-manager-from kubectl",
];

/// The planted values. They are made anew for each run, so no source file holds them.
struct Canaries(Vec<String>);

impl Canaries {
    fn plant(&mut self, value: String) -> String {
        self.0.push(value.clone());
        value
    }

    fn text(&mut self) -> String {
        self.plant(Key::new().recipient[4..28].to_owned())
    }

    /// The first that is in `bytes`, plain or anywhere inside base64.
    fn find(&self, bytes: &[u8]) -> Option<&String> {
        // etcd pads its log to 64 MB with zeros.
        const PADDING: [u8; 4096] = [0; 4096];
        let mut bytes = bytes;
        while let Some(rest) = bytes.strip_suffix(&PADDING) {
            bytes = rest;
        }
        self.0.iter().find(|value| {
            let encoded = value.as_bytes().windows(15).take(3).map(base64);
            let mut forms = encoded.chain([value.to_string()]);
            forms.any(|form| memmem::find(bytes, form.as_bytes()).is_some())
        })
    }

    #[track_caller]
    fn are_not_in(&self, place: &str, bytes: &[u8]) {
        if let Some(value) = self.find(bytes) {
            panic!(
                "{value} is in {place}:\n{:.6000}",
                String::from_utf8_lossy(bytes)
            );
        }
    }
}

struct Watched<'a> {
    site: &'a Site,
    canaries: &'a Canaries,
    shims: Shims,
    /// TMPDIR and HOME.
    scratch: Project,
    seeds: Vec<(&'static str, String)>,
    commands: BTreeSet<String>,
    /// The contents of the scratch files that have been searched.
    searched: BTreeSet<Vec<u8>>,
}

impl Watched<'_> {
    /// Runs a command, and searches what it prints and the files that it has while it runs.
    #[track_caller]
    fn run(&mut self, words: &str, code: i32, adjust: impl FnOnce(Cmd) -> Cmd) -> String {
        self.commands
            .extend(words.split(' ').next().map(str::to_owned));
        let scratch = self.scratch.path();
        let mut ekn = self.shims.before(self.site.ekn_on_modules(words));
        ekn = ekn.env("TMPDIR", scratch).env("HOME", scratch);
        for (name, value) in &self.seeds {
            ekn = ekn.env(name, value);
        }
        let (ekn, ended) = (adjust(ekn), AtomicBool::new(false));
        let output = thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                while !ended.load(Ordering::Relaxed) {
                    for (path, bytes) in trail::files(scratch, 1 << 16) {
                        if !self.searched.contains(&bytes) {
                            self.canaries.are_not_in(&path.to_string_lossy(), &bytes);
                            self.searched.insert(bytes);
                        }
                    }
                    thread::park_timeout(Duration::from_millis(50));
                }
            });
            let output = ekn.run();
            ended.store(true, Ordering::Relaxed);
            watcher.thread().unpark();
            output
        });
        assert_eq!(output.code, Some(code), "{output}");
        let printed = output.stdout + &output.stderr;
        self.canaries
            .are_not_in(&format!("the output of `{words}`"), printed.as_bytes());
        printed
    }
}

#[test]
fn no_command_leaves_a_secret_value_anywhere_but_on_the_cluster() {
    let site = site!("canary");
    needs!("lib", "git", "tofu");
    let store_before = trail::store_paths();
    let mut canaries = Canaries(Vec::new());
    let [password, setting, old, token, new_token, bad, variable] =
        [(); 7].map(|()| canaries.text());
    let digits = bad.bytes().map(|byte| char::from(b'1' + byte % 9));
    let number = canaries.plant(digits.take(18).collect());
    canaries.plant(variable.to_uppercase());
    canaries.plant(variable[..7].to_owned());
    let short = canaries.plant(bad[17..].to_owned());
    // These are written in clear, so they are in files. They must only not be printed.
    let mut written = Canaries(Vec::new());
    let [before_encrypting, one, two] = [(); 3].map(|()| written.text());

    let documents = [
        site.yaml(
            "Secret",
            "db",
            &format!("stringData:\n  password: {password}"),
        ),
        site.yaml(
            "ConfigMap",
            "patched",
            &format!("data:\n  file: |\n    a: 1\n    {setting}"),
        ),
    ];
    let rejected = site.yaml("Secret", "number", &format!("stringData:\n  pin: {number}"));
    let project = &site.project;
    project.write("db.yaml", site.key.encrypt(&documents.join("---\n")));
    project.write("number.yaml", site.key.encrypt(&rejected));
    project.write("rejected.nix", "{ }");
    let later = format!("data:\n  password: {before_encrypting}");
    let later = site.yaml("ConfigMap", "later", &later);
    project.write("later.yaml", &later);
    site.configure(MODULE);
    project.commit_all();
    let mut former = site.object("Secret", "db", json!({ "stringData": { "password": old } }));
    let copy = former.to_string();
    former["metadata"]["annotations"] =
        json!({ "kubectl.kubernetes.io/last-applied-configuration": copy });
    site.cluster.apply("kubectl", &former);
    let vars = site.object(
        "Secret",
        "vars",
        json!({ "stringData": { "pin": variable } }),
    );
    site.cluster.apply("kubectl", &vars);

    let mut watched = Watched {
        site: &site,
        canaries: &canaries,
        shims: Shims::new(&["git", "nix", "sops"]),
        scratch: Project::new(),
        seeds: vec![("TOKEN", token)],
        commands: BTreeSet::new(),
        searched: BTreeSet::new(),
    };
    watched.run("commit", 0, |ekn| ekn);
    project.write("db.yaml", site.key.encrypt(&documents.join("---\n")));
    project.write("later.yaml", site.key.encrypt(&later));
    for words in DELIVERING {
        let printed = watched.run(words, 0, |ekn| ekn);
        assert!(words != "diff" || printed.contains("-  password: \"<hidden>\""));
        written.are_not_in(words, printed.as_bytes());
    }
    watched.run("tofu apply --target infra --auto-approve", 0, |ekn| ekn);
    assert_eq!(site.text("db")["password"], password);

    // A new seed, whose old value is known only to the cluster, and a variable from a Secret.
    watched.seeds[0].1 = new_token;
    let substituted = r#"postBuild.substituteFrom = [ { kind = "Secret"; name = "vars"; namespace = "canary"; } ];
        kubernetes.objects.canary.ConfigMap.url.data.url = "db://\${pin}@host";"#;
    site.configure(&format!("{MODULE}{substituted}"));
    for words in [
        "clusterdiff --prune",
        "clusterdiff --output json",
        "kubeapply --prune",
    ] {
        assert!(watched.run(words, 0, |ekn| ekn).contains("url"));
    }

    project.write("rejected.nix", REJECTED);
    watched.seeds.push(("BAD", format!("{bad}!")));
    watched.seeds.push(("SHORT", short));
    for words in ["kubeapply", "kubeapply --output json", "clusterdiff"] {
        let printed = watched.run(words, 1, |ekn| ekn);
        let objects = ["label", "number", "upper-key", "short-key", "list-key"];
        assert!(
            printed.contains("<hidden>") && objects.iter().all(|name| printed.contains(name)),
            "{printed}"
        );
    }
    watched.run("status", 0, |ekn| ekn);
    watched.run("validate --all --output json", 1, |ekn| ekn);
    watched.run("kubeapply", 1, |ekn| ekn.env_remove("SOPS_AGE_KEY_FILE"));
    project.write(
        "db.yaml",
        project.read("db.yaml").replace("name: db", "name: moved"),
    );
    assert!(
        watched
            .run("kubeapply", 1, |ekn| ekn)
            .contains("MAC does not match")
    );

    for (words, conflict) in CONFLICTS {
        let conflict = conflict.replace("ONE", &one).replace("TWO", &two);
        project.write("rejected.nix", format!("{{ lib, ... }}: {{ {conflict} }}"));
        let printed = watched.run(words, 1, |ekn| ekn);
        assert!(printed.contains("has conflicting values"), "{printed}");
        written.are_not_in(words, printed.as_bytes());
    }

    let live = site.live("secrets/api").unwrap().to_string();
    assert!(
        canaries.find(live.as_bytes()).is_some(),
        "the search finds what is there"
    );
    project.write("rejected.nix", "{ }");
    watched.run("delete --all --dry-run --output json", 0, |ekn| ekn);
    watched.run("delete --all --yes", 0, |ekn| ekn);
    assert_eq!(site.live("secrets/api"), None);

    // `pin` reads no configuration.
    let help = project.ekn().arg("--help").ok().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed
        .take_while(|line| !line.is_empty())
        .filter(|l| !l.starts_with("   "));
    let mut commands: BTreeSet<_> = listed
        .filter_map(|l| Some(l.split_whitespace().next()?.to_owned()))
        .collect();
    commands.retain(|command| command != "help" && command != "pin");
    assert_eq!(watched.commands, commands);

    canaries.are_not_in("a command line", watched.shims.command_lines().as_bytes());
    canaries.are_not_in(
        "sops' environment",
        watched.shims.environments("sops").as_bytes(),
    );
    let objects = project
        .git()
        .words("cat-file --batch-all-objects --batch")
        .ok();
    assert!(objects.stdout.contains("ENC[AES256_GCM"));
    canaries.are_not_in("git", &objects.bytes);

    // `validation.debug` kept etcd's files. The store's large files are other tests' programs.
    let kept: Vec<_> = trail::files(watched.scratch.path(), u64::MAX).collect();
    assert!(
        kept.iter()
            .any(|(_, bytes)| memmem::find(bytes, b"ekn-stand-in").is_some())
    );
    let added = &trail::store_paths() - &store_before;
    let stored = added.iter().flat_map(|path| trail::files(path, 1 << 24));
    for (path, bytes) in stored
        .chain(kept)
        .chain(trail::files(project.path(), u64::MAX))
    {
        canaries.are_not_in(&path.to_string_lossy(), &bytes);
    }
}
