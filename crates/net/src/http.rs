//! One inspection's HTTP: redirects followed by hand, under one deadline.

use crate::body::{ACCEPTED_CODINGS, read_body};
use crate::{Credentials, Network, Route, Target, explain};
use a2a_evidence_core::advice::Advice;
use a2a_evidence_core::capture::{Delivery, Document};
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::report::{Attempt, Failure, Purpose, Reason};
use a2a_evidence_core::secrets::{KnownSecrets, redact_url};
use a2a_evidence_core::text::quote;
use a2a_evidence_core::{address, limits};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, HeaderValue, LOCATION, RETRY_AFTER, VARY};
use reqwest::{Response, StatusCode};
use std::time::{Duration, SystemTime};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

const KEPT_HEADERS: [&str; 4] = ["content-type", "cache-control", "etag", "last-modified"];
const VERSION_HEADER: &str = "a2a-version";
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

pub struct Session<'a> {
    pub(crate) route: &'a Route,
    network: &'a Network,
    /// For one answer.
    pub(crate) most_bytes: usize,
    credentials: Credentials,
    secrets: Vec<String>,
    deadline: Instant,
}

/// The attempts at one URL, and what the last of them brought.
pub struct Retrieval {
    pub attempts: Vec<Attempt>,
    pub result: Result<Document, Failure>,
    /// Of the last response, even when its body was not read.
    pub is_html: bool,
    pub is_json: bool,
    /// Whether a response on the way named `A2A-Version` in `Vary`.
    pub varies_by_version: bool,
}

/// What is known about an attempt so far. It outlives a timeout.
#[derive(Default)]
struct Progress {
    redirects: Vec<Url>,
    status: Option<u16>,
    retry_after: Option<Duration>,
    is_html: bool,
    is_json: bool,
    varies_by_version: bool,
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
    /// Starts the clock of an inspection of `target`.
    pub fn new(route: &'a Route, target: &Target) -> Self {
        let own_url = target.url().filter(|url| url.origin() == route.origin);
        // Credentials that may not travel are refused earlier by the CLI, and here for any other caller.
        let credentials = own_url.and_then(|url| target.credentials.for_url(url).ok()).unwrap_or_default();
        let secrets = target.secrets();
        let deadline = Instant::now() + limits::inspection_time(route.network.retrieval_time());
        Self { route, network: &route.network, most_bytes: limits::DOCUMENT_BYTES, credentials, secrets, deadline }
    }

    /// Under the same deadline.
    pub(crate) fn without_credentials_on<'r>(&self, route: &'r Route) -> Session<'r> {
        let (most_bytes, deadline, secrets) = (self.most_bytes, self.deadline, self.secrets.clone());
        Session { route, network: &route.network, most_bytes, credentials: Credentials::default(), secrets, deadline }
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Equal for sessions that may share an answer: the same credentials, and the same right to private addresses.
    pub fn standing(&self) -> String {
        match self.credentials.is_empty() {
            true => format!("{:?}", self.route.chosen_by),
            false => sha256_hex(
                format!(
                    "{:?}",
                    (self.route.chosen_by, &self.route.origin, &self.secrets, self.credentials.certificate_id())
                )
                .as_bytes(),
            ),
        }
    }

    pub fn secrets(&self) -> &[String] {
        &self.secrets
    }

    pub async fn get(&self, url: &Url, purpose: Purpose) -> Retrieval {
        let mut attempts = Vec::new();
        loop {
            let (started, mut progress) = (Instant::now(), Progress::default());
            let deadline = self.deadline.min(started + self.network.retrieval_time());
            let result = timeout_at(deadline, self.follow(url, purpose, &mut progress)).await;
            let result = result
                .unwrap_or_else(|_| Err(self.timed_out(deadline)))
                .map_err(|failure| Failure::new(failure.reason, self.known_secrets().mask_message(failure.message)));
            let pause = progress.retry_after.unwrap_or(backoff(attempts.len()));
            let may_retry = attempts.len() < self.network.retries as usize
                && result.as_ref().is_err_and(|failure| failure.reason.is_worth_retrying())
                && pause < self.deadline.saturating_duration_since(Instant::now());
            let mut attempt = Attempt::new(purpose, self.shown(url));
            (attempt.redirects, attempt.status) = (std::mem::take(&mut progress.redirects), progress.status);
            (attempt.failure, attempt.duration_ms) =
                (result.as_ref().err().cloned(), started.elapsed().as_millis() as u64);
            if tracing::enabled!(tracing::Level::DEBUG) {
                log(&attempt);
            }
            attempts.push(attempt);
            if !may_retry {
                let Progress { is_html, is_json, varies_by_version, .. } = progress;
                return Retrieval { attempts, result, is_html, is_json, varies_by_version };
            }
            sleep(pause).await;
        }
    }

    fn timed_out(&self, deadline: Instant) -> Failure {
        let (what, budget) = match deadline == self.deadline {
            true => ("inspection", limits::inspection_time(self.network.retrieval_time())),
            false => ("retrieval", self.network.retrieval_time()),
        };
        let seconds = budget.as_secs_f32();
        Failure::new(Reason::Timeout, format!("The {what} timed out after {seconds} s. {}", Advice::LongerTimeout))
    }

    async fn follow(&self, first: &Url, purpose: Purpose, progress: &mut Progress) -> Result<Document, Failure> {
        if self.network.offline {
            return Err(Failure::new(Reason::Offline, Advice::Offline.phrase()));
        }
        let mut url = first.clone();
        loop {
            // reqwest would turn these into credentials for whichever host this is.
            let _ = (url.set_username(""), url.set_password(None));
            let response = self.send(&url, purpose).await?;
            let status = response.status();
            progress.status = Some(status.as_u16());
            progress.varies_by_version |= varies_by_version(&response);
            if !matches!(status.as_u16(), 301 | 302 | 303 | 307 | 308) {
                progress.retry_after = retry_after(&response);
                if !matches!(status, StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION) {
                    let had_credentials = url.origin() == self.route.origin && !self.credentials.is_empty();
                    return Err(explain::refusal(response, had_credentials).await);
                }
                let delivery = self.delivery(first, &url, &response, purpose, progress);
                progress.is_json = delivery.is_json();
                progress.is_html = matches!(delivery.media_type().as_str(), "text/html" | "application/xhtml+xml");
                return Ok(Document {
                    bytes: read_body(response, self.most_bytes, async {}).await?,
                    delivery: Some(delivery),
                });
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
        let accept = match purpose {
            Purpose::Keys => "application/jwk-set+json, application/json, */*;q=0.1",
            _ => "application/json, */*;q=0.1",
        };
        let mut headers =
            if url.origin() == self.route.origin { self.credentials.headers().clone() } else { Default::default() };
        match purpose {
            Purpose::Card => _ = headers.entry(VERSION_HEADER).or_insert(HeaderValue::from_static("1.0")),
            Purpose::OtherVersion => _ = headers.remove(VERSION_HEADER),
            _ => {}
        }
        let request =
            self.route.client(url)?.get(url.clone()).header(ACCEPT, accept).header(ACCEPT_ENCODING, ACCEPTED_CODINGS);
        request
            .headers(headers)
            .send()
            .await
            .map_err(|error| explain::request_error(&error.without_url(), url, self.route.is_proxied(url)))
    }

    fn delivery(
        &self,
        first: &Url,
        last: &Url,
        response: &Response,
        purpose: Purpose,
        progress: &Progress,
    ) -> Delivery {
        let header = |name: &str| {
            let value = String::from_utf8_lossy(response.headers().get(name)?.as_bytes());
            Some((name.to_owned(), self.known_secrets().mask(&value)))
        };
        // No report says who served a key set.
        let (peer, certificate) = if purpose == Purpose::Keys { (None, None) } else { self.route.peer(last, response) };
        Delivery {
            url: self.shown(first),
            redirects: progress.redirects.clone(),
            headers: KEPT_HEADERS.into_iter().filter_map(header).collect(),
            peer,
            certificate,
        }
    }

    /// The URL as it may be recorded. Its origin is never altered, since trust rests on it.
    fn shown(&self, url: &Url) -> Url {
        let mut shown = redact_url(url);
        let known = self.known_secrets();
        shown.set_path(&known.mask(url.path()));
        shown.set_query(shown.query().map(|query| known.mask(query)).as_deref());
        shown
    }

    fn known_secrets(&self) -> KnownSecrets<'_> {
        KnownSecrets::new(self.secrets.iter().map(String::as_str))
    }
}

/// Only what a report would show, so no credential.
fn log(attempt: &Attempt) {
    let Attempt { url, redirects, status, failure, duration_ms, .. } = attempt;
    let hops: String = redirects.iter().map(|next| format!(" → {next}")).collect();
    let status = status.map_or_else(|| "no answer".to_owned(), |status| status.to_string());
    let failure = failure.as_ref().map(|failure| format!(". {failure}")).unwrap_or_default();
    tracing::debug!("GET {url}{hops}: {status} in {duration_ms} ms{failure}");
}

/// The pause before the next try.
pub fn backoff(retries_so_far: usize) -> Duration {
    FIRST_BACKOFF * (1 << retries_so_far.min(5))
}

pub fn redirect_target(url: &Url, response: &Response) -> Result<Url, Failure> {
    let location = response.headers().get(LOCATION).and_then(|value| str::from_utf8(value.as_bytes()).ok());
    location
        .and_then(|location| url.join(location).ok())
        .ok_or_else(|| Failure::new(Reason::RedirectRefused, "The server redirected without a valid `Location`."))
}

fn refuse_redirect(first: &Url, from: &Url, to: &Url, purpose: Purpose, followed: usize) -> Option<String> {
    if followed == limits::REDIRECTS {
        Some(format!("the limit is {} redirects", limits::REDIRECTS))
    } else if !address::is_web(to) {
        Some("it is not an HTTP or HTTPS URL".into())
    } else if from.scheme() == "https" && to.scheme() == "http" {
        Some("it leads from HTTPS to plain HTTP".into())
    } else if purpose == Purpose::Keys && to.origin() != first.origin() {
        Some("keys must stay on the card's origin".into())
    } else {
        None
    }
}

pub fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        // Discord sends fractions.
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

fn varies_by_version(response: &Response) -> bool {
    let mut names =
        response.headers().get_all(VARY).iter().flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    names.any(|name| name.trim_ascii().eq_ignore_ascii_case(VERSION_HEADER.as_bytes()) || name.trim_ascii() == b"*")
}
