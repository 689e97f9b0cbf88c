//! What to inspect, and on whose word.

use super::Credentials;
use crate::address;
use crate::failure::Failure;
use crate::text::{quote, redact_url, secrets};
use std::path::{Path, PathBuf};
use url::Url;

#[derive(Clone, Debug)]
pub struct Target {
    pub location: Location,
    /// Where a local card is or will be published.
    pub published_at: Option<Url>,
    /// The user chose this address, so it may be private and may go through their proxy.
    pub is_typed: bool,
    /// For the origin of `url()`, and no other.
    pub credentials: Credentials,
}

#[derive(Clone, Debug)]
pub enum Location {
    Url(Url),
    File(PathBuf),
    Stdin,
    /// What to call a listed target that cannot be inspected, and why it cannot.
    Unusable(Box<(String, Failure)>),
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("a target is empty; is a variable unset?")]
    Empty,
    #[error("a target URL is not valid: {0}")]
    Malformed(#[from] url::ParseError),
    #[error("{} URLs are not supported; give an HTTP or HTTPS URL, or a file's path", quote(.0))]
    Scheme(String),
}

/// Parses an HTTP or HTTPS URL, or a bare host. Errors never repeat the text, which may hold a password.
pub fn parse_url(text: &str) -> Result<Url, TargetError> {
    let mut url = if has_scheme(text) { Url::parse(text)? } else { Url::parse(&format!("https://{text}"))? };
    if !address::is_web(&url) {
        return Err(TargetError::Scheme(url.scheme().to_owned()));
    }
    url.set_fragment(None);
    Ok(url)
}

fn has_scheme(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['/', '?']))
}

/// A mistyped file name must not become a DNS query.
fn looks_like_a_path(text: &str) -> bool {
    let (first, has_more) = text.split_once('/').map_or((text, false), |(first, _)| (first, true));
    let could_be_a_host = first.contains(['.', ':']) || first == "localhost";
    text.starts_with(['.', '/', '~'])
        || first.contains(['\\', ' ', '*'])
        || (first.len() == 2 && first.ends_with(':'))
        || first.to_ascii_lowercase().ends_with(".json")
        || (has_more && !could_be_a_host && !text.contains('?'))
}

impl Location {
    /// The target as reports name it.
    pub fn label(&self) -> String {
        match self {
            Self::Url(url) => redact_url(url).into(),
            Self::File(path) => secrets::mask(&path.to_string_lossy()).into_owned(),
            Self::Stdin => "-".to_owned(),
            Self::Unusable(unusable) => unusable.0.clone(),
        }
    }

    /// A URL, `-`, an existing path, or else a bare host. Paths are relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, TargetError> {
        let path = folder.join(text);
        match text {
            "" => Err(TargetError::Empty),
            "-" => Ok(Self::Stdin),
            _ if !has_scheme(text) && (looks_like_a_path(text) || path.exists()) => Ok(Self::File(path)),
            _ => parse_url(text).map(Self::Url),
        }
    }
}

impl Target {
    /// A target that the user chose.
    pub fn typed(location: Location) -> Self {
        Self { location, published_at: None, is_typed: true, credentials: Credentials::default() }
    }

    /// A URL of your own. It may be private, and may go through your proxy.
    pub fn trusted(url: Url) -> Self {
        Self::typed(Location::Url(url))
    }

    /// A URL that someone else chose. It may lead only to public addresses.
    pub fn untrusted(url: Url) -> Self {
        Self { is_typed: false, ..Self::trusted(url) }
    }

    /// The URL that gives the target its origin, if it has one.
    pub fn url(&self) -> Option<&Url> {
        match &self.location {
            Location::Url(url) => Some(url),
            _ => self.published_at.as_ref(),
        }
    }

    /// The values that must not come back out, even if a server echoes them.
    pub fn secrets(&self) -> Vec<String> {
        let Some(url) = self.url() else { return Vec::new() };
        let sent = self.credentials.for_url(url).unwrap_or_else(|_| self.credentials.clone());
        let in_query =
            url.query_pairs().map(|(_, value)| value.into_owned()).filter(|value| secrets::has_random_run(value));
        sent.secrets().into_iter().chain(in_query).collect()
    }

    pub fn label(&self) -> String {
        self.location.label()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_of(text: &str) -> Option<String> {
        Target::typed(Location::parse(text, Path::new("")).unwrap()).url().map(Url::to_string)
    }

    #[test]
    fn a_bare_host_is_https() {
        assert_eq!(url_of("example.com").unwrap(), "https://example.com/");
        assert_eq!(url_of("localhost:8443/a/card.json").unwrap(), "https://localhost:8443/a/card.json");
        assert_eq!(url_of("example.com/?next=http://x").unwrap(), "https://example.com/?next=http://x");
    }

    #[test]
    fn a_missing_file_is_still_a_file() {
        for path in ["card.json", "Card.JSON", "cards/absent", "./absent", "/absent", r"C:\cards\a", "my card"] {
            assert_eq!(url_of(path), None, "{path}");
        }
    }
}
