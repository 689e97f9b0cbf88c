//! Requests to an advertised endpoint: who gets credentials, and what an observer may see.

use crate::papers::{KeyPlace, Papers};
use crate::turn::Turn;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::secrets::{self, KnownSecrets, MASK};
use a2a_evidence_core::{digest, limits, text};
use a2a_evidence_net::{Credentials, Manner, Route, Target, explain, read_body};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::header::{CONTENT_TYPE, COOKIE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response};
use schemars::JsonSchema;
use serde::Serialize;
use std::sync::Arc;
use url::{Origin, Url};

/// How requests are dressed, besides the target's credentials.
#[derive(Clone, Default)]
pub struct Access {
    /// Origins other than the target's that may have its credentials.
    pub trusted_origins: Vec<Origin>,
    /// Not secret, and sent to every endpoint.
    pub public_headers: HeaderMap,
    pub body_signature: Option<BodySignature>,
    pub observer: Option<Observer>,
}

/// The hex HMAC-SHA256 of each request's body, in a header.
#[derive(Clone)]
pub struct BodySignature {
    pub header: HeaderName,
    pub secret: String,
}

pub type Observer = Arc<dyn Fn(Exchange) + Send + Sync>;

/// One request, response or event, with credentials masked.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Exchange {
    pub outgoing: bool,
    pub line: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Access {
    pub fn secrets(&self) -> Option<String> {
        self.body_signature.as_ref().map(|signature| signature.secret.clone())
    }
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub struct Wire<'a> {
    pub route: &'a Route,
    access: &'a Access,
    /// `None` when this endpoint may not have them.
    credentials: Option<Credentials>,
    were_given: bool,
    /// An intruder's credentials, or those of the user that the card wants elsewhere than in a header.
    placed: Papers,
    shows_certificate: bool,
    /// The endpoint has been reached with a client certificate, which this wire leaves out on purpose.
    pub(crate) hides_its_certificate: bool,
    pub turn: Arc<Turn>,
    secrets: Arc<[String]>,
}

impl<'a> Wire<'a> {
    pub fn new(route: &'a Route, target: &Target, access: &'a Access, endpoint: &Url) -> Self {
        let own = target.url().and_then(|url| target.credentials.for_url(url).ok()).unwrap_or_default();
        let secrets = target.secrets().into_iter().chain(access.secrets()).collect();
        let is_named = endpoint.origin() == route.origin || access.trusted_origins.contains(&endpoint.origin());
        let is_private = endpoint.scheme() == "https" || a2a_evidence_core::address::is_loopback(endpoint);
        let were_given = !own.is_empty() || access.body_signature.is_some();
        Self {
            route,
            access,
            credentials: (is_named && is_private).then_some(own),
            were_given,
            placed: Papers::default(),
            shows_certificate: is_named && is_private,
            hides_its_certificate: false,
            secrets,
            turn: Arc::default(),
        }
    }

    pub fn has_credentials(&self) -> bool {
        self.credentials
            .as_ref()
            .is_some_and(|credentials| !credentials.is_empty() || self.access.body_signature.is_some())
    }

    /// Whether there are credentials that this endpoint may not have.
    pub fn withholds_credentials(&self) -> bool {
        self.credentials.is_none() && self.were_given
    }

    /// The client certificate goes where the other credentials do.
    pub fn client(&self, url: &Url, is_http2_only: bool) -> Result<&'a reqwest::Client, Failure> {
        self.route.client_for(url, Manner { is_http2_only, shows_certificate: self.shows_certificate })
    }

    pub fn anonymous(&self) -> Self {
        let hides_its_certificate = self.credentials.as_ref().is_some_and(Credentials::has_certificate);
        let placed = Papers::default();
        Self { credentials: None, placed, shows_certificate: false, hides_its_certificate, ..self.clone() }
    }

    /// Shows `placed` in place of its credentials.
    pub(crate) fn impersonating(&self, placed: Papers) -> Self {
        let anonymous = self.anonymous();
        let (shows_certificate, hides_its_certificate) = (
            placed.has_certificate && self.shows_certificate,
            !placed.has_certificate && anonymous.hides_its_certificate,
        );
        Self { placed, shows_certificate, hides_its_certificate, ..anonymous }
    }

    /// A key is given as a header. It also goes in the cookie or query parameter of that name, if the card has one.
    pub(crate) fn place_keys(&mut self, places: &[KeyPlace]) {
        let mut papers = self.papers();
        for place in places {
            if let KeyPlace::Cookie(name) | KeyPlace::Query(name) = place
                && !name.eq_ignore_ascii_case("cookie")
                && let Some(key) = papers.header(name).map(str::to_owned)
            {
                papers.put(place, &key);
            }
        }
        self.placed.headers.extend(papers.headers.remove(COOKIE).map(|cookies| (COOKIE, cookies)));
        self.placed.query = papers.query;
    }

    /// The credentials as a request without a body would have them.
    pub(crate) fn papers(&self) -> Papers {
        let mut headers = self.headers(&[], b"");
        self.access.public_headers.keys().for_each(|name| _ = headers.remove(name));
        let has_certificate = self.credentials.as_ref().is_some_and(Credentials::has_certificate);
        Papers { headers, query: self.placed.query.clone(), has_certificate }
    }

    pub fn headers(&self, own: &[(&'static str, &'static str)], body: &[u8]) -> HeaderMap {
        let mut headers = self.access.public_headers.clone();
        if let Some(credentials) = &self.credentials {
            headers.extend(credentials.headers().clone());
            if let Some(BodySignature { header, secret }) = &self.access.body_signature {
                let mut value =
                    HeaderValue::try_from(digest::hmac_sha256_hex(secret, body)).expect("hex is a header value");
                value.set_sensitive(true);
                headers.insert(header, value);
            }
        }
        headers.extend(self.placed.headers.clone());
        headers
            .extend(own.iter().map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
        headers
    }

    /// Redirects are not followed: clients do not repeat a POST elsewhere.
    pub async fn send(&self, request: Request) -> Result<Response, Failure> {
        let Request { method, url, headers, body } = request;
        let headers = self.headers(&headers, &body);
        self.show(true, || format!("{method} {}", secrets::redact_url(&url)), &headers, &body);
        let mut with_keys = url.clone();
        self.placed.query.iter().for_each(|(name, key)| _ = with_keys.query_pairs_mut().append_pair(name, key));
        let builder = self.client(&url, false)?.request(method, with_keys).headers(headers);
        let sent = if body.is_empty() { builder } else { builder.body(body) }.send().await;
        sent.map_err(|error| explain::request_error(&error.without_url(), &url, self.route.is_proxied(&url)))
    }

    pub async fn read(&self, response: Response) -> Result<String, Failure> {
        let (status, headers) = (response.status(), response.headers().clone());
        let body = read_body(response, limits::REPLY_BYTES, self.turn.take()).await?;
        self.show(false, || status.to_string(), &headers, &body);
        // A replacement character would be three times as long.
        Ok(String::from_utf8(body).unwrap_or_else(|error| {
            error
                .as_bytes()
                .utf8_chunks()
                .flat_map(|chunk| [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "?" }])
                .collect()
        }))
    }

    /// The data of each server-sent event.
    pub fn events(&self, response: Response) -> BoxStream<'a, Result<String, Failure>> {
        self.show(false, || response.status().to_string(), response.headers(), b"");
        let start = (response, 0, self.turn.clone());
        let chunks = stream::try_unfold(start, async |(mut response, seen, turn)| {
            if seen > limits::SMALL_REPLY_BYTES {
                turn.take().await;
            }
            match response.chunk().await {
                Ok(Some(chunk)) if seen + chunk.len() > limits::REPLY_BYTES => {
                    Err(explain::too_large(limits::REPLY_BYTES))
                }
                Ok(chunk) => Ok(chunk.map(|chunk| (chunk.clone(), (response, seen + chunk.len(), turn)))),
                Err(_) => Err(Failure::new(Reason::Connection, "The stream broke off.")),
            }
        });
        let wire = self.clone();
        let data = sse_stream::SseStream::from_bytes_stream(chunks).filter_map(move |event| {
            std::future::ready(match event {
                Ok(event) => event.data.filter(|data| !data.is_empty()).inspect(|data| wire.show_event(data)).map(Ok),
                Err(sse_stream::Error::Body(ref error)) if let Some(failure) = error.downcast_ref::<Failure>() => {
                    Some(Err(failure.clone()))
                }
                Err(error) => Some(Err(Failure::new(
                    Reason::WrongDocument,
                    format!("The stream is malformed: {}.", text::quote(&error.to_string())),
                ))),
            })
        });
        data.boxed()
    }

    pub fn show_event(&self, data: &str) {
        self.show(false, || "event".to_owned(), &HeaderMap::new(), data.as_bytes());
    }

    pub fn show(&self, outgoing: bool, line: impl FnOnce() -> String, headers: &HeaderMap, body: &[u8]) {
        let Some(observer) = &self.access.observer else { return };
        let known = self.known_secrets();
        let mask = |text: &str| known.mask_abridged(&text::abridge(&known.mask(text::head(text, 8000)), 4000));
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            let is_secret = value.is_sensitive() || name == "set-cookie";
            (
                name.to_string(),
                if is_secret { MASK.to_owned() } else { mask(&String::from_utf8_lossy(value.as_bytes())) },
            )
        };
        let (line, body) = (mask(&line()), mask(&String::from_utf8_lossy(&body[..body.len().min(32_000)])));
        observer(Exchange { outgoing, line, headers: headers.iter().map(header).collect(), body });
    }

    pub fn known_secrets(&self) -> KnownSecrets<'_> {
        KnownSecrets::new(self.secrets.iter().map(String::as_str))
    }
}

/// In lower case, without parameters.
pub fn media_type(response: &Response) -> String {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
