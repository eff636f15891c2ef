//! Lists the objects of many kinds. Only a forbidden kind or a dead APIService leaves a gap;
//! any other refusal ends the search.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::stream::{self, StreamExt};

use crate::cluster::api::discovery::Resource;
use crate::cluster::api::handle::{Cluster, Detail};
use crate::cluster::ownership::family::Unlisted;
use crate::manifest::Object;

pub(crate) struct Search<'a, T> {
    pub(crate) kinds: &'a [Rc<Resource>],
    pub(crate) selector: &'a str,
    /// Whoever may not list a kind across namespaces may still list it in these.
    pub(crate) namespaces: &'a BTreeSet<&'a str>,
    /// Not across namespaces at all.
    pub(crate) only_there: bool,
    pub(crate) detail: fn(&Resource) -> Detail,
    /// What is kept of each object.
    pub(crate) keep: fn(&Rc<Resource>, Object) -> T,
}

pub(crate) struct Found<T> {
    pub(crate) objects: Vec<T>,
    pub(crate) unlisted: Vec<Unlisted>,
    /// The same in words.
    pub(crate) gaps: BTreeSet<String>,
}

/// A kind, and why it could not be listed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unsearched(pub(crate) String);

type Place<'a> = (&'a Rc<Resource>, Option<&'a str>);

impl<'a, T> Search<'a, T> {
    pub(crate) async fn run(&self, cluster: &Cluster) -> Result<Found<T>, Unsearched> {
        let mut found = Found {
            objects: Vec::new(),
            unlisted: Vec::new(),
            gaps: BTreeSet::new(),
        };
        for version in &cluster.discovery().stale {
            found.leave_unanswered(version);
        }
        let is_local = |kind: &&Rc<Resource>| kind.namespaced && self.only_there;
        let (mut local, wide): (Vec<_>, Vec<_>) = self.kinds.iter().partition(is_local);
        let places = wide.into_iter().map(|kind| (kind, None)).collect();
        let mut forbidden = self.list(cluster, places, &mut found).await?;
        local.extend(
            forbidden
                .iter()
                .map(|(kind, _)| *kind)
                .filter(|kind| kind.namespaced),
        );
        let each = |kind| self.namespaces.iter().map(move |&name| (kind, Some(name)));
        let places = local.into_iter().flat_map(each).collect();
        forbidden.extend(self.list(cluster, places, &mut found).await?);

        for kind in self.kinds {
            let is_forbidden = |at| {
                forbidden
                    .iter()
                    .any(|&(k, n)| Rc::ptr_eq(k, kind) && n == at)
            };
            let allowed = self
                .namespaces
                .iter()
                .filter(|&&name| !is_forbidden(Some(name)));
            let but_in: BTreeSet<String> = allowed.map(|&name| name.to_owned()).collect();
            let extent = match is_forbidden(None) {
                true if kind.namespaced => " across namespaces",
                false if but_in.len() == self.namespaces.len() => continue,
                _ => "",
            };
            let name = kind.full_name();
            found
                .gaps
                .insert(format!("{name}: listing is forbidden{extent}"));
            found.unlisted.push(Unlisted {
                name,
                namespaced: kind.namespaced,
                but_in,
            });
        }
        Ok(found)
    }

    /// Returns the places that were forbidden.
    async fn list(
        &self,
        cluster: &Cluster,
        places: Vec<Place<'a>>,
        found: &mut Found<T>,
    ) -> Result<Vec<Place<'a>>, Unsearched> {
        let lists = places.into_iter().map(async |(kind, namespace)| {
            let keep = |object| (self.keep)(kind, object);
            let listed = cluster.list_as(kind, namespace, self.selector, (self.detail)(kind), keep);
            (kind, namespace, listed.await)
        });
        let mut lists = stream::iter(lists).buffer_unordered(cluster.concurrency);
        let mut forbidden = Vec::new();
        while let Some((kind, namespace, listed)) = lists.next().await {
            let refusal = match listed {
                Ok(objects) => {
                    found.objects.extend(objects);
                    continue;
                }
                Err(refusal) => refusal,
            };
            match refusal.status {
                // Its CRD has just gone, or it was never really listable.
                Some(404 | 405) => {}
                Some(403) => forbidden.push((kind, namespace)),
                Some(500..) if is_aggregated(cluster, kind).await => {
                    found.leave_unanswered(&kind.api_version);
                }
                _ => return Err(Unsearched(format!("{}: {refusal}", kind.full_name()))),
            }
        }
        Ok(forbidden)
    }
}

impl<T> Found<T> {
    fn leave_unanswered(&mut self, api_version: &str) {
        (self.gaps).insert(format!("{api_version}: its APIService is not answering"));
        self.unlisted.push(Unlisted {
            namespaced: true,
            ..Unlisted::default()
        });
    }
}

/// Discovery may go on listing the kinds of an APIService for a while after it has died.
async fn is_aggregated(cluster: &Cluster, kind: &Resource) -> bool {
    let discovery = cluster.discovery();
    let services = discovery.find("apiregistration.k8s.io/v1", "APIService");
    let (Some(services), Some((group, version))) = (services, kind.api_version.split_once('/'))
    else {
        return false;
    };
    let at = services.address(None, &format!("{version}.{group}"));
    let live = cluster.read(&at, Detail::Whole).await.ok().flatten();
    live.is_some_and(|live| {
        live.0
            .get("spec")
            .is_some_and(|spec| spec["service"].is_object())
    })
}
