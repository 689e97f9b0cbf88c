//! What was retrieved. Judging reads a capture and nothing else from the outside world.
//!
//! Every URL here is already redacted.

pub mod probe;

use crate::address;
use crate::diff::Signing;
use crate::failure::Failure;
use crate::signature::{KeyRetrieval, KeySet};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use url::Url;

#[derive(Clone, Debug)]
pub struct Capture {
    /// The target as the report names it.
    pub target: String,
    pub kind: SourceKind,
    /// The target URL, or where a local card is said to be published.
    pub requested_url: Option<Url>,
    pub retrieved_at: Timestamp,
    pub attempts: Vec<Attempt>,
    pub card: Result<Document, Failure>,
    pub key_sets: Vec<KeyRetrieval>,
    pub supplied_keys: Option<Arc<KeySet>>,
    pub baseline: Option<Arc<Baseline>>,
    pub probe: Option<probe::Probe>,
    /// The credentials that were sent, so that a server which echoes one cannot publish it.
    pub withheld: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    Url,
    File,
    Stdin,
    /// The extended card, as the agent gave it to a probe.
    Extended,
}

#[derive(Clone, Debug)]
pub struct Document {
    pub bytes: Vec<u8>,
    /// Absent for a local card.
    pub delivery: Option<Delivery>,
}

/// An approved card to compare with.
#[derive(Clone, Debug)]
pub struct Baseline {
    pub bytes: Vec<u8>,
    /// Known when the baseline is a bundle. A bare card is checked with the inspection's keys.
    pub signing: Option<Signing>,
}

/// How a document came over HTTP.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub url: Url,
    pub redirects: Vec<Url>,
    /// The headers that rules read, by lower-case name.
    pub headers: BTreeMap<String, String>,
    /// Unknown behind a proxy.
    pub peer: Option<IpAddr>,
    pub certificate: Option<Certificate>,
}

/// The server's leaf certificate.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Certificate {
    pub sha256: String,
    #[schemars(with = "String")]
    pub not_before: Timestamp,
    #[schemars(with = "String")]
    pub not_after: Timestamp,
}

/// One request for one location, with the redirects that it followed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub purpose: Purpose,
    #[schemars(with = "String")]
    pub url: Url,
    #[schemars(with = "Vec<String>")]
    pub redirects: Vec<Url>,
    /// The last HTTP status, if any answer came.
    pub status: Option<u16>,
    /// Why the answer was not used. Absent when it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    pub duration_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Card,
    Keys,
}

impl Delivery {
    pub fn final_url(&self) -> &Url {
        self.redirects.last().unwrap_or(&self.url)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// The content type in lower case, without parameters.
    pub fn media_type(&self) -> String {
        let content_type = self.header("content-type").unwrap_or_default();
        content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
    }

    pub fn is_json(&self) -> bool {
        let media_type = self.media_type();
        media_type == "application/json" || media_type.ends_with("+json")
    }
}

impl Capture {
    /// A card that is already in memory, with no origin and no keys, as of now.
    pub fn of_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self::new(name.to_owned(), SourceKind::File, Ok(Document { bytes, delivery: None }))
    }

    pub fn new(target: String, kind: SourceKind, card: Result<Document, Failure>) -> Self {
        Self {
            target,
            kind,
            card,
            requested_url: None,
            retrieved_at: Timestamp::from_second(Timestamp::now().as_second()).expect("the present is in range"),
            attempts: Vec::new(),
            key_sets: Vec::new(),
            supplied_keys: None,
            baseline: None,
            probe: None,
            withheld: Vec::new(),
        }
    }

    /// The public card and the extended one.
    pub fn cards(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.card.iter().map(|card| &card.bytes).chain(self.probe.iter().flat_map(|probe| &probe.extended_card))
    }

    pub fn delivery(&self) -> Option<&Delivery> {
        self.card.as_ref().ok()?.delivery.as_ref()
    }

    /// Where the card lives: its final URL, or the one given for a local card.
    pub fn card_url(&self) -> Option<&Url> {
        self.delivery().map(Delivery::final_url).or(self.requested_url.as_ref())
    }

    /// Whether the card is published to the internet, as far as its URL and server show.
    pub fn is_public(&self) -> bool {
        let peer = self.delivery().and_then(|delivery| delivery.peer);
        self.card_url().is_some_and(address::has_public_host) && peer.is_none_or(address::is_public)
    }
}
