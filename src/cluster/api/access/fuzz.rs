//! The private parsers of this folder, for [`crate::fuzz`].

use super::proxy;

pub fn is_proxied(server: &str, no_proxy: &str) -> Option<bool> {
    let variable = |name: &str| match name {
        "NO_PROXY" => Some(no_proxy.to_owned()),
        _ => Some("proxy.example".to_owned()),
    };
    Some(proxy::ambient_proxy(&server.parse().ok()?, variable).is_some())
}

pub fn proxy_login(url: &str) -> Option<(String, String)> {
    proxy::login(&url.parse().ok()?)
}
