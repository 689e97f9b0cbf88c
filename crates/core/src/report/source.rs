//! Where a card came from.

use super::failure::Failure;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// URLs here have no user, password or query values.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Source {
    /// The URL or path as given, with secrets masked.
    pub target: String,
    /// What kind of target that is.
    pub kind: SourceKind,
    /// Where the card came from, after redirects. Null for a local card.
    #[schemars(with = "Option<String>")]
    pub final_url: Option<Url>,
    /// Where a local card was said to be published. The card was not fetched from there.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub declared_url: Option<Url>,
    /// RFC 3339, in UTC.
    #[schemars(with = "String")]
    pub retrieved_at: Timestamp,
    /// The certificate of the server that gave the card.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Certificate>,
    /// Of the card that this one was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_sha256: Option<String>,
    /// Every request for the card and its keys, in order.
    pub attempts: Vec<Attempt>,
}

/// How a card reached the inspection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SourceKind {
    /// It was retrieved.
    Url,
    /// It was read from a file, or was in memory.
    File,
    /// It came on standard input.
    Stdin,
    /// The extended card, as the agent gave it to a probe.
    Extended,
    /// The card that the same URL gives to a request without `A2A-Version`.
    #[serde(rename = "other-version")]
    OtherVersion,
}

/// The server's leaf certificate.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Certificate {
    /// Of its DER form.
    pub sha256: String,
    /// The start of its validity.
    #[schemars(with = "String")]
    pub not_before: Timestamp,
    /// The end of its validity.
    #[schemars(with = "String")]
    pub not_after: Timestamp,
}

/// One request for one location, with the redirects that it followed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Attempt {
    /// What was asked for.
    pub purpose: Purpose,
    /// Where, with secrets masked.
    #[schemars(with = "String")]
    pub url: Url,
    /// Each URL that the request was sent on to.
    #[schemars(with = "Vec<String>")]
    pub redirects: Vec<Url>,
    /// The last HTTP status, if any answer came.
    pub status: Option<u16>,
    /// Why the answer was not used. Absent when it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Until the answer was read.
    pub duration_ms: u64,
}

/// What a request was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Purpose {
    /// The card.
    Card,
    /// A key set.
    Keys,
    /// The card again, without `A2A-Version`.
    #[serde(rename = "other-version")]
    OtherVersion,
}

impl Attempt {
    /// A request that has had no answer yet.
    pub fn new(purpose: Purpose, url: Url) -> Self {
        Self { purpose, url, redirects: Vec::new(), status: None, failure: None, duration_ms: 0 }
    }
}

impl Certificate {
    /// A certificate by its digest and validity.
    pub fn new(sha256: String, not_before: Timestamp, not_after: Timestamp) -> Self {
        Self { sha256, not_before, not_after }
    }
}
