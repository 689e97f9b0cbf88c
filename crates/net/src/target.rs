//! What to inspect, and on whose word.

use crate::Credentials;
use crate::route::Network;
use a2a_evidence_core::report::Failure;
use a2a_evidence_core::secrets::{self, is_a_credential, redact_url};
use a2a_evidence_core::text::quote;
use a2a_evidence_core::{address, limits};
use jiff::Timestamp;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use url::Url;

/// A card to inspect.
#[derive(Clone)]
#[non_exhaustive]
pub struct Target {
    /// Where its bytes come from.
    pub location: Location,
    /// Where a local card is or will be published.
    pub published_at: Option<Url>,
    /// Whose choice its URL was.
    pub chosen_by: ChosenBy,
    /// For the origin of `url()`, and no other.
    pub credentials: Credentials,
    /// When the card was obtained, if not now.
    pub time: Option<Timestamp>,
    /// The domain under which a catalog lists it.
    pub publisher: Option<String>,
}

/// Whose choice a URL was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ChosenBy {
    /// The user's own, so it may be private and may go through their proxy.
    User,
    /// Anyone else's, so it may lead only to public addresses.
    #[default]
    Stranger,
}

/// Where a card's bytes come from.
#[derive(Clone)]
#[non_exhaustive]
pub enum Location {
    /// A card's URL, or one from which it is discovered.
    Url(Url),
    /// A file.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// Memory.
    Bytes {
        /// What the report calls the card.
        name: Box<str>,
        /// The card as it was received.
        bytes: Arc<[u8]>,
    },
    /// What to call a listed target that cannot be inspected, and why it cannot.
    Unusable(Box<(String, Failure)>),
}

/// Why a text is no target.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TargetError {
    /// The text is empty.
    #[error("a target is empty; is a variable unset?")]
    Empty,
    /// It is no URL.
    #[error("a target URL is not valid: {0}")]
    Malformed(url::ParseError),
    /// It starts like a file's path, where only a URL will do.
    #[error("that is a path; give an HTTP or HTTPS URL")]
    Path,
    /// It has this scheme, which is neither HTTP nor HTTPS.
    #[error("{} URLs are not supported; give an HTTP or HTTPS URL, or a file's path", quote(.0))]
    Scheme(String),
}

/// Parses an HTTP or HTTPS URL, or a bare host. Errors never repeat the text, which may hold a password.
pub fn parse_url(text: &str) -> Result<Url, TargetError> {
    // The parser would skip the slashes of `/etc/hosts`, and look up a host called `etc`.
    if text.starts_with(['/', '\\', '.', '~', '-']) {
        return Err(TargetError::Path);
    }
    let parsed = if has_scheme(text) { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
    let mut url = parsed.map_err(TargetError::Malformed)?;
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

/// A URL may hold a password.
impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.label().fmt(formatter)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Target").field("location", &self.location).finish_non_exhaustive()
    }
}

impl Location {
    /// The target as reports name it.
    pub fn label(&self) -> String {
        match self {
            Self::Url(url) => redact_url(url).into(),
            Self::File(path) => secrets::mask(&path.to_string_lossy()).into_owned(),
            Self::Stdin => "-".to_owned(),
            Self::Bytes { name, .. } => secrets::mask(name).into_owned(),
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
    pub fn chosen(location: Location) -> Self {
        Self {
            location,
            published_at: None,
            chosen_by: ChosenBy::User,
            credentials: Credentials::default(),
            time: None,
            publisher: None,
        }
    }

    /// A card in memory, which the report calls `name`.
    pub fn bytes(name: &str, bytes: &[u8]) -> Self {
        // One byte past the limit is enough to refuse it.
        let bytes = bytes[..bytes.len().min(limits::DOCUMENT_BYTES + 1)].into();
        Self { chosen_by: ChosenBy::Stranger, ..Self::chosen(Location::Bytes { name: name.into(), bytes }) }
    }

    /// Says where a local card came from, so that the pins, keys and waivers of that origin apply.
    pub fn published_at(self, url: Url) -> Self {
        Self { published_at: Some(url), ..self }
    }

    /// Judges the validity of keys and waivers as of this time, and dates the report with it.
    pub fn at(self, time: Timestamp) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Sends these to the target's origin.
    pub fn with_credentials(self, credentials: Credentials) -> Self {
        Self { credentials, ..self }
    }

    /// A URL of your own. It may be private, and may go through your proxy.
    pub fn trusted(url: Url) -> Self {
        Self::chosen(Location::Url(url))
    }

    /// A URL that someone else chose. It may lead only to public addresses.
    pub fn untrusted(url: Url) -> Self {
        Self { chosen_by: ChosenBy::Stranger, ..Self::trusted(url) }
    }

    /// The URL that gives the target its origin, if it has one.
    pub fn url(&self) -> Option<&Url> {
        self.given_url().filter(|url| address::is_web(url))
    }

    /// No pin could apply to such a URL. `host:443` parses as one.
    pub(crate) fn has_foreign_url(&self) -> bool {
        self.given_url().is_some_and(|url| !address::is_web(url))
    }

    fn given_url(&self) -> Option<&Url> {
        match &self.location {
            Location::Url(url) => Some(url),
            _ => self.published_at.as_ref(),
        }
    }

    /// The values that must not come back out, even if a server echoes them.
    pub fn secrets(&self) -> Vec<String> {
        let Some(url) = self.url() else { return Vec::new() };
        let sent = self.credentials.for_url(url).unwrap_or_else(|_| self.credentials.clone());
        // Any other value is a setting, such as a tenant, and masking it would garble the card.
        let in_query = url.query_pairs().filter(|(name, value)| is_a_credential(name, value));
        let mut all = sent.secrets();
        all.extend(in_query.map(|(name, value)| if value.is_empty() { name } else { value }.into_owned()));
        // A form writes a space as a plus, and a reader of forms undoes that.
        let in_forms: Vec<String> = all
            .iter()
            .flat_map(|secret| [secret.replace(' ', "+"), secret.replace('+', " ")])
            .filter(|form| !all.contains(form))
            .collect();
        all.extend(in_forms);
        all
    }

    /// The same target, with a token from its OAuth client if it has one.
    pub async fn with_token(&self, network: &Arc<Network>) -> Result<Self, Failure> {
        Ok(Self { credentials: self.credentials.with_token(network, self.chosen_by).await?, ..self.clone() })
    }

    /// What a lock file calls it. `None` for standard input, and for a URL with a credential in its query.
    pub fn address(&self) -> Option<String> {
        match (self.url(), &self.location) {
            (Some(url), _) if url.query_pairs().any(|(name, value)| is_a_credential(&name, &value)) => None,
            (Some(url), _) => {
                let mut bare = url.clone();
                let _ = (bare.set_username(""), bare.set_password(None));
                Some(bare.into())
            }
            (None, Location::Stdin) => None,
            (None, location) => Some(location.label().replace('\\', "/")),
        }
    }

    /// The target as reports name it.
    pub fn label(&self) -> String {
        self.location.label()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_of(text: &str) -> Option<String> {
        Target::chosen(Location::parse(text, Path::new("")).unwrap()).url().map(Url::to_string)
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
