//! Kubeconfigs work as in kubectl.

use std::fs;

use serde_json::{Value, json};

use crate::objects::with;
use crate::proxy::{Fate, Proxy};
use crate::site::Site;
use crate::support::Cmd;

pub(crate) fn admin(site: &Site) -> Value {
    serde_json::from_slice(&fs::read(&site.cluster.kubeconfig).unwrap()).unwrap()
}

/// `ekn` with these words and `config` as its kubeconfig, which is in a folder of its own.
pub(crate) fn using(site: &Site, config: &Value, words: &str) -> Cmd {
    site.project.write("kube/config", config.to_string());
    site.ekn(words).env("KUBECONFIG", "kube/config")
}

fn with_plugin(site: &Site, script: &str) -> Value {
    site.project.script("kube/login", script);
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "./login",
        "interactiveMode": "Never",
        "env": [{ "name": "TOKEN", "value": site.cluster.token }],
    });
    with(&admin(site), "/users/0/user", json!({ "exec": exec }))
}

#[test]
fn the_files_of_kubeconfig_are_merged_and_the_first_definition_wins() {
    let site = site!();
    let config = admin(&site);
    let first = json!({ "users": config["users"], "current-context": "" });
    let second = with(&config, "/users/0/user/token", "wrong");
    site.project.write("first", first.to_string());
    site.project.write("second", second.to_string());
    site.ekn("kubeapply")
        .env("KUBECONFIG", "first:missing::second")
        .ok();
    let refused = site
        .ekn("kubeapply")
        .env("KUBECONFIG", "second:first")
        .fails();
    refused.says("did not accept the kubeconfig's credentials");
}

#[test]
fn the_home_folders_file_is_the_default_and_the_flag_beats_the_variable() {
    let site = site!();
    let at_home = || {
        site.ekn("kubeapply")
            .env_remove("KUBECONFIG")
            .env("HOME", site.project.path())
    };
    at_home().fails().says("there is no kubeconfig");
    site.project.write(".kube/config", admin(&site).to_string());
    at_home().ok();
    site.ekn("kubeapply --kubeconfig absent")
        .fails()
        .says("cannot read absent");
}

#[test]
fn a_context_is_chosen_by_name() {
    let site = site!();
    let config = with(&admin(&site), "/current-context", "gone");
    using(&site, &config, "kubeapply --context throwaway").ok();
    let refused = using(&site, &config, "kubeapply").fails();
    refused
        .says("no context \"gone\"")
        .says("one of: throwaway");
}

#[test]
fn an_exec_plugin_beside_the_file_supplies_the_token() {
    let site = site!();
    let script = r#"echo "{\"apiVersion\":\"client.authentication.k8s.io/v1\",\"kind\":\"ExecCredential\",\"status\":{\"token\":\"$TOKEN\"}}""#;
    using(&site, &with_plugin(&site, script), "kubeapply").ok();
}

#[test]
fn neither_a_failing_plugin_nor_a_broken_file_shows_a_credential() {
    let site = site!();
    let token = &site.cluster.token;
    let config = with_plugin(&site, "echo $TOKEN; echo please log in >&2; exit 1");
    using(&site, &config, "kubeapply")
        .fails()
        .says("please log in")
        .never_says(token);

    site.project.write(
        "broken",
        format!("users:\n- name: a\n  user: [token: {token}\n"),
    );
    let refused = site.ekn("kubeapply --kubeconfig broken").fails();
    refused.says("broken is not a kubeconfig").never_says(token);
}

#[test]
fn a_proxy_url_is_used_and_the_ambient_proxy_spares_loopback() {
    let site = site!();
    let proxy = Proxy::recording();
    site.ekn("kubeapply").env("HTTPS_PROXY", &proxy.url).ok();
    assert!(proxy.take().is_empty());

    let config = with(&admin(&site), "/clusters/0/cluster/proxy-url", &*proxy.url);
    using(&site, &config, "kubeapply").ok();
    assert_eq!(proxy.take()[0].method, "CONNECT");
}

#[test]
fn an_untrusted_certificate_is_refused_at_once() {
    let site = site!();
    let other = rcgen::generate_simple_self_signed(["other".to_owned()]).unwrap();
    site.project.write("kube/ca.crt", other.cert.pem());
    let cluster = json!({ "server": site.cluster.url, "certificate-authority": "ca.crt" });
    let config = with(&admin(&site), "/clusters/0/cluster", cluster);
    let refused = using(&site, &config, "kubeapply").fails();
    refused
        .says("cannot reach")
        .says("certificate")
        .never_says("trying again");
}

#[test]
fn a_server_without_aggregated_discovery_is_understood() {
    let mut site = site!();
    let proxy = Proxy::with(|_| Fate::PlainJson);
    let (map, web) = (site.config_map("a"), site.deployment("web"));
    proxy.ekn(site.declare([&map, &web]), "kubeapply").ok();
    proxy
        .ekn(site.declare([&map]), "kubeapply --prune")
        .ok()
        .says("1 unchanged, 1 pruned");
    assert!(proxy.count(|seen| seen.path == "/apis/apps/v1") > 0);
}

#[test]
fn a_token_file_may_end_in_a_newline() {
    let site = site!();
    let user = json!({ "tokenFile": "token" });
    let config = with(&admin(&site), "/users/0/user", user);
    for end in ["", "\n", "\r\n"] {
        (site.project).write("kube/token", format!("{}{end}", site.cluster.token));
        using(&site, &config, "kubeapply").ok();
    }
}

#[test]
fn a_server_that_is_no_url_is_refused() {
    let site = site!();
    let server = site.cluster.url.trim_start_matches("https://");
    let config = with(&admin(&site), "/clusters/0/cluster/server", server);
    let refused = using(&site, &config, "kubeapply").exits(1);
    refused.says("`server`").says("Begin it with https://");
}
