//! The real providers, zipped as their makers publish them and served on loopback.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::support::{self, FileServer, Project};

pub(crate) struct Release {
    pub(crate) name: &'static str,
    pub(crate) version: String,
    archive: PathBuf,
    shasum: String,
}

pub(crate) struct Releases {
    pub(crate) older_random: Release,
    pub(crate) random: Release,
    pub(crate) local: Release,
    server: FileServer,
}

/// Needs `"providers"`.
pub(crate) static RELEASES: LazyLock<Releases> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("provider-releases");
    fs::create_dir_all(&folder).unwrap();
    let [older_random, random] = zip_all("random", &folder).try_into().ok().unwrap();
    Releases {
        older_random,
        random,
        local: zip_all("local", &folder).remove(0),
        server: FileServer::serve(folder),
    }
});

/// Oldest first.
fn zip_all(name: &'static str, into: &Path) -> Vec<Release> {
    let entries = |folder: PathBuf| fs::read_dir(folder).unwrap().map(Result::unwrap);
    let provider = support::providers().join("registry.terraform.io/hashicorp");
    let mut releases: Vec<Release> = entries(provider.join(name))
        .map(|release| {
            let version = release.file_name().into_string().unwrap();
            let program = entries(release.path().join(platform())).next().unwrap();
            let zip = zip(&[
                ("LICENSE", b"MPL-2.0\n"),
                (
                    &format!("terraform-provider-{name}_v{version}"),
                    &fs::read(program.path()).unwrap(),
                ),
            ]);
            let archive = into.join(format!("{name}_{version}.zip"));
            ekn::atomic::write(&archive, &zip).unwrap();
            Release {
                name,
                version,
                archive,
                shasum: sha256(&zip),
            }
        })
        .collect();
    releases.sort_by_key(|release| {
        let numbers = release.version.split('.');
        numbers.map(|n| n.parse().unwrap()).collect::<Vec<u32>>()
    });
    releases
}

impl Release {
    /// Its entry in a listing for `ekn-build tofu-mirror`.
    pub(crate) fn listed(&self) -> Value {
        let mut target = target(&self.shasum, "");
        target["filename"] = json!(self.archive);
        let source = format!("hashicorp/{}", self.name);
        json!({ "source": source, "version": self.version, "targets": [target] })
    }
}

impl Releases {
    /// Writes a registry of these releases into the project's `folder`.
    pub(crate) fn publish(&self, project: &Project, folder: &str, releases: &[&Release]) {
        for name in ["random", "local"] {
            let versions: Vec<Value> = (releases.iter().filter(|release| release.name == name))
                .map(|release| {
                    let url = format!("{}/{name}_{}.zip", self.server.url(), release.version);
                    json!({ "version": release.version, "targets": [target(&release.shasum, &url)] })
                })
                .collect();
            let file = format!("{folder}/providers/h/hashicorp/{name}.json");
            project.write(file, json!({ "versions": versions }).to_string());
        }
    }
}

/// A registry file's entry for this machine.
pub(crate) fn target(shasum: &str, url: &str) -> Value {
    let platform = platform();
    let (os, arch) = platform.split_once('_').unwrap();
    json!({ "os": os, "arch": arch, "shasum": shasum, "download_url": url })
}

pub(crate) fn platform() -> String {
    let system = support::system();
    let (cpu, os) = system.split_once('-').unwrap();
    let arch = if cpu == "x86_64" { "amd64" } else { "arm64" };
    format!("{os}_{arch}")
}

/// No entry is executable, as in a zip made on Windows.
pub(crate) fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(1));
    for (name, content) in entries {
        zip.start_file(*name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
