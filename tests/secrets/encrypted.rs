//! SOPS objects on their way to a cluster.

use serde_json::{Value, json};

use crate::site::{Key, Site, base64, entries, site};
use crate::trail::Shims;

fn parsed(yaml: &str) -> Value {
    serde_yaml::from_str(yaml).unwrap()
}

fn secret(site: &Site, name: &str) -> String {
    site.yaml("Secret", name, "stringData:\n  user: zoe\n  password: p4ss")
}

#[test]
fn awkward_values_arrive_byte_for_byte_from_every_form_of_file() {
    let site = site!("bytes");
    let values = json!({
        "bool": "yes", "on": "on", "octal": "0644", "float": "1.10", "date": "2001-12-14",
        "time": "12:30:45", "null": "~", "empty": "", "dollars": "a$$b${c}", "quotes": "\"'\\",
        "pem": "-----BEGIN X-----\nAAAA\n-----END X-----\n", "spaces": "  a \n\n b  ",
        "newline-first": "\n\ta\n", "crlf": "a\r\nb\r\n", "unicode": "é😀\u{85}\u{2028} x",
        "underscore": "1_000", "exponent": "1e3", "merge": "<<", "tab-first": "\ta\nb",
        "separator": "a\u{2028} b\n",
    });
    let binary = [0, 255, 128, 10];
    let body = format!(
        "stringData: {values}\ndata: {{ binary: {} }}",
        base64(binary)
    );
    let body = body.replace('\u{85}', "\\N").replace('\u{2028}', "\\L");
    let yaml = |name| site.yaml("Secret", name, &body);
    let as_json = json!({ "stringData": values, "data": { "binary": base64(binary) } });
    let crlf = site.key.encrypt(&yaml("crlf")).replace('\n', "\r\n");
    site.declare(json!({
        "rawFiles": [
            site.encrypted("one.yaml", &yaml("single")),
            site.encrypted("two.yaml", &format!("{}---\n{}", yaml("first"), yaml("second"))),
            site.encrypted("one.json", &site.object("Secret", "json", as_json).to_string()),
            { "name": "windows.yaml", "text": format!("\u{feff}{crlf}") },
        ],
        "objects": entries(&[parsed(&site.key.encrypt(&yaml("patched")))]),
    }));
    site.ekn("kubeapply").ok();

    for name in ["single", "first", "second", "json", "crlf", "patched"] {
        let mut live = site.bytes(name);
        assert_eq!(live.remove("binary").unwrap(), binary, "{name}");
        let text = live
            .into_iter()
            .map(|(k, v)| (k, String::from_utf8(v).unwrap()));
        assert_eq!(text.collect::<Value>(), values, "{name}");
    }
}

#[test]
fn a_key_removed_from_the_file_is_removed_from_the_cluster() {
    let site = site!("removal");
    site.declare(json!({ "rawFiles": [site.encrypted("db.yaml", &secret(&site, "db"))] }));
    site.ekn("kubeapply").ok().never_says("MAC");
    assert_eq!(
        site.text("db"),
        json!({ "user": "zoe", "password": "p4ss" })
    );

    let smaller = site.yaml("Secret", "db", "stringData:\n  user: zoe");
    site.declare(json!({ "rawFiles": [site.encrypted("db.yaml", &smaller)] }));
    site.ekn("kubeapply").ok();
    assert_eq!(site.text("db"), json!({ "user": "zoe" }));
}

#[test]
fn a_target_takes_its_own_document_of_a_file_and_stamps_it_after_decrypting() {
    let site = site!("target");
    needs!("lib");
    let both = format!("{}---\n{}", secret(&site, "web"), secret(&site, "db"));
    site.project.write("both.yaml", site.key.encrypt(&both));
    site.configure(
        r#"deployment.units.data.path = "data";
           importyaml.both.src = ./both.yaml;
           kubernetes.objects.target.Secret.db.ekn.deploymentUnit = "data";"#,
    );
    site.ekn_on_modules("kubeapply --target data")
        .ok()
        .never_says("MAC");
    assert_eq!(site.text("db")["password"], "p4ss");
    let labels = &site.live("secrets/db").unwrap()["metadata"]["labels"];
    assert_eq!(labels["ekn.dev/deployment-unit"], "data");
    assert_eq!(site.live("secrets/web"), None);

    let tampered = site
        .project
        .read("both.yaml")
        .replace("name: web", "name: www");
    site.project.write("both.yaml", tampered);
    let run = site.ekn_on_modules("kubeapply --target data").fails();
    run.says("both.yaml was changed after it was encrypted");
}

#[test]
fn objects_patched_in_nix_are_decrypted_without_the_mac_which_is_said_once() {
    let site = site!("patched");
    needs!("lib");
    for name in ["web", "db"] {
        (site.project).write(
            format!("{name}.yaml"),
            site.key.encrypt(&secret(&site, name)),
        );
    }
    site.configure(
        r#"importyaml.web.src = ./web.yaml;
           importyaml.db.src = ./db.yaml;
           kubernetes.objects.patched.Secret.web.metadata.labels.tier = "front";
           kubernetes.objects.patched.Secret.db.stringData.host = "db.example.org";"#,
    );
    let run = site.ekn_on_modules("kubeapply").ok();
    assert_eq!(run.stderr.matches("MAC").count(), 1, "{run}");
    run.says("patched in Nix: Secret patched/db, Secret patched/web");
    assert_eq!(
        site.live("secrets/web").unwrap()["metadata"]["labels"]["tier"],
        "front"
    );
    let expected = json!({ "user": "zoe", "password": "p4ss", "host": "db.example.org" });
    assert_eq!(site.text("db"), expected);
}

#[test]
fn sops_runs_once_for_each_file_and_sees_no_seed_variable() {
    let site = site!("once");
    let pair = |a, b| format!("{}---\n{}", secret(&site, a), secret(&site, b));
    let patched = site.key.encrypt(&pair("c", "d"));
    let mut objects: Vec<_> = patched.split("\n---\n").map(parsed).collect();
    let body =
        json!({ "stringData": { "token": "$ekn:env:TOKEN", "key": "$ekn:env:SOPS_AGE_KEY" } });
    let variables = ["TOKEN", "SOPS_AGE_KEY"];
    objects.push(crate::site::seeded(
        site.object("Secret", "seeded", body),
        &variables,
    ));
    let raw = site.encrypted("ab.yaml", &pair("a", "b"));
    site.declare(json!({ "rawFiles": [raw], "objects": entries(&objects) }));

    let shims = Shims::new(&["sops"]);
    let ekn = shims.before(site.ekn("kubeapply")).env("TOKEN", "t0ken");
    let key = std::fs::read_to_string(site.key.file()).unwrap();
    ekn.env_remove("SOPS_AGE_KEY_FILE")
        .env("SOPS_AGE_KEY", key)
        .ok();
    assert_eq!(shims.command_lines().lines().count(), 2);
    assert!(shims.environments("sops").contains("SOPS_AGE_KEY="));
    assert!(!shims.environments("sops").contains("t0ken"));
    for name in ["a", "b", "c", "d"] {
        assert_eq!(site.text(name)["password"], "p4ss");
    }
}

#[test]
fn numbers_and_lists_with_comments_come_back_in_any_kind() {
    let site = site!("typed");
    let spec = "spec:\n  # why\n  ports:\n    # the only one\n    - port: 5432\n      name: db\n  publishNotReadyAddresses: true";
    let yaml = |name| site.yaml("Service", name, spec);
    let patched = parsed(&site.key.encrypt(&yaml("patched")));
    let stream = format!("{}---\n{}", yaml("first"), yaml("second"));
    let files = [
        site.encrypted("a.yaml", &yaml("single")),
        site.encrypted("b.yaml", &stream),
    ];
    site.declare(json!({ "rawFiles": files, "objects": entries(&[patched]) }));
    site.ekn("kubeapply").ok();
    for name in ["single", "second", "patched"] {
        let spec = &site.live(&format!("services/{name}")).unwrap()["spec"];
        assert_eq!(spec["ports"].as_array().unwrap().len(), 1);
        assert_eq!(spec["ports"][0]["port"], 5432);
        assert_eq!(spec["publishNotReadyAddresses"], true);
    }
}

#[test]
fn every_failure_is_named_before_the_first_write() {
    let site = site!("failures");
    let pair = format!("{}---\n{}", secret(&site, "a"), secret(&site, "b"));
    let edited = |name, from, to| site.key.encrypt(&secret(&site, name)).replace(from, to);
    let body = json!({ "stringData": { "token": "$ekn:env:TOKEN" } });
    let early = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "early" } });
    let seeded = crate::site::seeded(site.object("Secret", "api", body), &["TOKEN"]);
    site.declare(json!({
        "objects": entries(&[early, seeded]),
        "rawFiles": [
            site.encrypted("good.yaml", &secret(&site, "good")),
            { "name": "theirs.yaml", "text": Key::new().encrypt(&pair) },
            { "name": "moved.yaml", "text": edited("c", "name: c", "name: moved") },
            { "name": "renamed.yaml", "text": edited("d", "password:", "pass:") },
        ],
    }));
    let run = site.ekn("kubeapply").fails().says("of 5 objects");
    run.says("Secret failures/a   (theirs.yaml)\n    no available key decrypts theirs.yaml")
        .says("Secret failures/b   (theirs.yaml)\n    no available key decrypts theirs.yaml")
        .says("Secret failures/moved   (moved.yaml)\n    moved.yaml was changed after")
        .says("Secret failures/d   (renamed.yaml)\n    renamed.yaml has a value that was altered")
        .says("Secret failures/api   (app.nix)\n    stringData.token: TOKEN is unset")
        .says("SOPS_AGE_KEY_FILE")
        .never_says("computed");
    assert_eq!(site.cluster.get("/api/v1/namespaces/early"), None);
    assert_eq!(site.live("secrets").unwrap()["items"], json!([]));
}

#[test]
fn ciphertext_that_lost_its_sops_block_is_never_applied() {
    let site = site!("bare");
    let mut object = parsed(&site.key.encrypt(&secret(&site, "db")));
    object.as_object_mut().unwrap().remove("sops");
    site.declare_objects(&[object]);
    let run = site.ekn("kubeapply").fails();
    run.says("stringData.password: is encrypted, but the object has no `sops` block");
    assert_eq!(site.live("secrets/db"), None);
}

#[test]
fn a_file_encrypted_whole_is_refused_with_the_right_command() {
    let site = site!("whole");
    let text = site.key.encrypt_with("", &secret(&site, "db"));
    site.declare(json!({ "rawFiles": [{ "name": "db.yaml", "text": text }] }));
    site.ekn("kubeapply")
        .fails()
        .says("db.yaml")
        .says("--encrypted-regex");
}

#[test]
fn a_missing_sops_is_named() {
    let site = site!("no-sops");
    site.declare(json!({ "rawFiles": [site.encrypted("db.yaml", &secret(&site, "db"))] }));
    let run = site
        .ekn("kubeapply")
        .env("PATH", site.project.path())
        .fails();
    run.says("Secret no-sops/db").says("`sops` was not found");
}

#[test]
fn bytes_that_are_no_text_are_refused_and_not_mangled() {
    let site = site!("no-text");
    let yaml = site.yaml("Secret", "db", "stringData:\n  key: !!binary //79");
    site.declare(json!({ "rawFiles": [site.encrypted("db.yaml", &yaml)] }));
    site.ekn("kubeapply")
        .fails()
        .says("stringData.key: does not decrypt to text");
}

#[test]
fn folders_raw_files_and_nested_units_keep_their_mac_on_the_way_to_cluster_and_branch() {
    let site = site!("routes");
    needs!("lib", "git");
    let nameless = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: routes\n  labels: {}\n  creationTimestamp: null\nstringData:\n  z: p4ss\n  a: b";
    site.project
        .write("folder/a.yaml", site.key.encrypt(nameless));
    for name in ["raw", "nested"] {
        (site.project).write(
            format!("{name}.yaml"),
            site.key.encrypt(&secret(&site, name)),
        );
    }
    site.configure(
        r#"deployment.deployBranch = "deploy";
           ekn.manifestHash = true;
           importyaml.folder = { src = ./folder; deploymentUnit = "data"; };
           kubernetes.rawFiles = [ { path = ./raw.yaml; deploymentUnit = "data"; } ];
           deployment.units.data = { path = "data"; modules = [ { importyaml.n.src = ./nested.yaml; } ]; };"#,
    );
    site.ekn_on_modules("kubeapply --target data")
        .ok()
        .never_says("MAC");
    assert_eq!(site.text("raw"), site.text("nested"));
    let live = site
        .cluster
        .get("/api/v1/namespaces/default/secrets/routes")
        .unwrap();
    assert_eq!(live["data"]["z"], base64("p4ss"));
    assert!(!live.to_string().contains("manifest-hash"));

    site.project.commit_all();
    site.ekn_on_modules("commit").ok().never_says("MAC");
    site.project.git().words("checkout --quiet deploy").ok();
    for name in ["a", "raw", "nested"] {
        let sops = site
            .project
            .program("sops")
            .env("SOPS_AGE_KEY_FILE", site.key.file());
        sops.arg("--decrypt")
            .arg(format!("data/secrets/{name}.yaml"))
            .ok()
            .says("p4ss");
    }
}

#[test]
fn a_changed_file_is_refused_though_its_object_is_patched() {
    let site = site!("edited");
    needs!("lib");
    let encrypted = site.key.encrypt(&secret(&site, "db"));
    let patch = r#"kubernetes.objects.edited.Secret.other.type = "Opaque";"#;
    // The modules make a string of the label, which is a patch too.
    for (edit, module) in [
        ("name: other\n    labels: {v: 1}", ""),
        ("name: other", patch),
    ] {
        (site.project).write("db.yaml", encrypted.replace("name: db", edit));
        site.configure(&format!("importyaml.db.src = ./db.yaml; {module}"));
        for command in ["kubeapply", "validate"] {
            let refused = site.ekn_on_modules(command).fails();
            refused.says("db.yaml was changed after it was encrypted");
        }
        assert_eq!(site.live("secrets/other"), None);
    }
}
