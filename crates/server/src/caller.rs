//! Who is asking: the operator, or a visitor at some address.

use crate::refusal::{Refusal, Result};
use crate::{Config, Service, admission};
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_net::{ChosenBy, Target, parse_url};
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use ipnet::IpNet;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use subtle::ConstantTimeEq;
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

const URL_BYTES: usize = 4096;

/// The other end of the connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Operator,
    Visitor(IpAddr),
}

/// Refuses anyone else.
pub struct Operator;

impl Caller {
    /// The operator is not limited.
    pub async fn admit(self, service: &Service) -> Result<Option<OwnedSemaphorePermit>> {
        match self {
            Self::Operator => Ok(None),
            Self::Visitor(client) => admission::admit(service, client).await.map(Some),
        }
    }

    /// Only the operator's URLs count as typed.
    pub fn choice(self) -> ChosenBy {
        if self == Self::Operator { ChosenBy::User } else { ChosenBy::Stranger }
    }

    /// Always a URL, never a file.
    pub fn target(self, url: Url) -> Target {
        let mut target = Target::untrusted(url);
        target.chosen_by = self.choice();
        target
    }
}

pub fn web_url(text: &str) -> Result<Url> {
    match text.trim() {
        text if text.len() > URL_BYTES => Err(Refusal::bad(format!("A URL may have {URL_BYTES} bytes."))),
        text => parse_url(text)
            .map_err(|_| Refusal::bad("That is not an HTTP or HTTPS URL. Give one such as https://agent.example.com.")),
    }
}

impl FromRequestParts<Arc<Service>> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self> {
        let Peer(peer) = *parts.extensions.get().expect("the listener names the peer");
        // Other schemes belong to a proxy in front.
        let credentials = header(&parts.headers, "authorization").and_then(|value| value.split_once(' '));
        match credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            None => Ok(Self::Visitor(client_of(forwarded_for(peer, &parts.headers, &service.config.trusted_proxies)))),
            Some(_) if is_cross_site(&parts.headers) => {
                Err(Refusal::new(StatusCode::FORBIDDEN, "Operator requests from another site are refused."))
            }
            Some((_, token)) if is_the_token(token.trim(), &service.config) => Ok(Self::Operator),
            Some(_) => Err(Refusal::new(StatusCode::UNAUTHORIZED, "That is not the operator's token.")),
        }
    }
}

impl FromRequestParts<Arc<Service>> for Operator {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self> {
        match Caller::from_request_parts(parts, service).await? {
            Caller::Operator => Ok(Self),
            Caller::Visitor(_) => Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                "This needs the operator's token, as `Authorization: Bearer`.",
            )),
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    str::from_utf8(headers.get(name)?.as_bytes()).ok()
}

/// Digests are compared, so that not even the length shows.
fn is_the_token(given: &str, config: &Config) -> bool {
    sha256_hex(given.as_bytes()).as_bytes().ct_eq(sha256_hex(config.token.as_bytes()).as_bytes()).into()
}

fn is_cross_site(headers: &HeaderMap) -> bool {
    match (header(headers, "sec-fetch-site"), header(headers, "origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").map(|(_, host)| host) != header(headers, "host"),
        (None, None) => false,
    }
}

/// Read from the right, and only as far as trusted proxies vouch for it.
fn forwarded_for(peer: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> IpAddr {
    let values = headers.get_all("x-forwarded-for").into_iter().rev();
    let mut hops = values.flat_map(|value| value.as_bytes().rsplit(|byte| *byte == b','));
    let parse = |hop: &[u8]| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().ok().or_else(|| Some(hop.parse::<std::net::SocketAddr>().ok()?.ip()))
    };
    let mut client = peer;
    while is_proxy(client, proxies)
        && let Some(hop) = hops.next().and_then(parse)
    {
        client = hop;
    }
    client
}

pub fn is_proxy(address: IpAddr, proxies: &[IpNet]) -> bool {
    proxies.iter().any(|range| range.contains(&address.to_canonical()))
}

/// One IPv6 subscriber has a whole /64.
pub fn client_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(peer: &str, forwarded: &str) -> String {
        let headers = HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
        client_of(forwarded_for(peer.parse().unwrap(), &headers, &["10.0.0.0/8".parse().unwrap()])).to_string()
    }

    #[test]
    fn forwarded_addresses_count_only_from_a_trusted_proxy() {
        assert_eq!(client("192.0.2.1", "192.0.2.9"), "192.0.2.1");
        assert_eq!(client("::ffff:10.0.0.1", "192.0.2.8, 192.0.2.9:4000, 10.0.0.2"), "192.0.2.9");
        assert_eq!(client("10.0.0.1", "192.0.2.8, nonsense"), "10.0.0.1");
    }

    #[test]
    fn an_ipv6_client_is_its_network() {
        assert_eq!(client("2001:db8:1:2:3:4:5:6", ""), "2001:db8:1:2::");
        assert_eq!(client("::ffff:192.0.2.1", ""), "192.0.2.1");
    }
}
