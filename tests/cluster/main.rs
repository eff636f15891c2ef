//! The commands that touch a cluster, against a real kube-apiserver.

#[macro_use]
#[path = "../support/mod.rs"]
pub mod support;

/// A [`site::Site`] on the shared cluster, or a skip.
macro_rules! site {
    () => {{
        needs!("etcd", "kube-apiserver");
        crate::site::Site::new()
    }};
}

mod apply;
mod certificates;
mod collected;
mod configuration;
mod controllers;
mod credentials;
mod delete;
mod deleting;
mod diff;
mod faults;
mod gates;
mod health;
mod history;
mod hooks;
mod immutable;
mod kubeconfig;
mod layers;
mod lock;
mod managers;
mod objects;
mod owners;
mod protected;
mod proxy;
mod prune;
mod quirks;
mod races;
mod random;
mod reads;
mod released;
mod releases;
mod repeat;
mod settled;
mod shared;
mod site;
mod status;
mod terminal;
mod throttling;
mod tunnels;
mod uid_check;
mod units;
mod wait;
