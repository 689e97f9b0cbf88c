//! One inspection's HTTP: redirects followed by hand, under one guard and one deadline.

use super::guard::Guard;
use super::{Credentials, Roots, Target, explain, tls};
use crate::capture::{Attempt, Delivery, Document, Purpose};
use crate::failure::{Failure, Reason};
use crate::text::secrets::has_random_run;
use crate::text::{KnownSecrets, quote, redact_url};
use crate::{address, limits};
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::percent_decode_str;
use reqwest::header::{ACCEPT, CONTENT_ENCODING, LOCATION, RETRY_AFTER};
use reqwest::tls::TlsInfo;
use reqwest::{Client, Response, StatusCode, redirect};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use tokio::time::{Instant, sleep, timeout_at};
use url::{Origin, Url};

const KEPT_HEADERS: [&str; 4] = ["content-type", "cache-control", "etag", "last-modified"];
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

/// Network settings, shared by all inspections of a run.
#[derive(Debug)]
pub struct Network {
    pub roots: Roots,
    pub allow_private: bool,
    pub offline: bool,
    /// For one retrieval. An inspection has 2.5 times as long.
    pub timeout: Duration,
    pub retries: u32,
    tls: OnceLock<tls::TlsClient>,
}

impl Default for Network {
    fn default() -> Self {
        let (roots, tls) = Default::default();
        Self { roots, allow_private: false, offline: false, timeout: limits::RETRIEVAL_TIME, retries: 0, tls }
    }
}

/// Connections are not shared between sessions: one that a typed target opened must not carry
/// another target past the guard.
pub struct Session<'a> {
    network: &'a Network,
    origin: Origin,
    credentials: Credentials,
    secrets: Vec<String>,
    guard: Guard,
    origin_is_proxied: bool,
    deadline: Instant,
    direct: OnceLock<Client>,
    proxied: OnceLock<Client>,
    proxied_leaf: tls::LastLeaf,
}

/// The attempts at one URL, and what the last of them brought.
pub struct Retrieval {
    pub attempts: Vec<Attempt>,
    pub result: Result<Document, Failure>,
    /// Of the last response, even when its body was not read.
    pub is_html: bool,
    pub is_json: bool,
}

/// What is known about an attempt so far. It outlives a timeout.
#[derive(Default)]
struct Progress {
    redirects: Vec<Url>,
    status: Option<u16>,
    retry_after: Option<Duration>,
    is_html: bool,
    is_json: bool,
}

impl Retrieval {
    /// Records that the answer, though delivered, is not what was asked for.
    pub fn reject(&mut self, failure: Failure) {
        if let Some(attempt) = self.attempts.last_mut() {
            attempt.failure = Some(failure.clone());
        }
        self.result = Err(failure);
    }
}

impl<'a> Session<'a> {
    /// A session for `target`, whose origin is that of `url`.
    pub fn new(network: &'a Network, target: &Target, url: &Url) -> Self {
        // Credentials that may not travel are refused earlier by the CLI, and here for any other caller.
        let credentials = target.credentials.for_url(url).unwrap_or_default();
        let mut secrets = credentials.secrets();
        secrets.extend(url.password().map(|password| percent_decode_str(password).decode_utf8_lossy().into_owned()));
        secrets.extend(url.query_pairs().map(|(_, value)| value.into_owned()).filter(|value| has_random_run(value)));
        Self {
            network,
            origin: url.origin(),
            credentials,
            secrets,
            guard: Guard::new(target.is_typed.then_some(url), network.allow_private),
            origin_is_proxied: target.is_typed && has_proxy(url),
            deadline: Instant::now() + limits::inspection_time(network.timeout),
            direct: OnceLock::new(),
            proxied: OnceLock::new(),
            proxied_leaf: Default::default(),
        }
    }

    pub fn secrets(&self) -> &[String] {
        &self.secrets
    }

    pub async fn get(&self, url: &Url, purpose: Purpose) -> Retrieval {
        let mut attempts = Vec::new();
        loop {
            let (started, mut progress) = (Instant::now(), Progress::default());
            let deadline = self.deadline.min(started + self.network.timeout);
            let result = timeout_at(deadline, self.follow(url, purpose, &mut progress)).await;
            let result = result
                .unwrap_or_else(|_| Err(self.timed_out(deadline)))
                .map_err(|failure| Failure::new(failure.reason, self.known_secrets().mask_message(failure.message)));
            let backoff = FIRST_BACKOFF * (1 << attempts.len().min(5));
            let pause = progress.retry_after.unwrap_or(backoff);
            let may_retry = attempts.len() < self.network.retries as usize
                && result.as_ref().is_err_and(|failure| failure.reason.is_transient() && failure.reason != Reason::Tls)
                && pause < self.deadline.saturating_duration_since(Instant::now());
            attempts.push(Attempt {
                purpose,
                url: self.shown(url),
                redirects: progress.redirects,
                status: progress.status,
                failure: result.as_ref().err().cloned(),
                duration_ms: started.elapsed().as_millis() as u64,
            });
            if !may_retry {
                return Retrieval { attempts, result, is_html: progress.is_html, is_json: progress.is_json };
            }
            sleep(pause).await;
        }
    }

    fn timed_out(&self, deadline: Instant) -> Failure {
        let (what, budget) = match deadline == self.deadline {
            true => ("inspection", limits::inspection_time(self.network.timeout)),
            false => ("retrieval", self.network.timeout),
        };
        let seconds = budget.as_secs_f32();
        Failure::new(Reason::Timeout, format!("The {what} timed out after {seconds} s. `--timeout` allows more."))
    }

    async fn follow(&self, first: &Url, purpose: Purpose, progress: &mut Progress) -> Result<Document, Failure> {
        if self.network.offline {
            return Err(Failure::new(Reason::Offline, "Nothing is fetched under `--offline`."));
        }
        let mut url = first.clone();
        loop {
            // reqwest would turn these into credentials for whichever host this is.
            let _ = (url.set_username(""), url.set_password(None));
            let response = self.send(&url, purpose).await?;
            let status = response.status();
            progress.status = Some(status.as_u16());
            if !matches!(status.as_u16(), 301 | 302 | 303 | 307 | 308) {
                progress.retry_after = retry_after(&response);
                if !matches!(status, StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION) {
                    // Reading a short error page keeps the connection for the next location.
                    if response.content_length().is_some_and(|length| length <= 16 * 1024) {
                        let _ = tokio::time::timeout(Duration::from_millis(20), response.bytes()).await;
                    }
                    return Err(explain::status(status));
                }
                let delivery = self.delivery(first, &url, &response, progress);
                progress.is_json = delivery.is_json();
                progress.is_html = matches!(delivery.media_type().as_str(), "text/html" | "application/xhtml+xml");
                return Ok(Document { bytes: read_body(response).await?, delivery: Some(delivery) });
            }
            let next = redirect_target(&url, &response)?;
            let refusal = refuse_redirect(first, &url, &next, purpose, progress.redirects.len());
            if let Some(why) = refusal {
                return Err(Failure::new(
                    Reason::RedirectRefused,
                    format!("The redirect to {} was not followed: {why}.", quote(self.shown(&next).as_str())),
                ));
            }
            progress.redirects.push(self.shown(&next));
            url = next;
        }
    }

    async fn send(&self, url: &Url, purpose: Purpose) -> Result<Response, Failure> {
        self.guard.check_literal(url).map_err(|error| explain::guard_error(&error, url))?;
        let mut request = match purpose {
            Purpose::Card => self
                .client(url)
                .get(url.clone())
                .header(ACCEPT, "application/json, */*;q=0.1")
                .header("A2A-Version", "1.0"),
            Purpose::Keys => self
                .client(url)
                .get(url.clone())
                .header(ACCEPT, "application/jwk-set+json, application/json, */*;q=0.1"),
        };
        if url.origin() == self.origin {
            request = request.headers(self.credentials.headers().clone());
        }
        request.send().await.map_err(|error| explain::request_error(&error.without_url(), url, self.is_proxied(url)))
    }

    fn is_proxied(&self, url: &Url) -> bool {
        self.origin_is_proxied && url.origin() == self.origin
    }

    fn client(&self, url: &Url) -> &Client {
        let is_proxied = self.is_proxied(url);
        (if is_proxied { &self.proxied } else { &self.direct }).get_or_init(|| {
            let tls = self.network.tls.get_or_init(|| self.network.roots.client());
            let builder = Client::builder()
                .user_agent(concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                .tls_backend_preconfigured(tls.config(is_proxied.then(|| self.proxied_leaf.clone())))
                .tls_info(true);
            // A proxy resolves names itself, out of the guard's sight.
            let builder = if is_proxied { builder } else { builder.no_proxy().dns_resolver(self.guard.clone()) };
            builder.build().expect("a client with a ready TLS configuration builds")
        })
    }

    fn delivery(&self, first: &Url, last: &Url, response: &Response, progress: &Progress) -> Delivery {
        let header = |name: &str| {
            let value = String::from_utf8_lossy(response.headers().get(name)?.as_bytes());
            Some((name.to_owned(), self.known_secrets().mask(&value)))
        };
        let certificate = match self.is_proxied(last) {
            true => self.proxied_leaf.lock().ok().and_then(|leaf| leaf.clone()),
            false => response.extensions().get::<TlsInfo>().and_then(|info| tls::describe(info.peer_certificate()?)),
        };
        Delivery {
            url: self.shown(first),
            redirects: progress.redirects.clone(),
            headers: KEPT_HEADERS.into_iter().filter_map(header).collect(),
            peer: response.remote_addr().map(|peer| peer.ip()).filter(|_| !self.is_proxied(last)),
            certificate: certificate.filter(|_| last.scheme() == "https"),
        }
    }

    /// The URL as it may be recorded. Its origin is never altered, since trust rests on it.
    fn shown(&self, url: &Url) -> Url {
        let mut shown = redact_url(url);
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        if !self.known_secrets().find(&path).is_empty() {
            shown.set_path(&self.known_secrets().mask(&path));
        }
        shown
    }

    fn known_secrets(&self) -> KnownSecrets<'_> {
        KnownSecrets::new(self.secrets.iter().map(String::as_str))
    }
}

fn has_proxy(url: &Url) -> bool {
    // Plain HTTP to this machine may carry credentials, which a proxy would see.
    let stays_local = url.scheme() == "http" && address::is_loopback(url);
    let uri = url.origin().ascii_serialization().parse();
    !stays_local && uri.is_ok_and(|uri| Matcher::from_env().intercept(&uri).is_some())
}

fn redirect_target(url: &Url, response: &Response) -> Result<Url, Failure> {
    let location = response.headers().get(LOCATION).and_then(|value| str::from_utf8(value.as_bytes()).ok());
    location
        .and_then(|location| url.join(location).ok())
        .ok_or_else(|| Failure::new(Reason::RedirectRefused, "The server redirected without a valid `Location`."))
}

fn refuse_redirect(first: &Url, from: &Url, to: &Url, purpose: Purpose, followed: usize) -> Option<String> {
    if followed == limits::REDIRECTS {
        Some(format!("the limit is {} redirects", limits::REDIRECTS))
    } else if !matches!(to.scheme(), "http" | "https") {
        Some("it is not an HTTP or HTTPS URL".into())
    } else if from.scheme() == "https" && to.scheme() == "http" {
        Some("it leads from HTTPS to plain HTTP".into())
    } else if purpose == Purpose::Keys && to.origin() != first.origin() {
        Some("keys must stay on the card's origin".into())
    } else {
        None
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, Failure> {
    // reqwest removes the header once it has set up a decoder.
    if let Some(coding) = response.headers().get(CONTENT_ENCODING).and_then(|value| value.to_str().ok())
        && ["zstd", "compress", "gzip", "br", "deflate"].iter().any(|known| coding.contains(known))
    {
        return Err(Failure::new(
            Reason::WrongDocument,
            format!("The content encoding {} is not supported.", quote(coding)),
        ));
    }
    if response.content_length().is_some_and(|length| length > limits::DOCUMENT_BYTES as u64) {
        return Err(explain::too_large());
    }
    let broke_off = |_| Failure::new(Reason::Connection, "The response broke off, or its compression is damaged.");
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
        if bytes.len() + chunk.len() > limits::DOCUMENT_BYTES {
            return Err(explain::too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
