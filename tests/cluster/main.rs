//! The verbs that touch a cluster, against a real kube-apiserver.

#[macro_use]
#[path = "../support/mod.rs"]
mod support;

/// A [`site::Site`] on the shared cluster, or a skip.
macro_rules! site {
    () => {{
        needs!("etcd", "kube-apiserver");
        crate::site::Site::new()
    }};
}

mod apply;
mod objects;
mod site;
