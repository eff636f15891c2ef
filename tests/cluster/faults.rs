//! A bad network, a busy server, a webhook that is not up, and being killed.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::objects::{unscoped, with};
use crate::proxy::{Fate, Proxy, Seen};
use crate::site::{Site, named};
use crate::support::cluster::eventually;

struct Change {
    declared: Vec<Value>,
    stale: Vec<Value>,
    foreign: Value,
}

/// Leaves `site` with objects to create, to change and to prune, in several barriers.
fn pending_change(site: &mut Site) -> Change {
    let old: Vec<Value> = site.config_maps(10);
    let stale = vec![
        site.config_map("stale"),
        site.service("stale"),
        site.deployment("stale"),
    ];
    site.declare(old.iter().chain(&stale)).apply("");
    let foreign = site.config_map("foreign");
    site.plant("replicator", &foreign);
    let mut declared: Vec<Value> = old.iter().map(|map| with(map, "/data/a", "2")).collect();
    declared.extend([site.service("new"), site.deployment("new")]);
    site.declare(&declared);
    Change {
        declared,
        stale,
        foreign,
    }
}

impl Change {
    fn assert_converged(&self, site: &Site) {
        assert_eq!(site.diff("--prune --exit-code").stdout, "");
        assert!(
            self.declared
                .iter()
                .chain([&self.foreign])
                .all(|object| site.has(object))
        );
        assert!(!self.stale.iter().any(|object| site.has(object)));
    }
}

#[test]
fn dropped_connections_and_busy_answers_are_retried_until_the_run_is_whole() {
    let mut site = site!();
    let change = pending_change(&mut site);
    // Every distinct request fails twice before it gets through.
    let tries = Mutex::new(std::collections::HashMap::<String, (usize, usize)>::new());
    let proxy = Proxy::with(move |seen| {
        let mut tries = tries.lock().unwrap();
        let distinct = tries.len();
        let (first, count) = tries
            .entry(seen.method.clone() + &seen.path)
            .or_insert((distinct, 0));
        *count += 1;
        match (*first + *count) % 4 {
            _ if *count > 2 => Fate::Pass,
            0 => Fate::Drop,
            1 => Fate::Throttle(0),
            2 => Fate::LoseAnswer,
            _ => Fate::Answer(503),
        }
    });
    let report = proxy.ekn(&site, "kubeapply --prune -o json").ok().json();
    assert_eq!(named(&report, "pruned"), ["stale"; 3]);
    assert_eq!(named(&report, "created"), ["new"; 2]);
    assert_eq!(named(&report, "changed").len(), 10);
    assert_eq!(report["incomplete"], json!([]));
    change.assert_converged(&site);
}

#[test]
fn a_permanent_fault_is_not_retried_even_if_it_is_a_500() {
    let mut site = site!();
    let proxy = Proxy::recording();
    let map = site.config_map("a");
    for faulty in [
        with(&map, "/failed calling webhook", 1),
        with(&map, "/data/a b", "1"),
        with(&map, "/metadata/namespace", "absent"),
    ] {
        proxy.ekn(site.declare([&faulty]), "kubeapply").fails();
        assert_eq!(
            proxy.take().iter().filter(|seen| seen.is_write()).count(),
            1
        );
    }
}

#[test]
fn a_lasting_outage_ends_the_run_without_each_object_waiting_for_itself() {
    let mut site = site!();
    let change = pending_change(&mut site);
    let proxy = Proxy::with(|seen| {
        if seen.is_write() {
            Fate::Answer(503)
        } else {
            Fate::Pass
        }
    });
    let failed = proxy
        .ekn(&site, "kubeapply --prune --timeout 1s --concurrency 1")
        .fails();
    failed
        .says("10 of 12 objects could not be applied")
        .says("HTTP 503");
    assert!(proxy.count(Seen::is_write) < 20);
    assert!(change.stale.iter().all(|object| site.has(object)));
}

#[test]
fn a_list_that_keeps_failing_fails_the_prune_which_deletes_nothing() {
    let mut site = site!();
    let change = pending_change(&mut site);
    let is_failing = |seen: &Seen| seen.path.starts_with("/api/v1/services?");
    let proxy = Proxy::with(move |seen| {
        if is_failing(seen) {
            Fate::Answer(503)
        } else {
            Fate::Pass
        }
    });
    let run = proxy.ekn(&site, "kubeapply --prune --timeout 3s").fails();
    run.says("could not be searched, so nothing was deleted")
        .says("services: HTTP 503");
    assert!(change.stale.iter().all(|object| site.has(object)));
    site.apply("--prune");
    change.assert_converged(&site);
}

#[test]
fn killed_at_any_write_it_has_deleted_nothing_wrongly_and_the_next_run_converges() {
    // Of 15 writes, the last three are deletions.
    for last_write in [1, 6, 11, 12, 13, 14] {
        let mut site = site!();
        let change = pending_change(&mut site);
        let uids = |site: &Site| {
            let survivors = change.declared[..10].iter().chain([&change.foreign]);
            Vec::from_iter(survivors.map(|o| site.live(o)["metadata"]["uid"].clone()))
        };
        let before = uids(&site);
        let writes = AtomicUsize::new(0);
        let proxy = Proxy::with(move |seen| {
            let is_late = seen.is_write() && writes.fetch_add(1, Ordering::Relaxed) >= last_write;
            if is_late {
                Fate::Throttle(30)
            } else {
                Fate::Pass
            }
        });
        let mut command = proxy.ekn(&site, "kubeapply --prune --no-lock").into_std();
        let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        eventually("it has got that far", || {
            proxy.count(Seen::is_write) > last_write
        });
        child.kill().unwrap();
        child.wait().unwrap();

        let deleted = change
            .stale
            .iter()
            .filter(|object| !site.has(object))
            .count();
        assert_eq!(deleted, last_write.saturating_sub(12));
        site.apply("--prune");
        change.assert_converged(&site);
        assert_eq!(uids(&site), before);
    }
}

#[test]
fn a_webhook_that_is_not_serving_yet_is_waited_for_within_a_limit() {
    let mut site = site!();
    let webhook = json!({ "webhooks": [{
        "name": "check.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": { "service": { "namespace": site.name, "name": "absent" } },
        "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": site.name } },
        "rules": [{ "apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"] }],
    }] });
    let kind = "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration";
    let webhook = unscoped(kind, &site.name, webhook);
    site.cluster.apply("test", &webhook);
    let map = site.config_map("a");
    site.declare([&map]);
    let is_refused = || {
        site.ekn("clusterdiff --timeout 1s")
            .run()
            .stderr
            .contains("failed calling webhook")
    };
    eventually("the webhook counts", is_refused);

    let proxy = Proxy::recording();
    let run = proxy.ekn(&site, "kubeapply");
    let run = std::thread::spawn(|| run.ok());
    eventually("it has tried again", || proxy.count(Seen::is_write) > 2);
    site.cluster.apply(
        "test",
        &with(&webhook, "/webhooks/0/failurePolicy", "Ignore"),
    );
    run.join().unwrap();
    assert!(site.has(&map));
}

#[test]
fn a_barrier_is_applied_concurrently_up_to_the_limit() {
    let mut site = site!();
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = Arc::clone(&most);
    let proxy = Proxy::with(move |seen| {
        if seen.is_write() {
            peak.fetch_max(now.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            eventually("three are under way", || peak.load(Ordering::SeqCst) >= 3);
            now.fetch_sub(1, Ordering::SeqCst);
        }
        Fate::Pass
    });
    proxy
        .ekn(
            site.declare(&site.config_maps(12)),
            "kubeapply --concurrency 3",
        )
        .ok();
    assert_eq!(most.load(Ordering::SeqCst), 3);
}
