//! The endpoints that a card advertises, in either version's fields.

use super::Card;
use crate::address;
use crate::json::Json;
use std::collections::HashSet;
use url::Url;

/// The bindings that the specification defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// `JSONRPC`.
    JsonRpc,
    /// `GRPC`.
    Grpc,
    /// `HTTP+JSON`.
    Rest,
}

const SPELLINGS: [(&str, Binding); 7] = [
    ("jsonrpc", Binding::JsonRpc),
    ("httpjson", Binding::Rest),
    ("grpc", Binding::Grpc),
    ("jsonrpchttp", Binding::JsonRpc),
    ("rest", Binding::Rest),
    ("httpjsonrest", Binding::Rest),
    ("httprest", Binding::Rest),
];

/// Stands for `grpc`, `mqtt` and the like in a parsed URL. Its hosts parse as web hosts do, and
/// unlike `http` and `ws` it does not claim that the connection is unencrypted.
const OTHER_SCHEME: &str = "wss";

#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    /// The string that holds the address.
    pub node: &'a Json<'a>,
    pub address: &'a str,
    pub binding: Option<&'a str>,
    pub version: Option<&'a str>,
    pub tenant: Option<&'a str>,
    /// From `url` or `additionalInterfaces`.
    pub is_legacy: bool,
}

impl Binding {
    /// The binding that `name` stands for, however it is spelled.
    pub fn spelled(name: &str) -> Option<Self> {
        let letters = || name.chars().take(32).filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase());
        let (_, binding) = SPELLINGS.iter().find(|(spelling, _)| letters().eq(spelling.chars()))?;
        Some(*binding)
    }

    /// As a card must spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonRpc => "JSONRPC",
            Self::Grpc => "GRPC",
            Self::Rest => "HTTP+JSON",
        }
    }
}

/// An absolute HTTP or HTTPS URL, or what is wrong with the text.
pub(crate) fn parse_web_address(text: &str) -> Result<Url, &'static str> {
    let url = parse_absolute(text)?;
    if address::is_web(&url) { Ok(url) } else { Err("is not an HTTP or HTTPS URL") }
}

/// The first endpoint at each address, with where a client would connect.
pub(crate) fn distinct_addresses<'a>(endpoints: &[Endpoint<'a>]) -> Vec<(Endpoint<'a>, Result<Url, &'static str>)> {
    let mut seen = HashSet::new();
    let with_urls = endpoints.iter().map(|endpoint| (*endpoint, endpoint.url()));
    with_urls.filter(|(endpoint, url)| seen.insert((endpoint.address, url.is_ok()))).collect()
}

/// Parses an absolute URL as strictly as most clients do. `Url::parse` alone repairs too much.
pub fn parse_absolute(text: &str) -> Result<Url, &'static str> {
    let Some((_, rest)) = text.split_once("://") else {
        return Err("is not an absolute URL");
    };
    if text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '\\') {
        return Err("contains a space, backslash or control character");
    }
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.rsplit('@').next().is_some_and(|host| host.contains(['{', '$', '<'])) {
        return Err("still holds a template placeholder");
    }
    if authority.is_empty() {
        return Err("has no host");
    }
    let url = Url::parse(text).map_err(|_| "has no valid host and port")?;
    if url.is_special() {
        return Ok(url);
    }
    // Under other schemes the host stays opaque text, which would hide an address such as `0x7f.1`.
    Url::parse(&format!("{OTHER_SCHEME}://{rest}")).map_err(|_| "has no valid host and port")
}

impl Endpoint<'_> {
    pub fn core_binding(&self) -> Option<Binding> {
        self.binding.and_then(Binding::spelled)
    }

    /// Whether it is offered to clients of version 1.0 or later.
    pub fn is_v1(&self) -> bool {
        !self.is_legacy && !self.version.is_some_and(|version| version.starts_with("0."))
    }

    /// Where a client would connect, or what is wrong with the address.
    pub fn url(&self) -> Result<Url, &'static str> {
        let binding = self.core_binding();
        if binding == Some(Binding::Grpc) {
            // A gRPC target is `host:port`. Behind the name of its resolver, the port may be left out.
            let is_port = |text: &str| text.parse::<u16>().is_ok();
            let resolved = self.address.strip_prefix("dns:").filter(|rest| !is_port(rest));
            let target = resolved.map_or(self.address, |rest| rest.strip_prefix("///").unwrap_or(rest));
            let has_port = target.rsplit_once(':').is_some_and(|(_, port)| is_port(port));
            if (has_port || resolved.is_some()) && !target.contains('/') {
                return parse_absolute(&format!("grpc://{target}"));
            }
            return parse_absolute(self.address);
        }
        if binding.is_some() { parse_web_address(self.address) } else { parse_absolute(self.address) }
    }
}

impl<'a> Card<'a> {
    /// Where a card without `preferredTransport` says, in a way that clients ignore, that `url` is not JSON-RPC.
    pub(crate) fn sign_of_another_transport(&self) -> Option<&'a Json<'a>> {
        let root = self.root;
        let is_another =
            |value: &&Json| value.as_str().and_then(Binding::spelled) != Some(Binding::JsonRpc) && !value.is_null();
        let is_about_it = |name: String| name.contains("transp") || name.contains("binding");
        let misnamed =
            root.members().iter().filter(|member| is_about_it(member.name.to_lowercase())).map(|member| &member.value);
        let at_the_url = root
            .field_items("additionalInterfaces")
            .iter()
            .filter(|extra| extra.field_str("url") == root.field_str("url"));
        let listed: Vec<&Json> = at_the_url.filter_map(|extra| extra.field("transport")).collect();
        let only_others = listed.first().copied().filter(|_| listed.iter().all(is_another));
        misnamed.filter(is_another).chain(only_others).next().filter(|_| root.field("preferredTransport").is_none())
    }

    /// All advertised endpoints, in order of preference, v1.0 interfaces first.
    pub fn endpoints(&self) -> Vec<Endpoint<'a>> {
        let root = self.root;
        let endpoint = |holder: &'a Json<'a>, binding, version, is_legacy: bool| {
            let node = holder.field("url")?;
            let tenant = holder.field_str("tenant").filter(|tenant| !is_legacy && !tenant.is_empty());
            Some(Endpoint { node, address: node.as_str()?, binding, version, tenant, is_legacy })
        };
        let current = root.field_items("supportedInterfaces").iter().map(|interface| {
            let binding = interface.field_str("protocolBinding").or(interface.field_str("transport"));
            endpoint(interface, binding, interface.field_str("protocolVersion"), false)
        });
        let version = root.field_str("protocolVersion");
        let transport = root.field_str("preferredTransport").unwrap_or("JSONRPC");
        let additional = root.field_items("additionalInterfaces").iter();
        current
            .chain([endpoint(root, Some(transport), version, true)])
            .chain(additional.map(|extra| endpoint(extra, extra.field_str("transport"), version, true)))
            .flatten()
            .collect()
    }
}
