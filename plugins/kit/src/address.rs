//! Web addresses as people type them.

use std::net::Ipv4Addr;

/// The address with the scheme that it lacks, or none if it does not start with a host.
///
/// Loopback is `http`, and any other host `https`. A port other than 443 does not say which, so it gets `for_a_port`.
pub fn with_scheme(typed: &str, for_a_port: &str) -> Option<String> {
    if typed.starts_with("//") {
        return Some(format!("https:{typed}"));
    }
    let start = typed.split(['/', '?', '#']).next().unwrap_or_default();
    let (host, port) = start.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?))).unzip();
    let host = host.unwrap_or(start);
    let is_loopback = ["localhost", "[::1]"].contains(&host) || host.parse().is_ok_and(|ip: Ipv4Addr| ip.is_loopback());
    let scheme = match port {
        Some(443) => "https",
        _ if is_loopback => "http",
        // Whatever it seemed to be, it is now a host and a port.
        Some(_) => for_a_port,
        None if host.contains('.') && !host.starts_with('.') && !host.contains(':') => "https",
        None => return None,
    };
    Some(format!("{scheme}://{typed}"))
}

#[cfg(test)]
mod tests {
    use super::with_scheme;

    #[test]
    fn the_host_and_the_port_choose_the_scheme() {
        for (typed, scheme) in [
            ("docs.test/a?b=c://d", Some("https")),
            ("docs.test:443", Some("https")),
            ("docs.test:8080/a", Some("either")),
            ("app:3000", Some("either")),
            ("127.0.0.1", Some("http")),
            ("[::1]/a", Some("http")),
            ("localhost:3000", Some("http")),
            ("http://docs.test:80", None),
            ("data:text.html", None),
            ("./a.html", None),
            ("readme", None),
        ] {
            assert_eq!(with_scheme(typed, "either"), scheme.map(|scheme| format!("{scheme}://{typed}")));
        }
    }
}
