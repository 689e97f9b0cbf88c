//! The interfaces of a card, and how each would be called.

use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::card::Card;
use a2a_evidence_core::card::endpoints::{Binding, Endpoint};
use a2a_evidence_core::text::{abridge, quote};
use a2a_evidence_core::{address, limits};
use std::collections::HashSet;
use url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    V1,
    Legacy,
}

#[derive(Clone, Debug)]
pub struct Interface {
    /// Its index among the card's endpoints.
    pub endpoint: usize,
    /// These three are fit to be shown.
    pub url: String,
    pub binding: String,
    pub version: String,
    /// How to call it, or why it is not called.
    pub plan: Result<Plan, String>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub binding: Binding,
    pub version: Version,
    pub tenant: Option<String>,
    pub url: Url,
    /// A gRPC `host:port` does not say whether it has TLS. This is the second guess.
    pub other_url: Option<Url>,
}

pub fn interfaces(card: Card, only: Option<Version>) -> Vec<Interface> {
    let (mut seen, mut planned) = (HashSet::new(), 0);
    let mut interfaces = Vec::new();
    for (index, endpoint) in card.endpoints().iter().enumerate() {
        let binding = endpoint.core_binding().map(Binding::name).or(endpoint.binding).unwrap_or_default();
        let declared = endpoint.version.unwrap_or(if endpoint.is_legacy { "0.3" } else { "1.0" });
        let version = declared.splitn(3, '.').take(2).collect::<Vec<_>>().join(".");
        if !seen.insert((endpoint.address, binding, version.clone(), endpoint.tenant)) {
            continue;
        }
        let mut plan = plan(endpoint, &version, only);
        planned += usize::from(plan.is_ok());
        if planned > limits::INTERFACES {
            plan = Err(format!("Only {} interfaces are probed.", limits::INTERFACES));
        }
        if interfaces.len() >= limits::LISTED_INTERFACES && plan.is_err() {
            continue;
        }
        let [url, binding, version] = [endpoint.address, binding, &version].map(|text| abridge(text, 300));
        interfaces.push(Interface { endpoint: index, url, binding, version, plan });
    }
    interfaces
}

fn plan(endpoint: &Endpoint, declared: &str, only: Option<Version>) -> Result<Plan, String> {
    let version = match declared {
        "1.0" => Version::V1,
        // The methods of 0.3 date from 0.2.
        "0.3" | "0.2" => Version::Legacy,
        other => return Err(format!("Version {} is not probed.", quote(other))),
    };
    if only.is_some_and(|only| only != version) {
        return Err(Advice::OnlyVersion.to_string());
    }
    let binding = match (endpoint.core_binding(), version) {
        (Some(Binding::Grpc), Version::Legacy) => return Err("gRPC is probed only in v1.0.".to_owned()),
        (Some(binding), _) => binding,
        (None, _) => return Err(format!("The binding {} is not probed.", quote(endpoint.binding.unwrap_or_default()))),
    };
    let mut url = endpoint.url().map_err(|why| format!("The address {why}."))?;
    // Credentials in a card are not ours to use.
    let _ = (url.set_username(""), url.set_password(None));
    let mut other_url = None;
    if !address::is_web(&url) {
        let with_scheme =
            |scheme| Url::parse(&format!("{scheme}://{}:{}", url.host_str()?, url.port_or_known_default()?)).ok();
        let (secure, plain) = (with_scheme("https"), with_scheme("http"));
        let (first, second) = if endpoint.address.starts_with("grpcs:") || address::has_public_host(&url) {
            (secure, None)
        } else if address::is_loopback(&url) {
            (plain, secure)
        } else {
            (secure, plain)
        };
        (url, other_url) = (first.ok_or("The address has no valid host and port.")?, second);
    }
    Ok(Plan { binding, version, tenant: endpoint.tenant.map(str::to_owned), url, other_url })
}
