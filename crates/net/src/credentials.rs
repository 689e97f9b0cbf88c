//! Request headers that belong to one origin. No error or `Debug` output shows a value.

use a2a_evidence_core::address;
use a2a_evidence_core::secrets::has_random_run;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

/// Request headers for one origin. No error or `Debug` output shows their values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credentials {
    headers: HeaderMap,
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
        self.headers.is_empty()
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
        let mut secrets = Vec::new();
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
