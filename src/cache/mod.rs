//! Binary caches: pushes the store paths that manifests name, and proves that the caches serve them.

mod closure;
#[cfg(fuzzing)]
pub(crate) mod fuzz;
mod named;
mod store;

use anyhow::{Result, bail};

pub use named::Named;

use crate::bundle::Cache;
use crate::problem::{Fault, Listing};
use store::Store;

/// What a push did.
#[derive(Default)]
pub struct Pushed {
    /// An error for each store that did not take all.
    pub failures: Vec<anyhow::Error>,
    /// Named paths that this machine does not have.
    pub absent: Vec<String>,
}

/// Copies the closures of `named` to each store of `ekn.cacheTo` in turn.
pub fn push(cache: &Cache, named: &Named, log: &dyn Fn(&str)) -> Result<Pushed> {
    let mut pushed = Pushed::default();
    if cache.cache_to.is_empty() || named.is_empty() {
        return Ok(pushed);
    }
    let here = Store::new("auto", cache).references(&named.paths())?;
    let (paths, absent): (Vec<_>, Vec<_>) =
        (named.paths().into_iter()).partition(|path| here.contains_key(path));
    pushed.absent = absent;
    for uri in cache.cache_to.iter().filter(|_| !paths.is_empty()) {
        let store = Store::new(uri, cache);
        log(&format!("pushing {} to {store}", counted(paths.len())));
        let copied = store.copy(&paths);
        (pushed.failures).extend(
            copied
                .err()
                .map(|e| e.context(format!("cannot push to {store}"))),
        );
    }
    Ok(pushed)
}

/// Refuses unless the stores of `ekn.assertCached` together serve the closure of all of `named`.
pub fn assert_cached(cache: &Cache, named: &Named, fix: &str) -> Result<()> {
    if cache.assert_cached.is_empty() || named.is_empty() {
        return Ok(());
    }
    let stores: Vec<Store> = cache
        .assert_cached
        .iter()
        .map(|uri| Store::new(uri, cache))
        .collect();
    let mut remarks: Vec<Option<String>> = (stores.iter())
        .map(|store| {
            store
                .is_local()
                .then(|| "this machine's own store, which does not count as a cache".into())
        })
        .collect();
    let lacking = closure::lacking(named.paths(), |paths| {
        let mut served = closure::References::new();
        for (store, remark) in stores.iter().zip(&mut remarks) {
            let open: Vec<String> = paths
                .iter()
                .filter(|p| !served.contains_key(*p))
                .cloned()
                .collect();
            if remark.is_none() && !open.is_empty() {
                match store.references(&open) {
                    Ok(found) => served.extend(found),
                    Err(error) => *remark = Some(format!("{error:#}")),
                }
            }
        }
        served
    });
    if lacking.is_empty() {
        return Ok(());
    }
    let mut listing = Listing::default();
    for (place, path) in named.uses() {
        match lacking.get(path) {
            Some(missing) if missing == path => listing.add(place.to_owned(), Fault::whole(path)),
            Some(missing) => {
                listing.add(
                    place.to_owned(),
                    Fault::whole(&format!("{path} needs {missing}")),
                );
            }
            None => {}
        }
    }
    let asked = stores
        .iter()
        .zip(remarks)
        .map(|(store, remark)| match remark {
            Some(remark) => format!("\n    {store}: {}", remark.replace('\n', "\n      ")),
            None => format!("\n    {store}"),
        });
    let headline = format!(
        "the caches cannot serve {} that the manifests name",
        counted(lacking.len())
    );
    bail!(
        "{}\n\n  `ekn.assertCached` has:{}\n  {fix}",
        listing.text(&headline),
        asked.collect::<String>()
    )
}

fn counted(paths: usize) -> String {
    format!("{paths} store path{}", if paths == 1 { "" } else { "s" })
}
