//! Which addresses and host names are public. Pure: nothing here resolves or connects.

use ipnet::{Ipv4Net, Ipv6Net};
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use url::{Host, Url};

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// From IANA's special-purpose address registries.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),       // this network
    v4(10, 0, 0, 8),      // private
    v4(100, 64, 0, 10),   // carrier-grade NAT
    v4(127, 0, 0, 8),     // loopback
    v4(169, 254, 0, 16),  // link-local, with cloud metadata services
    v4(172, 16, 0, 12),   // private
    v4(192, 0, 0, 24),    // protocol assignments
    v4(192, 0, 2, 24),    // documentation
    v4(192, 88, 99, 24),  // 6to4 relays
    v4(192, 168, 0, 16),  // private
    v4(198, 18, 0, 15),   // benchmarking
    v4(198, 51, 100, 24), // documentation
    v4(203, 0, 113, 24),  // documentation
    v4(224, 0, 0, 3),     // multicast, reserved and broadcast
];

/// Azure's platform endpoint is reachable only from inside a virtual machine.
const AZURE_PLATFORM: Ipv4Addr = Ipv4Addr::new(168, 63, 129, 16);

/// RFC 6052: the last 32 bits are the IPv4 address that a gateway connects to.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

const GLOBAL_UNICAST: Ipv6Net = v6(0x2000, 0, 3);
const SPECIAL_V6: [Ipv6Net; 4] = [
    v6(0x2001, 0, 23),     // protocol assignments, with Teredo
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x2002, 0, 16),     // 6to4
    v6(0x3fff, 0, 20),     // documentation
];

const INTERNAL_SUFFIXES: [&str; 11] =
    ["localhost", "localdomain", "local", "internal", "intranet", "lan", "corp", "home", "home.arpa", "svc", "consul"];

/// RFC 2606. They stand for public names in examples and tests.
const STAND_IN_SUFFIXES: [&str; 3] = ["example", "test", "invalid"];

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(ip) => ip != AZURE_PLATFORM && !SPECIAL_V4.iter().any(|net| net.contains(&ip)),
        IpAddr::V6(ip) if NAT64.contains(&ip) => is_public(Ipv4Addr::from_bits(ip.to_bits() as u32).into()),
        IpAddr::V6(ip) => GLOBAL_UNICAST.contains(&ip) && !SPECIAL_V6.iter().any(|net| net.contains(&ip)),
    }
}

/// The host of `url`, when it is written as an address.
pub fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(ip) => Some(ip.into()),
        Host::Ipv6(ip) => Some(ip.into()),
        Host::Domain(_) => None,
    }
}

/// The host of `url` without the root label's dot.
pub fn host_name(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// An origin as policies name it. `example.com.` is the same host as `example.com`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OriginName {
    host: String,
    is_https: bool,
    /// `None` for the scheme's own.
    port: Option<u16>,
}

impl OriginName {
    /// The origin of an HTTP or HTTPS URL.
    pub fn of(url: &Url) -> Self {
        Self { host: host_name(url).to_owned(), is_https: url.scheme() == "https", port: url.port() }
    }

    /// `None` unless `text` is one web origin, without a path.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        let is_bare = url.as_str() == url.origin().ascii_serialization() + "/" && !url.as_str().contains('*');
        (is_web(&url) && is_bare).then(|| Self::of(&url))
    }
}

/// The URLs that a pin is for: an origin, whose host may be `*.example.com`, and a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UrlPattern {
    origin: OriginName,
    path: Vec<String>,
}

/// Servers differ in what they take for the same path, and no spelling may lead out from under a pin.
fn segments(path: &str) -> Vec<String> {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy().to_lowercase();
    let mut segments = Vec::new();
    for segment in decoded.split(['/', '\\']).filter_map(|segment| segment.split(';').next()) {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment.to_owned()),
        }
    }
    segments
}

impl UrlPattern {
    /// `None` unless `origin` is one web origin, with at most a leading `*.`.
    pub(crate) fn new(origin: &str, path: &str) -> Option<Self> {
        let mut name = OriginName::parse(&origin.replacen("://*.", "://", 1))?;
        if origin.contains("://*.") {
            name.host.insert_str(0, "*.");
        }
        Some(Self { origin: name, path: segments(path) })
    }

    /// Reads what `Display` writes.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (origin, path) = text.split_at(text.match_indices('/').nth(2).map_or(text.len(), |(at, _)| at));
        Self::new(origin, path)
    }

    pub(crate) fn matches(&self, url: &Url) -> bool {
        (self.origin.is_https, self.origin.port) == (url.scheme() == "https", url.port()) && self.is_near(url)
    }

    /// Whether it would match under another scheme or port.
    pub(crate) fn is_near(&self, url: &Url) -> bool {
        host_matches(host_name(url), &self.origin.host)
            && (self.path.is_empty() || segments(url.path()).starts_with(&self.path))
    }

    /// Greater for the narrower of two patterns that match one URL.
    pub(crate) fn narrowness(&self) -> impl Ord + use<> {
        (!self.origin.host.starts_with('*'), self.origin.host.len(), self.path.len())
    }
}

impl fmt::Display for UrlPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.origin)?;
        self.path.iter().try_for_each(|segment| write!(formatter, "/{}", segment.replace('%', "%25")))
    }
}

/// `*.example.com` matches any subdomain, and not the domain itself.
pub fn host_matches(host: &str, pattern: &str) -> bool {
    pattern.strip_prefix("*.").map_or(host == pattern, |domain| is_below(host, domain))
}

impl fmt::Display for OriginName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}://{}", if self.is_https { "https" } else { "http" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

pub fn is_loopback(url: &Url) -> bool {
    match literal(url) {
        Some(ip) => ip.to_canonical().is_loopback(),
        None => host_name(url) == "localhost",
    }
}

/// Whether the host, as written, could be reached from the public internet.
pub fn has_public_host(url: &Url) -> bool {
    match literal(url) {
        Some(ip) => is_public(ip),
        None => {
            let name = host_name(url);
            let ends_in = |suffixes: &[&str]| suffixes.iter().any(|end| is_below(name, end));
            // Kubernetes writes `service.namespace:port`. Without a port, the suffix may just be newer than our list.
            let is_in_cluster = url.port().is_some()
                && !ends_in(&STAND_IN_SUFFIXES)
                && psl::suffix(name.as_bytes()).is_some_and(|suffix| !suffix.is_known());
            name.contains('.') && !ends_in(&INTERNAL_SUFFIXES) && !is_in_cluster
        }
    }
}

/// Whether `name` is a subdomain of `domain`.
pub fn is_below(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_ranges_are_not_public() {
        let special = "0.0.0.0 0.255.255.255 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 \
            169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1 192.88.99.1 192.168.1.1 \
            198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255 \
            168.63.129.16 :: ::1 ::ffff:10.0.0.1 ::ffff:8.8.8.8 ::10.0.0.1 64:ff9b::a00:1 100::1 \
            2001::1 2001:db8::1 2002:a00:1:: 3fff::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1";
        for address in special.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn their_neighbours_are() {
        let public = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 \
            128.0.0.0 169.253.255.255 172.15.255.255 172.32.0.0 192.0.1.1 192.169.0.0 198.17.255.255 \
            198.20.0.0 223.255.255.255 2001:200::1 2001:db9::1 2003::1 2606:4700::1 64:ff9b::808:808 3fff:1000::1";
        for address in public.split_whitespace() {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn only_this_machine_is_loopback() {
        let hosts = ["127.0.0.2", "[::1]", "[::ffff:127.0.0.1]", "localhost", "localhost.example.com", "10.0.0.1"];
        let found = hosts.map(|host| is_loopback(&format!("http://{host}/").parse().unwrap()));
        assert_eq!(found, [true, true, true, true, false, false]);
    }

    #[test]
    fn hosts_are_judged_as_a_client_would_parse_them() {
        let public = |host: &str| has_public_host(&format!("https://{host}/").parse().unwrap());
        let internal = "localhost LOCALHOST. a.localhost agent a.ns.svc a.ns.svc.cluster.local \
            2130706433 0x7f.1 [::ffff:7f00:1] host.docker.internal a.service.consul controller.agents:8083";
        for host in internal.split_whitespace() {
            assert!(!public(host), "{host}");
        }
        for host in
            ["example.com", "localhost.example.com", "example.milan", "example.com:8443", "agent.test:8443", "8.8.8.8"]
        {
            assert!(public(host), "{host}");
        }
    }
}
