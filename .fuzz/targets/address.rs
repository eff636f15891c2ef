//! A password in a URL is read back for a proxy, never shown for a store, and noticed for a chart.
//! `NO_PROXY` exempts a server if one entry does, and a network holds what ipnet says that it holds.
//! The input is three lines: a host, `NO_PROXY` and a password.
#![no_main]

use std::net::IpAddr;

use ekn::fuzz::{is_proxied, proxy_login, shown_store};
use ekn::pin::chart::Location;
use ipnet::IpNet;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.splitn(3, '\n');
    let [host, no_proxy, password] = [(); 3].map(|()| lines.next().unwrap_or_default());

    let server = format!("https://{host}");
    if let Some(verdict) = is_proxied(&server, no_proxy) {
        let each = |entry| is_proxied(&server, entry) == Some(true);
        assert_eq!(verdict, no_proxy.split(',').all(each));
        assert_eq!(is_proxied(&server, &format!("{no_proxy},*")), Some(false));
    }
    if let (Ok(address), Ok(network)) = (host.parse::<IpAddr>(), no_proxy.parse::<IpNet>()) {
        let server = format!("https://{}", std::net::SocketAddr::new(address, 6443));
        let is_direct = address.is_loopback() || network.contains(&address);
        assert_eq!(is_proxied(&server, &network.to_string()), Some(!is_direct));
    }

    let _ = (Location::parse(host, None), shown_store(host));
    let encoded = utf8_percent_encode(password, NON_ALPHANUMERIC);
    let login = proxy_login(&format!("http://me:{encoded}@proxy.example:3128"));
    assert_eq!(login, Some(("me".to_owned(), password.to_owned())));
    // A slash would end the host, and make the rest a path.
    let url = format!("https://me:{}@a.example/b", password.replace('/', "%2F"));
    assert_eq!(shown_store(&url), "https://a.example/b");
    assert!(Location::parse(&url, Some("c")).unwrap().holds_a_password());
});
