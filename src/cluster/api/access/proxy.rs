//! Which proxy, if any, stands before a server.

use std::env;
use std::net::IpAddr;

use http::Uri;
use percent_encoding::percent_decode_str;

/// The library's own fallback, HTTPS_PROXY, takes no heed of NO_PROXY.
pub(super) fn from_environment(server: &Uri) -> Option<String> {
    ambient_proxy(server, |name| {
        let spellings = [name.to_owned(), name.to_lowercase()].map(env::var);
        spellings.into_iter().flatten().find(|v| !v.is_empty())
    })
}

/// The user and the password in a proxy's URL.
pub(super) fn login(url: &Uri) -> Option<(String, String)> {
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decoded(user), decoded(password)))
}

/// The proxy that the environment gives for `server`, by Go's rules.
pub(super) fn ambient_proxy(
    server: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let secure = server.scheme_str() != Some("http");
    let proxy = variable(if secure { "HTTPS_PROXY" } else { "HTTP_PROXY" })?;
    let host = server.host()?.trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(if secure { 443 } else { 80 });
    let local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let exceptions = variable("NO_PROXY").unwrap_or_default().to_lowercase();
    if local || (exceptions.split(',')).any(|entry| exempts(entry.trim(), &host, port)) {
        return None;
    }
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    Some(format!("{scheme}{proxy}"))
}

fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if let Some((network, length)) = entry.split_once('/') {
        let shared = match (network.parse(), host.parse()) {
            (Ok(IpAddr::V4(a)), Ok(IpAddr::V4(b))) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
            (Ok(IpAddr::V6(a)), Ok(IpAddr::V6(b))) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
            _ => return false,
        };
        return length.parse().is_ok_and(|length: u32| shared >= length);
    }
    let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
    let name = name.trim_matches(['[', ']']);
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(domain) => host.ends_with(&format!(".{domain}")),
        None => {
            name == "*" || host == name || (!name.is_empty() && host.ends_with(&format!(".{name}")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(server: &str, exceptions: &str) -> Option<String> {
        ambient_proxy(&server.parse().unwrap(), |name| match name {
            "HTTPS_PROXY" => Some("proxy.example:3128".to_owned()),
            "NO_PROXY" => Some(exceptions.to_owned()),
            _ => None,
        })
    }

    #[test]
    fn no_proxy_exempts_names_domains_ports_and_networks() {
        for (server, exceptions, direct) in [
            ("https://api.example.org", "", false),
            ("https://api.example.org", "other, example.org", true),
            ("https://api.example.org", ".example.org", true),
            ("https://example.org", ".example.org", false),
            ("https://badexample.org", "example.org", false),
            ("https://api.example.org:6443", "api.example.org:6443", true),
            ("https://api.example.org:6443", "api.example.org:443", false),
            ("https://192.0.2.9", "192.0.2.0/28", true),
            ("https://192.0.2.16", "192.0.2.0/28", false),
            ("https://[2001:db8::1]", "2001:db8::/32", true),
            ("https://api.example.org", "*", true),
            ("https://127.0.0.1:6443", "", true),
            ("http://api.example.org", "", true),
        ] {
            let expected = (!direct).then(|| "http://proxy.example:3128".to_owned());
            assert_eq!(
                proxy_for(server, exceptions),
                expected,
                "{server} {exceptions}"
            );
        }
    }
}
