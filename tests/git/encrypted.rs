//! SOPS files on the branch, with the real sops and age. ksops itself is not run.

use serde_json::{Value, json};

use crate::repo::{Repo, add_unit, bundle};
use crate::support::Cmd;
use crate::support::objects;

/// Two documents, with a comment and with keys in an order that Nix would not keep.
const CLEAR: &str = "\
# The shop's credentials
kind: Secret
apiVersion: v1
metadata:
  name: db
  namespace: shop
  labels:
    team: shop
stringData:
  user: shop
  password: hunter2
---
apiVersion: v1
kind: Secret
metadata:
  name: mail
  namespace: shop
stringData:
  token: swordfish
";

struct Vault {
    repo: Repo,
    recipient: String,
}

impl Vault {
    fn new() -> Self {
        let repo = Repo::new();
        let recipient = repo.age_key(".git/age.key");
        Self { repo, recipient }
    }

    fn sops(&self, words: &str, input: &str) -> Cmd {
        let sops = self
            .repo
            .program("sops")
            .env("SOPS_AGE_KEY_FILE", self.repo.join(".git/age.key"));
        sops.words(words)
            .words("--input-type yaml --output-type yaml /dev/stdin")
            .stdin(input)
    }

    fn encrypt(&self, clear: &str) -> String {
        let words = format!(
            "encrypt --age {} --encrypted-regex ^stringData$",
            self.recipient
        );
        self.sops(&words, clear).ok().stdout
    }
}

/// A bundle with the unit `apps`, which holds the objects of each file as an import gives them.
fn imported(form: &str, files: &[(&str, &str)]) -> Value {
    let mut bundle = bundle([]);
    bundle["settings"]["deployment"]["sops"] = form.into();
    let mut all: Vec<Value> = files.iter().flat_map(|(_, text)| objects(text)).collect();
    all.iter_mut().for_each(Value::sort_all_objects);
    add_unit(&mut bundle, "apps", "apps", &all);
    let file = |(name, text): &(&str, &str)| json!({ "name": name, "text": text });
    bundle["encryptedFiles"] = files.iter().map(file).collect();
    bundle
}

#[test]
fn an_unpatched_file_is_committed_whole_and_sops_accepts_its_mac() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let (repo, encrypted) = (&vault.repo, vault.encrypt(CLEAR));
    for form in ["flux", "ksops"] {
        let mut raw = imported(form, &[]);
        raw["rawFiles"] = json!([{ "name": "shop/db.yaml", "text": encrypted, "unit": "apps" }]);
        for bundle in [raw, imported(form, &[("shop/db.yaml", &encrypted)])] {
            repo.set(&bundle)
                .command("commit")
                .ok()
                .never_says("warning");
            let committed = repo.show("deploy:apps/secrets/db.yaml");
            assert_eq!(committed, encrypted);
            vault
                .sops("decrypt", &committed)
                .ok()
                .says("hunter2")
                .says("swordfish");
        }
    }
}

#[test]
fn kustomize_puts_the_units_metadata_on_each_object_of_a_whole_file() {
    needs!("sops", "age-keygen", "kustomize");
    let vault = Vault::new();
    let encrypted = vault.encrypt(CLEAR);
    let mut bundle = imported("flux", &[("db.yaml", &encrypted)]);
    let mut wanted = objects(&encrypted);
    for (index, object) in wanted.iter_mut().enumerate() {
        let stamp =
            json!({ "labels": { "team": "true" }, "annotations": { "id": index.to_string() } });
        object["metadata"]["labels"] = json!({ "team": "true", "ekn.dev/deployment-unit": "apps" });
        object["metadata"]["annotations"] = stamp["annotations"].clone();
        bundle["objects"][index]["stamp"] = stamp;
    }
    vault.repo.deploy(&bundle);
    assert_eq!(
        vault.repo.files("deploy"),
        ["apps/kustomization.yaml", "apps/secrets/db.yaml"]
    );
    let built = vault
        .repo
        .export()
        .program("kustomize")
        .words("build apps")
        .ok()
        .stdout;
    assert_eq!(objects(&built), wanted);
    // Flux decrypts each object after the build, and checks no MAC.
    let first = built.split("\n---\n").next().unwrap();
    vault
        .sops("decrypt --ignore-mac", first)
        .ok()
        .says("hunter2");
}

#[test]
fn the_ksops_form_names_each_file_in_a_generator() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    vault
        .repo
        .deploy(&imported("ksops", &[("db.yaml", &vault.encrypt(CLEAR))]));
    insta::assert_snapshot!(vault.repo.show("deploy:apps/kustomization.yaml"), @r"
    apiVersion: kustomize.config.k8s.io/v1beta1
    kind: Kustomization
    generators:
    - secrets/db.ksops-generator.yaml
    patches:
    - patch: |
        apiVersion: v1
        kind: Secret
        metadata:
          name: db
          namespace: shop
          labels:
            ekn.dev/deployment-unit: apps
    - patch: |
        apiVersion: v1
        kind: Secret
        metadata:
          name: mail
          namespace: shop
          labels:
            ekn.dev/deployment-unit: apps
    ");
    insta::assert_snapshot!(vault.repo.show("deploy:apps/secrets/db.ksops-generator.yaml"), @r"
    apiVersion: viaduct.ai/v1
    kind: ksops
    metadata:
      name: shop-secret-db-ksops
      annotations:
        config.kubernetes.io/function: |
          exec:
            path: ksops
    files:
    - secrets/db.yaml
    ");
}

#[test]
fn a_file_that_is_patched_split_or_filtered_loses_its_mac_and_commit_says_so() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let whole = imported("ksops", &[("db.yaml", &vault.encrypt(CLEAR))]);
    let (mut patched, mut split, mut filtered) = (whole.clone(), whole.clone(), whole);
    patched["objects"][1]["object"]["type"] = "Opaque".into();
    add_unit(&mut split, "mail", "mail", &[]);
    split["objects"][1]["unit"] = "mail".into();
    filtered["objects"].as_array_mut().unwrap().pop();

    for bundle in [patched, split, filtered] {
        let output = vault.repo.set(&bundle).command("commit").ok();
        output
            .says("lost their SOPS MAC")
            .says("Secret shop/db")
            .never_says("in clear");
        let files = vault.repo.files("deploy");
        assert!(files.contains(&"apps/shop/Secret/db.ksops-generator.yaml".into()));
        assert!(!files.iter().any(|file| file.contains("secrets/")));
        let committed = vault.repo.show("deploy:apps/shop/Secret/db.yaml");
        assert!(
            committed.contains("ekn.dev/deployment-unit: apps") && !committed.contains("hunter2")
        );
        vault.sops("decrypt", &committed).exits(51);
        vault
            .sops("decrypt --ignore-mac", &committed)
            .ok()
            .says("hunter2");
    }
}

#[test]
fn a_clear_value_patched_into_the_encrypted_part_is_refused_since_sops_would_fail() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let mut bundle = imported("flux", &[("db.yaml", &vault.encrypt(CLEAR))]);
    let object = &mut bundle["objects"][0]["object"];
    object["stringData"]["host"] = "db.internal".into();
    vault
        .sops("decrypt --ignore-mac", &object.to_string())
        .exits(25);
    let output = vault.repo.set(&bundle).refuses("commit");
    output
        .says("Secret shop/db")
        .says("stringData.host: not encrypted")
        .never_says("db.internal");
}

#[test]
fn files_of_one_name_stay_apart_and_keep_their_names_when_they_change() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let (db, mail) = CLEAR.split_once("---\n").unwrap();
    let listing = |hash: &str| {
        let stored = format!("/nix/store/{}-secret.yaml", hash.repeat(32));
        let files = [
            (stored.as_str(), vault.encrypt(db)),
            ("mail/secret.yaml", vault.encrypt(mail)),
        ];
        vault.repo.deploy(&imported(
            "flux",
            &files.each_ref().map(|(name, text)| (*name, text.as_str())),
        ));
        vault.repo.files("deploy:apps/secrets")
    };
    let files = listing("0");
    assert!(
        files.len() == 2 && files.iter().all(|file| file.starts_with("secret~")),
        "{files:?}"
    );
    assert_eq!(listing("1"), files);
}

#[test]
fn a_patch_is_refused_exactly_when_sops_would_fail_however_the_file_chose_its_keys() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let clear = "{ apiVersion: a.b/v1, kind: Db, metadata: { name: db }, spec: { key: x }, open: { a: b } }";
    for selector in [
        "--encrypted-regex ^sp.c",
        "--encrypted-suffix pec",
        "--unencrypted-regex ^(apiVersion|kind|metadata|open)$",
    ] {
        let words = format!("encrypt --age {} {selector}", vault.recipient);
        let encrypted = vault.sops(&words, clear).ok().stdout;
        for (part, value, decrypts) in [
            ("spec", json!(3), false),
            ("spec", json!([true]), false),
            ("spec", json!(["", null]), true),
            ("open", json!(3), true),
        ] {
            let mut bundle = imported("flux", &[("db.yaml", &encrypted)]);
            let object = &mut bundle["objects"][0]["object"];
            object[part]["added"] = value;
            let sops = vault.sops("decrypt --ignore-mac", &object.to_string());
            assert_eq!(sops.run().code == Some(0), decrypts, "{selector} {part}");
            let diff = vault.repo.set(&bundle).command("diff");
            if decrypts {
                diff.ok();
            } else {
                diff.fails().says("spec.added").says("not encrypted");
            }
        }
    }
}

#[test]
fn the_units_label_is_refused_too_where_sops_would_take_it_for_ciphertext() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let open = "^(apiVersion|kind|name|namespace|team)$";
    let words = format!(
        "encrypt --age {} --unencrypted-regex {open}",
        vault.recipient
    );
    let encrypted = vault.sops(&words, CLEAR).ok().stdout;
    // Flux decrypts after kustomize has added the label, and ksops before.
    let for_flux = imported("flux", &[("db.yaml", &encrypted)]);
    let output = vault.repo.set(&for_flux).refuses("commit");
    output
        .says("Flux could not decrypt")
        .says("ekn.dev/deployment-unit");
    let mut bundle = imported("ksops", &[("db.yaml", &encrypted)]);
    vault.repo.deploy(&bundle);

    // With one of its objects gone, the file cannot be committed whole.
    bundle["objects"].as_array_mut().unwrap().pop();
    let output = vault.repo.set(&bundle).refuses("commit");
    output.says("ekn.dev/deployment-unit").says("not encrypted");
}

#[test]
fn a_file_that_marks_its_values_by_comments_is_committed_only_whole_and_for_ksops() {
    needs!("sops", "age-keygen");
    let vault = Vault::new();
    let clear = "# open\napiVersion: v1\n# open\nkind: Secret\n# open\nmetadata: { name: db }\n\
                 # shut\nstringData: { password: hunter2 }\n";
    for (setting, mark) in [
        ("encrypted_comment_regex", "shut"),
        ("unencrypted_comment_regex", "open"),
    ] {
        let rules = json!({ "creation_rules": [{ setting: mark, "age": vault.recipient }] });
        vault.repo.write(".git/sops.yaml", rules.to_string());
        let encrypt = vault.sops("--config .git/sops.yaml encrypt", clear);
        let mut bundle = imported("flux", &[("db.yaml", &encrypt.ok().stdout)]);
        let output = vault.repo.set(&bundle).refuses("commit");
        output.says("kustomize drops the comments");
        bundle["settings"]["deployment"]["sops"] = "ksops".into();
        vault.repo.deploy(&bundle);
        let committed = vault.repo.show("deploy:apps/secrets/db.yaml");
        vault.sops("decrypt", &committed).ok().says("hunter2");

        let object = &mut bundle["objects"][0]["object"];
        object["metadata"]["annotations"] = json!({ "patched": "yes" });
        let sops = vault.sops("decrypt --ignore-mac", &object.to_string());
        sops.run().never_says("hunter2");
        let output = vault.repo.set(&bundle).refuses("commit");
        output.says("Secret db").says(&format!("sops.{setting}"));
    }
}
