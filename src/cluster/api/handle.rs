//! The handle through which all reads and writes go. There is none until the cluster check is passed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::access::{Access, Transport};
use super::client::{Client, Request};
use super::crd;
use super::discovery::{Address, Discovery, Resource};
use super::permit::Permit;
use super::quirks::Refusal;
use super::uid_check;
use crate::bundle::Settings;
use crate::cluster::report::{Event, Observer};
use crate::manifest::{Object, group_of};
use crate::redact;
use crate::resolve;

const PAGE: &str = "500";

/// How often a list starts again, because the server has forgotten its earlier pages.
const RESTARTS: usize = 5;

pub(super) const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// How to reach a cluster, and how hard to press it.
pub struct Connection {
    pub access: Access,
    pub context: Option<String>,
    /// Go on although `ekn.clusterUid` is not set.
    pub unnamed_is_fine: bool,
    /// The most requests at once.
    pub concurrency: usize,
    /// The limit of each wait.
    pub timeout: Duration,
    pub observer: Observer,
}

pub struct Cluster {
    pub(super) client: Client,
    discovery: RefCell<Rc<Discovery>>,
    skips_crds: Cell<bool>,
    pub(crate) concurrency: usize,
    pub(crate) timeout: Duration,
}

/// How much of each object a request asks for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Whole,
    Metadata,
}

#[derive(Deserialize)]
struct Page {
    items: Option<Vec<Object>>,
    #[serde(default)]
    metadata: Value,
}

impl Cluster {
    /// Connects, and refuses any cluster but the one that `settings` name.
    pub async fn connect(connection: Connection, settings: &Settings) -> Result<Self> {
        let unnamed_is_fine = connection.unnamed_is_fine;
        let (cluster, place) = Self::open(connection).await?;
        let uid = uid_check::read_uid(&cluster.client, &place).await?;
        if let Some(warning) = uid_check::judge(settings, &uid, &place, unnamed_is_fine)? {
            cluster.tell(Event::Warning(&warning));
        }
        cluster.discovered().await
    }

    /// Connects to a server that this process started itself.
    pub(crate) async fn throwaway(connection: Connection) -> Result<Self> {
        Self::open(connection).await?.0.discovered().await
    }

    async fn open(connection: Connection) -> Result<(Self, String)> {
        let (context, concurrency) = (connection.context.as_deref(), connection.concurrency.max(1));
        let (transport, place) = Transport::new(&connection.access, context, concurrency).await?;
        let cluster = Self {
            client: Client::new(
                transport,
                connection.timeout,
                concurrency,
                connection.observer,
            ),
            discovery: RefCell::default(),
            skips_crds: Cell::default(),
            concurrency,
            timeout: connection.timeout,
        };
        Ok((cluster, place))
    }

    async fn discovered(self) -> Result<Self> {
        let found = self.rediscover().await;
        found.context("cannot list the kinds that the cluster serves")?;
        Ok(self)
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        self.client.tell(event);
    }

    /// Makes a handle for another thread. It knows no kinds, and retries nothing.
    pub(crate) fn twin(&self) -> impl FnOnce() -> Self + Send + use<> {
        let (client, timeout) = (self.client.twin(), self.timeout);
        move || Self {
            client: client(),
            discovery: RefCell::default(),
            skips_crds: Cell::default(),
            concurrency: 1,
            timeout,
        }
    }

    /// From now on, each write waits until `permit` is fresh, and fails once it is lost.
    pub(crate) fn write_only_with(&self, permit: Permit) {
        self.client.permits.borrow_mut().push(permit);
    }

    pub(crate) fn write_freely(&self) {
        self.client.permits.take();
    }

    pub(crate) fn discovery(&self) -> Rc<Discovery> {
        Rc::clone(&self.discovery.borrow())
    }

    /// For `--skip-crds`: from now on, CRDs are neither planned nor searched for.
    pub fn skip_crds(&self) {
        self.skips_crds.set(true);
    }

    pub(crate) fn skips(&self, group: &str, kind: &str) -> bool {
        self.skips_crds.get() && (group, kind) == (group_of(crd::API_VERSION), crd::KIND)
    }

    /// The kinds among which to search for what a run may delete.
    pub(crate) fn prunable_kinds(&self) -> Vec<Rc<Resource>> {
        let counts = |kind: &&Rc<Resource>| kind.prunable && !self.skips(kind.group(), &kind.kind);
        self.discovery().kinds().filter(counts).cloned().collect()
    }

    pub(crate) async fn rediscover(&self) -> Result<(), Refusal> {
        let found = Discovery::fetch(&self.client).await?;
        self.discovery.replace(Rc::new(found));
        Ok(())
    }

    /// Such as `v1.34.3`.
    pub(crate) async fn version(&self) -> Result<String> {
        let reply = self.client.send(&Request::get("/version".into())).await?;
        let version: Value = reply.json()?;
        Ok(version["gitVersion"].as_str().unwrap_or_default().into())
    }

    pub(crate) async fn read(
        &self,
        at: &Address,
        detail: Detail,
    ) -> Result<Option<Object>, Refusal> {
        Ok(self.read_with_time(at, detail).await?.map(|(live, _)| live))
    }

    /// With the time by the server's clock, if it tells.
    pub(crate) async fn read_with_time(
        &self,
        at: &Address,
        detail: Detail,
    ) -> Result<Option<(Object, Option<Timestamp>)>, Refusal> {
        let mut request = Request::get(at.path());
        if detail == Detail::Metadata {
            request.accept = METADATA;
        }
        match self.client.send(&request).await {
            Ok(reply) => Ok(Some((received(reply.json()?, &at.resource), reply.date))),
            Err(refusal) if refusal.status == Some(404) => Ok(None),
            Err(refusal) => Err(refusal),
        }
    }

    /// All pages. With no namespace, all namespaces.
    pub(crate) async fn list(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        selector: &str,
        detail: Detail,
    ) -> Result<Vec<Object>, Refusal> {
        (self.list_as(resource, namespace, selector, detail, |object| object)).await
    }

    /// As [`Self::list`], holding on only to what `keep` makes of each object.
    pub(crate) async fn list_as<T>(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        selector: &str,
        detail: Detail,
        keep: impl Fn(Object) -> T,
    ) -> Result<Vec<T>, Refusal> {
        let (mut objects, mut restarts) = (Vec::new(), 0);
        let mut next = String::new();
        loop {
            let mut request = Request::get(resource.collection(namespace)).with("limit", PAGE);
            request.brief = true;
            if detail == Detail::Metadata {
                request.accept = METADATA_LIST;
            }
            for (name, value) in [("labelSelector", selector), ("continue", &next)] {
                if !value.is_empty() {
                    request = request.with(name, value);
                }
            }
            let page: Page = match self.client.send(&request).await {
                Err(refusal)
                    if refusal.status == Some(410) && !next.is_empty() && restarts < RESTARTS =>
                {
                    restarts += 1;
                    objects.clear();
                    next.clear();
                    continue;
                }
                reply => reply?.json()?,
            };
            let items = page.items.into_iter().flatten();
            objects.extend(items.map(|item| keep(received(item, resource))));
            match page.metadata["continue"].as_str() {
                None | Some("") => return Ok(objects),
                Some(token) => next = token.to_owned(),
            }
        }
    }
}

/// Items of a list, and bare metadata, do not say what kind they are.
pub(super) fn received(mut object: Object, resource: &Resource) -> Object {
    let version = resource.api_version.as_str();
    object.0.insert("apiVersion".into(), version.into());
    object
        .0
        .insert("kind".into(), resource.kind.as_str().into());
    redact::remember_object(&object);
    object
}

impl resolve::Live for Cluster {
    async fn get(
        &self,
        api_version: &str,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Object>> {
        let discovery = self.discovery();
        let Some(resource) = discovery.find(api_version, kind) else {
            return Ok(None);
        };
        let at = resource.address(namespace, name);
        let found = self.read(&at, Detail::Whole).await;
        found.with_context(|| format!("cannot read {kind} {name} from the cluster"))
    }
}
