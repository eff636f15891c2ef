//! `ekn pin provider`, against a registry on loopback.

use serde_json::{Value, json};

use crate::releases::target;
use crate::support::{Cmd, FileServer, Project};

const DNS: &str = "providers/a/acme/dns.json";

struct Setting {
    registry: Project,
    server: FileServer,
    user: Project,
}

impl Setting {
    fn new() -> Self {
        let registry = Project::new();
        Self {
            server: FileServer::serve(registry.path()),
            registry,
            user: Project::new(),
        }
    }

    fn publish(&self, file: &str, versions: &[&str], shasum: &str) {
        let versions: Vec<Value> = (versions.iter())
            .map(|version| json!({ "version": version, "targets": [target(shasum, "")] }))
            .collect();
        let text = format!("{:#}\n", json!({ "versions": versions }));
        self.registry.write(file, text);
    }

    fn pin(&self, words: &str) -> Cmd {
        let pin = self.user.ekn().words("pin provider --registry-url");
        pin.arg(self.server.url()).words(words)
    }

    fn pinned(&self) -> String {
        self.user.read(format!("opentofu-registry/{DNS}"))
    }
}

#[test]
fn a_pin_copies_one_providers_file_and_says_how_to_use_it() {
    let setting = Setting::new();
    setting.publish(DNS, &["0.9.0", "0.11.0-beta.1", "0.10.0"], "aa");
    let pinned = setting.pin("acme/dns").ok();
    assert_eq!(pinned.stdout, "tofuRegistry.acme.dns.latest is 0.10.0\n");
    pinned.says("sources.opentofu-registry = ./opentofu-registry;");
    assert_eq!(setting.pinned(), setting.registry.read(DNS));
    assert_eq!(setting.server.requests(), [format!("/{DNS}")]);
}

#[test]
fn pinning_again_says_what_moved_and_warns_of_a_release_that_changed() {
    let setting = Setting::new();
    setting.publish(DNS, &["1.0.0"], "aa");
    setting.pin("acme/dns").ok();
    setting.publish(DNS, &["2.0.0", "1.0.0"], "aa");
    (setting.pin("acme/dns").ok())
        .says("latest is 2.0.0, and was 1.0.0")
        .never_says("warning");
    setting.publish(DNS, &["1.0.0"], "bb");
    (setting.pin("acme/dns").ok()).says("the checksums of acme/dns 1.0.0 have changed");
}

#[test]
fn an_owner_with_capitals_is_found_however_the_registry_files_it() {
    let setting = Setting::new();
    setting.publish(DNS, &["1.0.0"], "aa");
    setting.publish("providers/b/Blue/sky.json", &["2.0.0"], "aa");
    (setting.pin("registry.opentofu.org/Acme/dns Blue/sky --write pins"))
        .ok()
        .says("tofuRegistry.acme.dns.latest is 1.0.0\ntofuRegistry.blue.sky.latest is 2.0.0");
    assert!(setting.user.join("pins/providers/b/blue/sky.json").exists());
}

#[test]
fn an_unknown_provider_writes_nothing() {
    let setting = Setting::new();
    (setting.pin("acme/dns").fails()).says("the registry has no provider acme/dns");
    assert!(!setting.user.join("opentofu-registry").exists());
}

#[test]
fn a_reply_that_is_no_providers_file_leaves_the_pin_as_it_was() {
    let setting = Setting::new();
    setting.publish(DNS, &["1.0.0"], "aa");
    setting.pin("acme/dns").ok();
    let before = setting.pinned();
    for reply in ["<html>Sign in</html>", "{}", &before[..before.len() / 2]] {
        setting.registry.write(DNS, reply);
        (setting.pin("acme/dns").fails()).says("is not a provider's file");
        assert_eq!(setting.pinned(), before);
    }
}

#[test]
fn a_name_that_is_no_address_in_the_registry_asks_for_nothing() {
    let setting = Setting::new();
    for name in ["dns", "../dns", "acme/", "acme/../dns", "ä/dns"] {
        setting.pin(name).fails().says("Write OWNER/NAME");
    }
    (setting.pin("registry.terraform.io/acme/dns").fails()).says("Write acme/dns.");
    assert!(setting.server.requests().is_empty());
}

#[test]
fn a_version_for_other_platforms_only_is_not_the_latest() {
    let setting = Setting::new();
    let foreign = json!({ "os": "plan9", "arch": "arm", "shasum": "aa" });
    let versions = [("2.0.0", foreign), ("1.0.0", target("aa", ""))]
        .map(|(version, target)| json!({ "version": version, "targets": [target] }));
    (setting.registry).write(DNS, json!({ "versions": versions }).to_string());
    setting.pin("acme/dns").ok().says("latest is 1.0.0");
}
