//! `deploy` pushes and checks; `commit` and `rollback` check.

use std::net::TcpListener;

use serde_json::json;

use crate::site::Site;
use crate::support::{FileServer, which};

const DEPLOY: &str = "deploy --no-verify";

#[test]
fn nothing_is_committed_until_the_cache_serves_the_whole_closure() {
    needs!("nix", "git");
    for over_http in [false, true] {
        let site = Site::new();
        let server = FileServer::serve(site.project.join("cache"));
        let uri = if over_http {
            server.url()
        } else {
            site.store("cache")
        };
        let cache = json!({ "cacheTo": [uri], "assertCached": [uri] });
        let naming = |text: &str| site.bundle(text, cache.clone());
        let bundle = naming(&format!("PATH=\n{}/bin:/bin", site.app));
        for words in ["commit", "deploy --no-verify --no-cache-push"] {
            site.ekn(&bundle, words)
                .fails()
                .says("ConfigMap shop/web")
                .says(&site.app);
        }
        assert_eq!(site.commits(), 0);
        site.ekn(&bundle, DEPLOY)
            .words("--no-cache-push --cache-push")
            .ok();
        assert!(site.has("cache", &site.app) && site.has("cache", &site.library));
        assert_eq!(site.commits(), 1);

        // Nix has just seen both paths there, and must not answer from memory.
        site.evict("cache", &site.library);
        let bundle = naming(&format!("See {}.", site.app));
        let gap = format!("{} needs {}", site.app, site.library);
        site.ekn(&bundle, "commit").fails().says(&gap);
        site.ekn(&naming("nothing"), "commit").ok();
        site.ekn(&bundle, "rollback")
            .fails()
            .says("shop/ConfigMap/web.yaml")
            .says(&gap);
        assert_eq!(site.commits(), 2);
        site.ekn(&bundle, DEPLOY).ok();
        site.ekn(&bundle, "rollback --steps-back 2").ok();
        assert_eq!(server.requests().is_empty(), !over_http);
    }
}

#[test]
fn caches_serve_together_and_the_local_store_is_not_one() {
    needs!("nix", "git");
    let site = Site::new();
    let (a, b) = (site.store("a"), site.store("b"));
    site.ekn(
        &site.bundle(&site.app, json!({ "cacheTo": [a, b] })),
        DEPLOY,
    )
    .ok();
    site.evict("a", &site.library);
    site.evict("b", &site.app);
    let commit = |stores: &[&str]| {
        site.ekn(
            &site.bundle(&site.app, json!({ "assertCached": stores })),
            "commit",
        )
    };
    commit(&[&a]).fails();
    commit(&[&b]).fails();
    commit(&["no-such-scheme://x", &b, &a]).ok();
    commit(&["auto", "daemon", "local"])
        .fails()
        .says("does not count as a cache");
    commit(&[]).ok();
}

#[test]
fn a_failed_push_stops_the_deploy_unless_allowed_and_the_check_always_does() {
    needs!("nix", "git");
    let site = Site::new();
    let server = FileServer::serve(site.project.join("locked"));
    server.ask_for("me", "right");
    let (locked, open) = (
        server.url().replace("//", "//me:wrong-horse-battery@"),
        site.store("open"),
    );
    let deploy = |checked: &str, flags: &str| {
        let cache = json!({ "cacheTo": [locked, open], "assertCached": [checked] });
        site.ekn(&site.bundle(&site.app, cache), DEPLOY)
            .words(flags)
    };
    let failure = format!("cannot push to {}", server.url());
    deploy(&open, "")
        .fails()
        .says(&format!("error: {failure}"))
        .never_says("wrong-horse");
    let refused = deploy(&locked, "--cache-allow-failure").fails();
    refused
        .says("the caches cannot serve")
        .never_says("wrong-horse");
    assert_eq!(site.commits(), 0);
    deploy(&open, "--cache-allow-failure")
        .ok()
        .says(&format!("warning: {failure}"));
}

#[test]
fn a_store_that_never_answers_is_given_up() {
    needs!("nix", "git");
    let site = Site::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let uri = format!("http://{}", silent.local_addr().unwrap());
    let bundle = site.bundle(
        &site.app,
        json!({ "cacheTo": [uri], "assertCached": [uri], "cacheTimeoutSec": 1 }),
    );
    for words in [DEPLOY, "commit"] {
        site.ekn(&bundle, words)
            .fails()
            .says("did not finish in 1 s");
    }
}

#[test]
fn a_path_counts_in_a_raw_file_a_variable_or_a_units_annotation_though_nobody_built_it() {
    needs!("nix", "git");
    let site = Site::new();
    let path = |name| format!("/nix/store/0123456789abcdfghijklmnpqrsvwxyz-{name}");
    let uri = site.store("cache");
    let mut bundle = site.bundle(
        "${used}",
        json!({ "cacheTo": [uri], "assertCached": [uri] }),
    );
    let variables = json!({ "used": path("variable"), "use": path("unused") });
    bundle["settings"]["postBuild"] =
        json!({ "enable": true, "by": "flux", "substitute": variables });
    bundle["settings"]["units"]["a"] =
        json!({ "path": "a", "stamp": { "annotations": { "a": path("stamp") } } });
    let raw = format!(
        "{{ apiVersion: v1, kind: ConfigMap, metadata: {{ name: raw }}, data: {{ a: {} }} }}",
        path("raw")
    );
    bundle["rawFiles"] = json!([{ "name": "raw.yaml", "text": raw, "unit": "a" }]);
    let refused = site
        .ekn(&bundle, DEPLOY)
        .fails()
        .says("cannot serve 3 store paths");
    refused
        .says(&path("variable"))
        .says(&path("stamp"))
        .says(&path("raw"));

    bundle["settings"]["cache"]["assertCached"] = json!([]);
    site.ekn(&bundle, DEPLOY).ok().says("are not pushed");
}

#[test]
fn ssh_accepts_a_new_host_unless_the_user_has_said_otherwise() {
    needs!("nix", "git");
    let site = Site::new();
    let nix = which("nix").unwrap();
    let script = format!("printf %s \"$NIX_SSHOPTS\" > options; exec {nix:?} \"$@\"");
    site.project.script("bin/nix", &script);
    for (accept, given, expected) in [
        (true, "-p 2", "-p 2 -o StrictHostKeyChecking=accept-new"),
        (
            true,
            "-oStrictHostKeyChecking=yes",
            "-oStrictHostKeyChecking=yes",
        ),
        (false, "", ""),
    ] {
        let cache = json!({ "cacheTo": [site.store("cache")], "cacheAcceptNewHostKeys": accept });
        let deploy = site
            .ekn(&site.bundle(&site.app, cache), DEPLOY)
            .env("NIX_SSHOPTS", given);
        deploy.first_on_path(site.project.join("bin")).ok();
        assert_eq!(site.project.read("options"), expected);
    }
}
