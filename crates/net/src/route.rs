//! The clients for one target origin, and the guard that they connect through.

use crate::guard::Guard;
use crate::target::ChosenBy;
use crate::{Roots, explain, tls};
use a2a_evidence_core::report::{Certificate, Failure};
use a2a_evidence_core::{address, limits};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::tls::TlsInfo;
use reqwest::{Client, Response, redirect};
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
    /// By whether they are proxied, and whether they speak HTTP/2.
    clients: [[OnceLock<Client>; 2]; 2],
    proxied_leaf: tls::LastLeaf,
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
            clients: Default::default(),
            proxied_leaf: Default::default(),
        }
    }

    /// Whether a request to `url` goes through the proxy in the environment.
    pub fn is_proxied(&self, url: &Url) -> bool {
        self.origin_is_proxied && url.origin() == self.origin
    }

    /// The client for `url`, unless the address rule refuses its host as written.
    pub fn client(&self, url: &Url) -> Result<&Client, Failure> {
        self.client_for(url, false)
    }

    /// The same for gRPC.
    #[cfg(feature = "http2")]
    pub fn http2_client(&self, url: &Url) -> Result<&Client, Failure> {
        self.client_for(url, true)
    }

    fn client_for(&self, url: &Url, is_http2: bool) -> Result<&Client, Failure> {
        self.guard.check_literal(url).map_err(|error| explain::guard_error(&error, url))?;
        let is_proxied = self.is_proxied(url);
        Ok(self.clients[usize::from(is_proxied)][usize::from(is_http2)].get_or_init(|| {
            let tls = self.network.tls.get_or_init(|| self.network.roots.client());
            let mut tls = tls.config(is_proxied.then(|| self.proxied_leaf.clone()));
            tls.alpn_protocols = vec![if is_http2 { "h2" } else { "http/1.1" }.into()];
            let builder = Client::builder()
                .user_agent(concat!("a2a-evidence/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                .tls_backend_preconfigured(tls)
                .tls_info(true)
                // Our own deadlines end a connection long before these probes would.
                .tcp_keepalive(None)
                .tcp_keepalive_interval(None)
                .tcp_keepalive_retries(None);
            // A proxy resolves names itself, out of the guard's sight.
            let builder = if is_proxied { builder } else { builder.no_proxy().dns_resolver(self.guard.clone()) };
            #[cfg(feature = "http2")]
            let builder = if is_http2 { builder.http2_prior_knowledge() } else { builder };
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
    !stays_local && uri.is_ok_and(|uri| Matcher::from_env().intercept(&uri).is_some())
}
