//! Which etcd and kube-apiserver are run, and with what arguments.

use std::env;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::flags;
use crate::bundle::Validation;
use crate::program;

/// Both families, so that dual-stack Services pass.
const SERVICE_SUBNET: &str = "10.96.0.0/12,fd00:10:96::/112";

/// Relative socket names work in a folder of any length, and etcd then opens no TCP port.
pub(super) const ETCD_ARGS: &[&str] = &[
    "--data-dir=etcd",
    "--listen-client-urls=unix://etcd.sock:0",
    "--advertise-client-urls=unix://etcd.sock:0",
    "--listen-peer-urls=unix://peer.sock:0",
    "--unsafe-no-fsync",
    "--heartbeat-interval=5",
    "--election-timeout=25",
    "--log-level=warn",
];

const APISERVER_ARGS: &[&str] = &[
    "--etcd-servers=unix://etcd.sock:0",
    "--bind-address=127.0.0.1",
    // Needed without a default route, and newer servers refuse loopback. With no reconciler this
    // documentation address is never used.
    "--advertise-address=192.0.2.10",
    "--endpoint-reconciler-type=none",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--token-auth-file=tokens.csv",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-account-key-file=server.crt",
    "--service-account-signing-key-file=server.key",
    "--allow-privileged=true",
    // A Service is then reached by its endpoints, of which there are none, and never by its
    // cluster IP, which may be somebody's real network.
    "--enable-aggregator-routing=true",
    // No controller makes the default ServiceAccount.
    "--disable-admission-plugins=ServiceAccount",
];

/// What sets a validation's kube-apiserver apart from a real cluster's.
const VALIDATION_ARGS: &[&str] = &[
    // Webhooks have no backend here.
    "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ImagePolicyWebhook",
    // A Pod may name a class that only the real cluster has.
    "--disable-admission-plugins=Priority,RuntimeClass",
    // Each costs time on every write, for the sake of clients that this server never has.
    "--watch-cache=false",
    "--enable-priority-and-fairness=false",
];

/// The servers live for seconds, and would spend a quarter of them collecting garbage.
const VALIDATION_VARIABLES: &[(&str, &str)] = &[("GOGC", "400"), ("GOMEMLIMIT", "1536MiB")];

/// All that decides how a control plane starts.
#[derive(Clone, Debug)]
pub struct Servers {
    pub(super) etcd: PathBuf,
    pub(super) kube_apiserver: PathBuf,
    service_subnet: String,
    pub(super) debug: bool,
    /// Further arguments of kube-apiserver.
    flags: Vec<String>,
    /// For the servers' environment.
    pub variables: &'static [(&'static str, &'static str)],
}

impl Servers {
    /// The configured servers, or else those on PATH.
    pub fn new(settings: &Validation, flags: &[&str]) -> Result<Self> {
        let (etcd, kube_apiserver) = match &settings.programs {
            Some(programs) => (programs.etcd.clone(), programs.kube_apiserver.clone()),
            None => (on_path("etcd")?, on_path("kube-apiserver")?),
        };
        let subnet = settings.service_subnet.as_deref();
        Ok(Self {
            etcd,
            kube_apiserver,
            service_subnet: subnet.unwrap_or(SERVICE_SUBNET).to_owned(),
            debug: settings.debug,
            flags: flags.iter().map(|&flag| flag.to_owned()).collect(),
            variables: &[],
        })
    }

    pub(super) fn for_validation(settings: &Validation) -> Result<Self> {
        let own = own_flags(settings)?;
        let mut servers = Self::new(settings, VALIDATION_ARGS)?;
        servers.flags.extend(own);
        servers.variables = VALIDATION_VARIABLES;
        Ok(servers)
    }

    pub(super) fn enforce_policies(&self) -> bool {
        let mut off = self.flags.iter().flat_map(|f| flags::plugins(f, "disable"));
        !off.any(|plugin| plugin == "ValidatingAdmissionPolicy")
    }

    /// Whether servers that were started as `self` will do for `other`.
    pub(super) fn same_as(&self, other: &Self) -> bool {
        let same_file = |a: &Path, b: &Path| a.canonicalize().ok() == b.canonicalize().ok();
        same_file(&self.etcd, &other.etcd)
            && same_file(&self.kube_apiserver, &other.kube_apiserver)
            && self.debug == other.debug
            && self.apiserver_args(0) == other.apiserver_args(0)
    }

    pub(super) fn apiserver_args(&self, port: u16) -> Vec<String> {
        let fixed = APISERVER_ARGS.iter().map(|&arg| arg.to_owned());
        let chosen = [
            format!("--secure-port={port}"),
            format!("--service-cluster-ip-range={}", self.service_subnet),
        ];
        fixed.chain(chosen).chain(self.flags.clone()).collect()
    }
}

/// The user's flags. An error if they, or the subnet, cannot be given to the server.
pub(super) fn own_flags(settings: &Validation) -> Result<Vec<String>> {
    (settings.service_subnet.as_deref()).map_or(Ok(()), flags::check_subnet)?;
    let fixed = APISERVER_ARGS.iter().chain(VALIDATION_ARGS);
    let off: Vec<&str> = fixed.flat_map(|f| flags::plugins(f, "disable")).collect();
    let own = |flag: &String| {
        let flag = flags::checked(flag)?;
        if let Some(plugin) = flags::plugins(&flag, "enable").find(|plugin| off.contains(plugin)) {
            bail!(
                "validation cannot run the admission plugin {plugin}, which needs a real cluster\n  \
                 Take it out of {flag}."
            );
        }
        Ok(flag)
    };
    settings.api_server_flags.iter().map(own).collect()
}

/// An absolute path, because the servers start in another folder.
fn on_path(name: &str) -> Result<PathBuf> {
    let is_program = |path: &PathBuf| {
        let found = path.metadata();
        found.is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let found = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(name))
        .find(is_program)
        .ok_or_else(|| {
            let missing = program::cannot_start(name, ErrorKind::NotFound.into());
            anyhow!(
                "{missing}\n  On Linux, with Nix: nix shell nixpkgs#etcd nixpkgs#kubernetes\n  \
                 `ekn deploy --no-verify` deploys without validating."
            )
        })?;
    Ok(std::path::absolute(found)?)
}
