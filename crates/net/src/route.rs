//! The clients for one target origin, and the guard that they connect through.

use crate::guard::Guard;
use crate::target::{ChosenBy, Target};
use crate::{Roots, explain, tls};
use a2a_evidence_core::report::{Certificate, Failure};
use a2a_evidence_core::{address, limits};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::tls::TlsInfo;
use reqwest::{Client, Response, redirect};
use rustls::sign::CertifiedKey;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use url::{Origin, Url};

/// Network settings, shared by all inspections of a run.
#[derive(Debug)]
pub struct Network {
    /// Certificates to trust besides the system's.
    pub roots: Roots,
    /// Lets a URL that someone else chose lead to an address that is not public.
    pub allow_private: bool,
    /// Opens no connection.
    pub offline: bool,
    /// For one retrieval. An inspection has 2.5 times as long.
    pub timeout: Duration,
    /// Further tries after a network fault, a timeout, 429 or 5xx.
    pub retries: u32,
    tls: OnceLock<tls::TlsClient>,
}

impl Network {
    /// `timeout`, up to a length that a clock can be moved by.
    pub fn retrieval_time(&self) -> Duration {
        self.timeout.min(Duration::from_secs(86_400))
    }
}

impl Default for Network {
    fn default() -> Self {
        let (roots, tls) = Default::default();
        Self { roots, allow_private: false, offline: false, timeout: limits::RETRIEVAL_TIME, retries: 0, tls }
    }
}

/// Targets may share a route, and so its connections, only if they have the same origin and were
/// chosen on the same word. A connection that a typed target opened has bypassed the address rule.
pub struct Route {
    /// The settings that it connects with.
    pub network: Arc<Network>,
    /// The target's origin.
    pub origin: Origin,
    /// Whose choice the target was.
    pub chosen_by: ChosenBy,
    guard: Guard,
    origin_is_proxied: bool,
    certificate: Option<Arc<CertifiedKey>>,
    /// By whether they are proxied, speak only HTTP/2, and show the certificate.
    clients: [[[OnceLock<Client>; 2]; 2]; 2],
    proxied_leaf: tls::LastLeaf,
}

/// How a client connects.
#[derive(Clone, Copy)]
pub struct Manner {
    /// It speaks HTTP/2 without asking first.
    pub is_http2_only: bool,
    /// It shows the target's client certificate to a server that asks for one.
    pub shows_certificate: bool,
}

impl Route {
    /// A route to the origin of `url`. It connects only when it is used.
    pub fn new(network: Arc<Network>, url: &Url, chosen_by: ChosenBy) -> Self {
        Self {
            origin: url.origin(),
            chosen_by,
            guard: Guard::new((chosen_by == ChosenBy::User).then_some(url), network.allow_private),
            origin_is_proxied: chosen_by == ChosenBy::User && has_proxy(url),
            network,
            certificate: None,
            clients: Default::default(),
            proxied_leaf: Default::default(),
        }
    }

    /// A route to the target's origin, with its client certificate. `None` for a target without an origin.
    pub fn to(network: Arc<Network>, target: &Target) -> Option<Self> {
        Some(Self {
            certificate: target.credentials.certificate.clone(),
            ..Self::new(network, target.url()?, target.chosen_by)
        })
    }

    /// Whether [`Self::to`] would give an equal one.
    pub(crate) fn serves(&self, target: &Target) -> bool {
        target.url().is_some_and(|url| url.origin() == self.origin)
            && self.chosen_by == target.chosen_by
            && self.certificate.as_ref().map(Arc::as_ptr) == target.credentials.certificate.as_ref().map(Arc::as_ptr)
    }

    /// Whether a request to `url` goes through the proxy in the environment.
    pub fn is_proxied(&self, url: &Url) -> bool {
        self.origin_is_proxied && url.origin() == self.origin
    }

    /// The client for `url`, unless the address rule refuses its host as written.
    pub fn client(&self, url: &Url) -> Result<&Client, Failure> {
        self.client_for(url, Manner { is_http2_only: false, shows_certificate: url.origin() == self.origin })
    }

    /// The same for a caller that knows better who may see the certificate, or that speaks gRPC.
    pub fn client_for(
        &self,
        url: &Url,
        Manner { is_http2_only, shows_certificate }: Manner,
    ) -> Result<&Client, Failure> {
        let certificate = if shows_certificate { self.certificate.clone() } else { None };
        self.guard.check_literal(url).map_err(|error| explain::guard_error(&error, url))?;
        let is_proxied = self.is_proxied(url);
        Ok(self.clients[usize::from(is_proxied)][usize::from(is_http2_only)][usize::from(certificate.is_some())]
            .get_or_init(|| {
                let tls = self.network.tls.get_or_init(|| self.network.roots.client());
                let mut tls = tls.config(is_proxied.then(|| self.proxied_leaf.clone()), certificate);
                tls.alpn_protocols =
                    if is_http2_only { vec!["h2".into()] } else { vec!["http/1.1".into(), "h2".into()] };
                let builder = Client::builder()
                    .user_agent(concat!("a2a-evidence/", env!("CARGO_PKG_VERSION")))
                    .redirect(redirect::Policy::none())
                    .tls_backend_preconfigured(tls)
                    .tls_info(true)
                    .http2_max_header_list_size(256 * 1024)
                    // Our own deadlines end a connection long before these probes would.
                    .tcp_keepalive(None)
                    .tcp_keepalive_interval(None)
                    .tcp_keepalive_retries(None);
                // A proxy resolves names itself, out of the guard's sight.
                let builder = if is_proxied { builder } else { builder.no_proxy().dns_resolver(self.guard.clone()) };
                let builder = if is_http2_only { builder.http2_prior_knowledge() } else { builder };
                builder.build().expect("a client with a ready TLS configuration builds")
            }))
    }

    /// The address and certificate of the server that answered for `url`.
    pub fn peer(&self, url: &Url, response: &Response) -> (Option<IpAddr>, Option<Certificate>) {
        let (address, certificate) = if self.is_proxied(url) {
            (None, self.proxied_leaf.lock().ok().and_then(|leaf| leaf.clone()))
        } else {
            let certificate =
                response.extensions().get::<TlsInfo>().and_then(|info| tls::describe(info.peer_certificate()?));
            (response.remote_addr().map(|peer| peer.ip()), certificate)
        };
        (address, certificate.filter(|_| url.scheme() == "https"))
    }
}

fn has_proxy(url: &Url) -> bool {
    // Plain HTTP to this machine may carry credentials, which a proxy would see.
    let stays_local = url.scheme() == "http" && address::is_loopback(url);
    let uri = url.origin().ascii_serialization().parse();
    let exceptions = ["NO_PROXY", "no_proxy"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
    !stays_local
        && uri.is_ok_and(|uri| {
            Matcher::from_env().intercept(&uri).is_some() && !is_excepted_by_port(url, &uri, &exceptions)
        })
}

/// The matcher knows only entries without a port.
fn is_excepted_by_port(url: &Url, uri: &http::Uri, exceptions: &str) -> bool {
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let hosts = exceptions.split(',').filter_map(|entry| entry.trim().strip_suffix(&port));
    let hosts: Vec<&str> = hosts.map(|host| host.trim_matches(['[', ']'])).collect();
    !hosts.is_empty()
        && Matcher::builder().all("http://proxy.invalid").no(hosts.join(",")).build_lossy().intercept(uri).is_none()
}
