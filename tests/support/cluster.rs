//! A real etcd and kube-apiserver, to stand for a user's cluster. Needs `"etcd"` and `"kube-apiserver"`.
//!
//! Tests that share one keep apart by their own namespaces and their own `ekn.environment`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use ekn::bundle::Validation;
use ekn::validate::{ControlPlane, Readiness, Servers};
use serde_json::{Value, json};

use super::Cmd;

pub struct Cluster {
    plane: Mutex<ControlPlane>,
    agent: ureq::Agent,
    /// `https://127.0.0.1:PORT`.
    pub url: String,
    /// The administrator's.
    pub token: String,
    pub kubeconfig: PathBuf,
    /// The value for `ekn.clusterUid`.
    pub uid: String,
}

impl Cluster {
    /// One for the whole test program, gone when that ends. It runs no controllers.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        SHARED.get_or_init(Self::start)
    }

    /// One of the test's own, gone when it is dropped. Webhooks and RBAC are on.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// With further arguments for kube-apiserver.
    pub fn start_with(flags: &[&str]) -> Self {
        let flags = [&["--authorization-mode=RBAC"], flags].concat();
        let mut servers = Servers::new(&Validation::default(), &flags).unwrap();
        // They would spend a quarter of their time collecting garbage.
        servers.variables = &[("GOGC", "400"), ("GOMEMLIMIT", "1536MiB")];
        let ekn = Path::new(env!("CARGO_BIN_EXE_ekn"));
        let mut plane = ControlPlane::start(ekn, servers).unwrap();
        plane.wait_until(Readiness::Full).unwrap();
        let config: Value = serde_json::from_str(&plane.kubeconfig()).unwrap();
        let text = |pointer| config.pointer(pointer).unwrap().as_str().unwrap().into();
        let mut cluster = Self {
            agent: plane.agent().unwrap(),
            url: text("/clusters/0/cluster/server"),
            token: text("/users/0/user/token"),
            kubeconfig: plane.folder().unwrap().join("kubeconfig"),
            uid: String::new(),
            plane: Mutex::new(plane),
        };
        let system = cluster.get("/api/v1/namespaces/kube-system").unwrap();
        cluster.uid = system["metadata"]["uid"].as_str().unwrap().into();
        cluster
    }

    /// Starts these controllers, separated by commas. Needs `"kube-controller-manager"`.
    pub fn run_controllers(&self, controllers: &str) {
        let args = [
            "--kubeconfig=kubeconfig",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
            &format!("--controllers={controllers}"),
        ];
        let plane = self.plane.lock().unwrap();
        plane.run(Path::new("kube-controller-manager"), &args);
    }

    /// `ekn` with this cluster in KUBECONFIG.
    pub fn ekn(&self) -> Cmd {
        super::ekn().env("KUBECONFIG", &self.kubeconfig)
    }

    pub fn kubectl(&self) -> Cmd {
        let cache = self.kubeconfig.with_file_name("kubectl-cache");
        let kubectl = super::program("kubectl").env("KUBECACHEDIR", cache);
        kubectl.env("KUBECONFIG", &self.kubeconfig)
    }

    /// Sends any request as the administrator.
    pub fn forward(&self, mut request: http::Request<Vec<u8>>) -> http::Response<Vec<u8>> {
        *request.uri_mut() = format!("{}{}", self.url, request.uri()).parse().unwrap();
        let bearer = format!("Bearer {}", self.token).parse().unwrap();
        request.headers_mut().insert("Authorization", bearer);
        let reply = self.agent.run(request).unwrap();
        reply.map(|body| body.into_with_config().read_to_vec().unwrap())
    }

    fn send(&self, method: &str, path: &str, media: &str, body: &Value) -> (u16, Value) {
        let request = http::Request::builder().method(method).uri(path);
        let request = request.header("Content-Type", format!("application/{media}"));
        let body = match body {
            Value::Null => Vec::new(),
            body => body.to_string().into_bytes(),
        };
        let reply = self.forward(request.body(body).unwrap());
        let json = serde_json::from_slice(reply.body()).unwrap_or_default();
        (reply.status().as_u16(), json)
    }

    #[track_caller]
    fn write(&self, method: &str, path: &str, media: &str, body: &Value) -> Value {
        let (status, reply) = self.send(method, path, media, body);
        assert!(status < 300, "{method} {path} gave {status}: {reply}");
        reply
    }

    /// The object or list at a path such as `/api/v1/namespaces/shop/secrets/db`, if it exists.
    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Value> {
        match self.send("GET", path, "json", &Value::Null) {
            (200, found) => Some(found),
            (404, _) => None,
            (status, reply) => panic!("GET {path} gave {status}: {reply}"),
        }
    }

    /// Applies `object` on the server as `manager`, with force.
    #[track_caller]
    pub fn apply(&self, manager: &str, object: &Value) -> Value {
        let path = format!("{}?fieldManager={manager}&force=true", path_of(object));
        self.write("PATCH", &path, "apply-patch+yaml", object)
    }

    /// A merge patch, as `manager`.
    #[track_caller]
    pub fn patch(&self, manager: &str, path: &str, patch: &Value) -> Value {
        let path = format!("{path}?fieldManager={manager}");
        self.write("PATCH", &path, "merge-patch+json", patch)
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.write("DELETE", path, "json", &Value::Null);
    }

    pub fn create_namespace(&self, name: &str) {
        let metadata = json!({ "name": name });
        let object = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata });
        self.apply("test", &object);
    }
}

/// The URL path of an object whose kind has a regular plural.
pub fn path_of(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let root = if version.contains('/') { "apis" } else { "api" };
    let kind = object["kind"].as_str().unwrap().to_lowercase();
    let plural = match kind.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with("ss") => format!("{kind}es"),
        None if kind.ends_with('s') => kind,
        None => format!("{kind}s"),
    };
    let name = object["metadata"]["name"].as_str().unwrap();
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("/{root}/{version}/namespaces/{namespace}/{plural}/{name}"),
        None => format!("/{root}/{version}/{plural}/{name}"),
    }
}

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(30));
    }
}
