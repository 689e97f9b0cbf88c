//! OAuth 2.0 client credentials (RFC 6749 section 4.4), exchanged for a bearer token when one is first needed.

use crate::body::read_body;
use crate::credentials::CredentialError;
use crate::explain;
use crate::route::{Network, Route};
use crate::target::ChosenBy;
use a2a_evidence_core::address;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::secrets::KnownSecrets;
use a2a_evidence_core::text::quote;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};
use url::Url;
use url::form_urlencoded::{Serializer, byte_serialize};

const ANSWER_BYTES: usize = 64 * 1024;
/// For a token that does not say, and for a refusal, which must not be repeated for every target.
const USUAL_LIFETIME: Duration = Duration::from_secs(60);

/// For a token that an agent has refused, so that a fleet of refusals does not flood the server.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(5);

/// A client of an authorization server.
pub struct OAuthClient {
    token_url: Url,
    id: String,
    pub(crate) secret: String,
    scope: Option<String>,
    last: Mutex<Option<Answer>>,
}

struct Answer {
    result: Result<String, Failure>,
    received: Instant,
    lifetime: Duration,
}

impl OAuthClient {
    /// `token_url` must be HTTPS, or on loopback. `scope` holds scopes with spaces between them.
    pub fn new(token_url: Url, id: &str, secret: &str, scope: Option<&str>) -> Result<Self, CredentialError> {
        if id.trim().is_empty() || secret.trim().is_empty() {
            return Err(CredentialError::Empty);
        }
        if token_url.scheme() != "https" && !address::is_loopback(&token_url) {
            return Err(CredentialError::PlainHttp);
        }
        let (id, secret) = (id.trim().to_owned(), secret.trim().to_owned());
        Ok(Self { token_url, id, secret, scope: scope.map(str::to_owned), last: Mutex::default() })
    }

    pub(crate) async fn token(&self, network: &Arc<Network>, chosen_by: ChosenBy) -> Result<String, Failure> {
        // In a forked process, the lock's holder may not exist.
        let Ok(mut last) = timeout(2 * network.retrieval_time(), self.last.lock()).await else {
            return Err(Failure::new(Reason::Timeout, "An earlier request for an OAuth token has not ended."));
        };
        if let Some(answer) = last.as_ref().filter(|answer| answer.received.elapsed() < answer.lifetime) {
            return answer.result.clone();
        }
        let route = Route::new(network.clone(), &self.token_url, chosen_by);
        let timed_out = |_| Err(Failure::new(Reason::Timeout, "The request timed out."));
        let granted = timeout(network.retrieval_time(), self.ask(&route)).await.unwrap_or_else(timed_out);
        let lifetime = granted.as_ref().map_or(USUAL_LIFETIME, |(_, lifetime)| *lifetime / 2);
        let result = granted.map(|(token, _)| token).map_err(|failure| {
            let origin = quote(&self.token_url.origin().ascii_serialization());
            let message = format!("No OAuth token was obtained from {origin}. {failure}");
            Failure::new(failure.reason, KnownSecrets::new([&*self.secret, &self.basic_pair()]).mask_message(message))
        });
        last.insert(Answer { result, received: Instant::now(), lifetime }).result.clone()
    }

    /// The token was refused, so it may have been revoked.
    pub(crate) fn doubt_token(&self) {
        if let Ok(mut last) = self.last.try_lock()
            && let Some(answer) = last.as_mut().filter(|answer| answer.result.is_ok())
        {
            answer.lifetime = answer.lifetime.min(SHORTEST_LIFETIME);
        }
    }

    /// Every server must take the secret in a header, and some take it only in the body.
    async fn ask(&self, route: &Route) -> Result<(String, Duration), Failure> {
        match self.post(route, false).await {
            Err(failure) if failure.reason == Reason::Unauthorized => self.post(route, true).await.map_err(|_| failure),
            result => result,
        }
    }

    /// Section 2.3.1.
    fn basic_pair(&self) -> String {
        use base64::Engine;
        let [id, secret] = [&self.id, &self.secret].map(|part| byte_serialize(part.as_bytes()).collect::<String>());
        base64::engine::general_purpose::STANDARD.encode(format!("{id}:{secret}"))
    }

    fn form(&self, with_secret: bool) -> String {
        let mut form = Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials")
            .extend_pairs(self.scope.iter().map(|scope| ("scope", scope)));
        if with_secret {
            form.append_pair("client_id", &self.id).append_pair("client_secret", &self.secret);
        }
        form.finish()
    }

    /// Redirects are not followed, since they would carry the secret elsewhere.
    async fn post(&self, route: &Route, is_secret_in_body: bool) -> Result<(String, Duration), Failure> {
        let url = &self.token_url;
        let mut request = route.client(url)?.post(url.clone()).header(ACCEPT, "application/json");
        if !is_secret_in_body {
            request = request.header("authorization", format!("Basic {}", self.basic_pair()));
        }
        let sent = request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(self.form(is_secret_in_body))
            .send()
            .await;
        let response =
            sent.map_err(|error| explain::request_error(&error.without_url(), url, route.is_proxied(url)))?;
        let status = response.status();
        tracing::debug!("POST {} for a token: {}", url.origin().ascii_serialization(), status.as_u16());
        let answer: Value =
            serde_json::from_slice(&read_body(response, ANSWER_BYTES, async {}).await?).unwrap_or_default();
        match (status.as_u16(), answer["access_token"].as_str()) {
            (200, Some(token)) => {
                let lifetime = answer["expires_in"].as_u64().map(|seconds| Duration::from_secs(seconds.min(86_400)));
                Ok((token.to_owned(), lifetime.unwrap_or(USUAL_LIFETIME)))
            }
            (200, None) => Err(Failure::new(Reason::WrongDocument, "The answer has no `access_token`.")),
            (400 | 401 | 403, _) => {
                let code = answer["error"].as_str().map(|code| format!(", as {}", quote(code))).unwrap_or_default();
                Err(Failure::new(Reason::Unauthorized, format!("The server refused the client{code}.")))
            }
            _ => Err(explain::status(status, true)),
        }
    }
}
