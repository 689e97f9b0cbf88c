//! Request headers that belong to one origin. No error or `Debug` output shows a value.

use crate::oauth::OAuthClient;
use crate::route::Network;
use crate::target::ChosenBy;
use crate::tls;
use a2a_evidence_core::address;
use a2a_evidence_core::report::{Failure, Reason};
use a2a_evidence_core::secrets::has_random_run;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, HeaderValue};
use rustls::sign::CertifiedKey;
use std::sync::Arc;
use url::Url;

/// Request headers, a client certificate or an OAuth client, for one origin. No error or `Debug` output shows them.
#[derive(Clone, Default)]
pub struct Credentials {
    headers: HeaderMap,
    pub(crate) certificate: Option<Arc<CertifiedKey>>,
    oauth: Option<Arc<OAuthClient>>,
}

impl std::fmt::Debug for Credentials {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl PartialEq for Credentials {
    fn eq(&self, other: &Self) -> bool {
        let [own, theirs] =
            [self, other].map(|side| (&side.headers, side.certificate_id(), side.oauth.as_ref().map(Arc::as_ptr)));
        own == theirs
    }
}

/// Why a credential cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum CredentialError {
    /// A header is not written as `Name: value`.
    #[error("write a header as 'Name: value', in quotes")]
    Form,
    /// The value is empty.
    #[error("a credential is empty; is a variable unset?")]
    Empty,
    /// The value has a character that HTTP does not allow.
    #[error("a credential holds a line break or another character that HTTP does not allow")]
    Value,
    /// This header was given already.
    #[error("the header `{0}` is given twice")]
    Repeated(HeaderName),
    /// This header belongs to HTTP itself.
    #[error("the header `{0}` cannot be set")]
    Reserved(HeaderName),
    /// The URL is plain HTTP beyond loopback.
    #[error("credentials are not sent over plain HTTP beyond loopback; use an https:// URL")]
    PlainHttp,
    /// The client certificate or its key has this fault.
    #[error("{0}")]
    Certificate(&'static str),
}

impl Credentials {
    /// Adds a header written as `Name: value`.
    pub fn add_header(&mut self, line: &str) -> Result<(), CredentialError> {
        let (name, value) = line.split_once(':').ok_or(CredentialError::Form)?;
        let name = HeaderName::try_from(name.trim()).map_err(|_| CredentialError::Form)?;
        // Another `Host` would fetch another origin's card under this origin's name.
        if ["host", "content-length", "transfer-encoding", "connection"].contains(&name.as_str()) {
            return Err(CredentialError::Reserved(name));
        }
        self.add(name, "", value)
    }

    /// Adds `Authorization: Bearer` with this token.
    pub fn add_bearer_token(&mut self, token: &str) -> Result<(), CredentialError> {
        self.add(AUTHORIZATION, "Bearer ", token)
    }

    /// Adds a client certificate for mutual TLS: its chain and its private key, each in PEM.
    pub fn set_certificate(&mut self, chain: &[u8], key: &[u8]) -> Result<(), CredentialError> {
        self.certificate = Some(tls::client_certificate(chain, key).map_err(CredentialError::Certificate)?.into());
        Ok(())
    }

    /// Adds a client whose token is sent as `Authorization: Bearer`. Clones share its tokens.
    pub fn set_oauth_client(&mut self, client: Arc<OAuthClient>) -> Result<(), CredentialError> {
        if self.headers.contains_key(AUTHORIZATION) {
            return Err(CredentialError::Repeated(AUTHORIZATION));
        }
        self.oauth = Some(client);
        Ok(())
    }

    /// The same, with the OAuth client's current token among the headers.
    pub(crate) async fn with_token(&self, network: &Arc<Network>, chosen_by: ChosenBy) -> Result<Self, Failure> {
        let mut ready = self.clone();
        if let Some(client) =
            self.oauth.as_ref().filter(|_| !network.offline && !self.headers.contains_key(AUTHORIZATION))
        {
            let unusable = |_| Failure::new(Reason::WrongDocument, "The OAuth token is not fit for a header.");
            ready.add_bearer_token(&client.token(network, chosen_by).await?).map_err(unusable)?;
        }
        Ok(ready)
    }

    pub(crate) fn note_refusal(&self) {
        if let Some(client) = &self.oauth {
            client.doubt_token();
        }
    }

    /// Whether there is a client certificate.
    pub fn has_certificate(&self) -> bool {
        self.certificate.is_some()
    }

    pub(crate) fn certificate_id(&self) -> Option<&[u8]> {
        Some(self.certificate.as_ref()?.cert.first()?)
    }

    fn add(&mut self, name: HeaderName, scheme: &str, secret: &str) -> Result<(), CredentialError> {
        if secret.trim().is_empty() {
            return Err(CredentialError::Empty);
        }
        let mut value =
            HeaderValue::try_from(format!("{scheme}{}", secret.trim())).map_err(|_| CredentialError::Value)?;
        value.set_sensitive(true);
        match self.headers.insert(&name, value) {
            Some(_) => Err(CredentialError::Repeated(name)),
            None => Ok(()),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.headers.is_empty() && self.certificate.is_none() && self.oauth.is_none()
    }

    /// These credentials, with the URL's user and password as Basic authentication, if they may go there.
    pub fn for_url(&self, url: &Url) -> Result<Self, CredentialError> {
        let mut all = self.clone();
        if !url.username().is_empty() || url.password().is_some() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            all.add(AUTHORIZATION, "Basic ", &STANDARD.encode(percent_decode_str(&pair).collect::<Vec<u8>>()))?;
        }
        if !all.is_empty() && url.scheme() != "https" && !address::is_loopback(url) {
            return Err(CredentialError::PlainHttp);
        }
        Ok(all)
    }

    /// The headers to send.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// The values that must not come back out, even if a server echoes them.
    pub fn secrets(&self) -> Vec<String> {
        const PUBLIC: [&str; 5] = ["accept", "accept-language", "user-agent", "a2a-version", "a2a-extensions"];
        let mut secrets = Vec::from_iter(self.oauth.iter().map(|client| client.secret.clone()));
        for (name, value) in self.headers.iter().filter(|(name, _)| !PUBLIC.contains(&name.as_str())) {
            let value = String::from_utf8_lossy(value.as_bytes());
            secrets.extend(secret_parts(&value, name).into_iter().map(str::to_owned));
            let decoded = value.strip_prefix("Basic ").and_then(|pair| STANDARD.decode(pair.trim()).ok());
            if let Some((user, password)) =
                decoded.as_deref().and_then(|pair| str::from_utf8(pair).ok()?.split_once(':'))
            {
                // A token is often given as the user.
                secrets.extend(has_random_run(user).then(|| user.to_owned()));
                secrets.push(if password.is_empty() { user } else { password }.to_owned());
            }
        }
        secrets
    }
}

/// A server may echo only what follows a scheme such as `Token`, or one parameter's value.
fn secret_parts<'a>(value: &'a str, name: &HeaderName) -> Vec<&'a str> {
    let after_scheme = match value.split_once(' ') {
        Some((scheme, rest)) if name != COOKIE && scheme.chars().all(|c| c.is_ascii_alphabetic() || c == '-') => {
            rest.trim()
        }
        _ => value,
    };
    let mut parts = if name == COOKIE { Vec::new() } else { vec![after_scheme] };
    if name != COOKIE && name != AUTHORIZATION {
        parts.push(value);
    }
    for word in after_scheme.split([' ', ',', ';']).filter(|word| !word.is_empty()) {
        match word.split_once(['=', ':']).filter(|(_, rest)| !rest.trim_matches('=').is_empty()) {
            Some((first, rest)) => {
                parts.extend([rest.trim_matches('"')].into_iter().chain(has_random_run(first).then_some(first)))
            }
            None => parts.push(word),
        }
    }
    parts
}
