//! `ekn-build tofu-mirror`

use std::fs;
use std::io::Cursor;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::releases::{RELEASES, platform, sha256, target, zip};
use crate::support::{Cmd, Project};

const PROGRAM: (&str, &[u8]) = ("terraform-provider-dns_v1.0.0", b"a program");
const PROVIDERS: &str = "mirror/libexec/terraform-providers/registry.opentofu.org";

/// The listing's entry for `acme/NAME`, whose archive is written into the project.
fn release(project: &Project, name: &str, archive: &[u8]) -> Value {
    project.write(format!("{name}.zip"), archive);
    let mut target = target(&sha256(archive), "");
    target["filename"] = json!(format!("{name}.zip"));
    json!({ "source": format!("acme/{name}"), "version": "1.0.0", "targets": [target] })
}

fn mirror(project: &Project, providers: &[Value]) -> Cmd {
    let listing = json!({ "providers": providers });
    project.write("listing.json", listing.to_string());
    (project.ekn_build()).words("tofu-mirror listing.json -o mirror")
}

/// The faulty provider comes after a sound one, of which nothing may be left either.
#[track_caller]
fn is_refused(archive: &[u8], change: impl Fn(&mut Value), fault: &str) {
    let project = Project::new();
    let sound = release(&project, "ok", &zip(&[("terraform-provider-ok", b"")]));
    let mut faulty = release(&project, "dns", archive);
    change(&mut faulty);
    let refusal = mirror(&project, &[sound, faulty]).fails();
    refusal.says("cannot mirror acme/").says(fault);
    let entries = fs::read_dir(project.path()).unwrap();
    let mut left: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, ["dns.zip", "listing.json", "ok.zip"]);
}

#[test]
fn plain_tofu_initialises_from_the_mirror_through_its_cli_configuration() {
    needs!("tofu", "providers");
    let project = Project::new();
    mirror(&project, &[RELEASES.random.listed()]).ok();
    project.write("main.tf", "resource \"random_pet\" \"it\" {}\n");
    let init = project.program("tofu").words("init -no-color");
    (init.env("TF_CLI_CONFIG_FILE", project.join("mirror/tofurc")))
        .ok()
        .says(&format!("hashicorp/random v{}", RELEASES.random.version));
}

#[test]
fn an_archive_is_unpacked_under_its_lower_case_address_with_its_program_executable() {
    let project = Project::new();
    let mut dns = release(&project, "dns", &zip(&[PROGRAM, ("docs\\a.md", b"text")]));
    dns["source"] = json!("ACME/dns");
    dns["version"] = json!("v1.0.0");
    mirror(&project, &[dns]).ok();
    let folder = project.join(format!("{PROVIDERS}/acme/dns/1.0.0/{}", platform()));
    let is_executable = |name| folder.join(name).metadata().unwrap().permissions().mode() & 0o100;
    assert_eq!(fs::read(folder.join(PROGRAM.0)).unwrap(), PROGRAM.1);
    assert_ne!(is_executable(PROGRAM.0), 0);
    assert_eq!(is_executable("docs/a.md"), 0);
}

#[test]
fn a_wrong_checksum_is_refused() {
    let archive = zip(&[PROGRAM]);
    let wrong = "0".repeat(64);
    let fault = format!(
        "dns.zip has the wrong checksum\n  expected: {wrong}\n  found:    {}",
        sha256(&archive)
    );
    let change = |dns: &mut Value| dns["targets"][0]["shasum"] = json!(wrong);
    is_refused(&archive, change, &fault);
}

#[test]
fn an_entry_that_leaves_its_folder_is_refused() {
    let elsewhere = Project::new();
    let absolute = elsewhere.join("out").display().to_string();
    for name in ["../out", "docs/../../out", "..\\out", &absolute] {
        let fault = format!("an entry that leaves its folder: {name:?}");
        is_refused(&zip(&[PROGRAM, (name, b"x")]), |_| {}, &fault);
    }
    assert!(!elsewhere.join("out").exists());
}

#[test]
fn a_symbolic_link_is_refused() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    writer.add_symlink("docs", "..", options).unwrap();
    let archive = writer.finish().unwrap().into_inner();
    is_refused(&archive, |_| {}, "has a symbolic link");
}

#[test]
fn a_zip_cut_short_anywhere_is_refused() {
    let archive = zip(&[PROGRAM]);
    for length in [0, 3, 40, archive.len() / 2, archive.len() - 5] {
        is_refused(&archive[..length], |_| {}, "dns.zip is cut short");
    }
}

#[test]
fn a_damaged_entry_is_refused() {
    let mut archive = zip(&[PROGRAM]);
    archive[30 + PROGRAM.0.len() + 3] ^= 0x10;
    is_refused(&archive, |_| {}, "cannot unpack \"terraform-provider-dns");
}

#[test]
fn a_missing_platform_is_refused_with_those_that_there_are() {
    let change = |dns: &mut Value| {
        dns["targets"][0]["os"] = json!("plan9");
        dns["targets"][0]["arch"] = json!("386");
    };
    let fault = format!("no build for {}\n  Its platforms: plan9_386.", platform());
    is_refused(&zip(&[PROGRAM]), change, &fault);
}

#[test]
fn an_archive_of_another_provider_is_refused() {
    let archive = zip(&[("terraform-provider-dnsimple_v1.0.0", b"")]);
    is_refused(&archive, |_| {}, "no program named terraform-provider-dns");
}

#[test]
fn an_archive_that_expands_without_bound_is_refused() {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    writer.start_file(PROGRAM.0, options).unwrap();
    std::io::Write::write_all(&mut writer, &vec![0; 2 << 20]).unwrap();
    let archive = writer.finish().unwrap().into_inner();
    is_refused(&archive, |_| {}, "over 100 times its size");
}

#[test]
fn an_address_or_version_that_leaves_the_mirror_is_refused() {
    let archive = zip(&[PROGRAM]);
    let source = |dns: &mut Value| dns["source"] = json!("acme/../..");
    is_refused(&archive, source, "is not a provider's address");
    let version = |dns: &mut Value| dns["version"] = json!("../1");
    is_refused(&archive, version, "is not a version");
}

#[test]
fn a_mirror_is_replaced_whole_or_left_as_it_was() {
    let project = Project::new();
    let has = |name: &str| project.join(format!("{PROVIDERS}/acme/{name}")).exists();
    let ok = release(&project, "ok", &zip(&[("terraform-provider-ok", b"")]));
    mirror(&project, &[ok]).ok();
    mirror(&project, &[release(&project, "dns", b"not a zip")]).fails();
    assert!(has("ok") && !has("dns"));
    mirror(&project, &[release(&project, "dns", &zip(&[PROGRAM]))]).ok();
    assert!(has("dns") && !has("ok"));
    assert_eq!(fs::read_dir(project.join("mirror")).unwrap().count(), 2);
}

#[test]
fn a_folder_of_other_files_is_not_overwritten() {
    let project = Project::new();
    project.write("mirror/notes.txt", "mine");
    (mirror(&project, &[]).fails()).says("is not a provider mirror");
    assert_eq!(project.read("mirror/notes.txt"), "mine");
}

#[test]
fn a_package_is_stored_under_the_listed_address_with_a_name_that_opentofu_finds() {
    let project = Project::new();
    let build = "package/libexec/terraform-providers/registry.terraform.io/Acme/DNS/1.0.0";
    let program = format!("{build}/{}/terraform-provider-DNS_1.0.0", platform());
    project.write(program, "a program");
    let listed = json!({ "source": "acme/dns", "version": "1.0.0", "package": "package" });
    mirror(&project, &[listed]).ok();
    let folder = format!("{PROVIDERS}/acme/dns/1.0.0/{}", platform());
    let found = project.read(format!("{folder}/terraform-provider-dns"));
    assert_eq!(found, "a program");
}
