//! What was retrieved. Judging reads a capture and nothing else from the outside world.
//!
//! Every URL here is already redacted.

pub mod probe;

use crate::address::{self, OriginName};
use crate::diff::Signing;
use crate::report::{Attempt, Certificate, Failure, SourceKind, Verdict};
use crate::signature::{KeyRetrieval, KeySet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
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
    /// What a client that sends no `A2A-Version` gets, where the server varies by it and that is another card.
    pub other_version: Option<Result<Document, Failure>>,
    pub key_sets: Vec<KeyRetrieval>,
    pub supplied_keys: Option<Arc<KeySet>>,
    pub baseline: Option<Arc<Baseline>>,
    pub lock: Locking,
    /// The domain under which a catalog lists the card.
    pub publisher: Option<String>,
    pub probe: Option<probe::Probe>,
    /// The credentials that were sent, so that a server which echoes one cannot publish it.
    pub withheld: Vec<String>,
}

/// What a lock file says about the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Locking {
    /// There is no lock file.
    #[default]
    None,
    /// The baseline is its entry.
    Entry,
    NoEntry,
}

impl Locking {
    pub(crate) fn is_none(&self) -> bool {
        *self == Self::None
    }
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
    /// The key set that verified it.
    pub keys: Option<Arc<KeySet>>,
    pub other_version: Option<Box<Baseline>>,
    /// The path at which it was found, if a lock file says so.
    pub found_at: Option<String>,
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

impl Baseline {
    pub fn of_card(bytes: Vec<u8>) -> Self {
        Self { bytes, signing: None, keys: None, other_version: None, found_at: None }
    }

    pub(crate) fn is_from_a_lock(&self) -> bool {
        self.signing.as_ref().is_some_and(|signing| signing.notes.is_some())
    }

    /// The keys that signed it, if it was verified.
    pub fn signers(&self) -> Option<&BTreeSet<String>> {
        self.signing.as_ref().filter(|signing| signing.verdict == Verdict::Verified).map(|signing| &signing.thumbprints)
    }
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
    /// A card that is already in memory, with no origin and no keys.
    pub fn of_bytes(name: &str, bytes: Vec<u8>, time: Timestamp) -> Self {
        Self::new(name.to_owned(), SourceKind::File, Ok(Document { bytes, delivery: None }), time)
    }

    /// A card, or the failure to get one, with nothing else known. Keys and waivers are judged as of `time`.
    pub fn new(target: String, kind: SourceKind, card: Result<Document, Failure>, time: Timestamp) -> Self {
        Self {
            target,
            kind,
            card,
            requested_url: None,
            retrieved_at: Timestamp::from_second(time.as_second()).unwrap_or(time),
            attempts: Vec::new(),
            other_version: None,
            key_sets: Vec::new(),
            supplied_keys: None,
            baseline: None,
            lock: Locking::None,
            publisher: None,
            probe: None,
            withheld: Vec::new(),
        }
    }

    /// The public card, the other version's and the extended one.
    pub fn cards(&self) -> impl Iterator<Item = &Vec<u8>> {
        let served = self.card.iter().chain(self.other_version.iter().flatten());
        served.map(|card| &card.bytes).chain(self.probe.iter().flat_map(|probe| &probe.extended_card))
    }

    /// The other version's card, with the same request, keys and baseline.
    pub fn of_other_version(&self) -> Option<Self> {
        Some(self.beside("card for 0.3 clients", SourceKind::OtherVersion, self.other_version.clone()?))
    }

    /// The extended card, with the same origin and keys.
    pub fn of_extended_card(&self) -> Option<Self> {
        let bytes = self.probe.as_ref()?.extended_card.clone()?;
        let card = Document { bytes, delivery: self.delivery().cloned() };
        Some(Self { baseline: None, ..self.beside("extended card", SourceKind::Extended, Ok(card)) })
    }

    fn beside(&self, target: &str, kind: SourceKind, card: Result<Document, Failure>) -> Self {
        // What is said of the target as a whole is said once, in the main report.
        let lock = if self.lock == Locking::Entry { Locking::Entry } else { Locking::None };
        Self {
            target: target.to_owned(),
            kind,
            card,
            other_version: None,
            probe: None,
            lock,
            publisher: None,
            ..self.clone()
        }
    }

    /// The approved card that this one is held to.
    pub fn approved(&self) -> Option<&Baseline> {
        let baseline = self.baseline.as_deref()?;
        match (self.kind, &baseline.other_version) {
            (SourceKind::OtherVersion, Some(own)) => Some(own),
            _ => Some(baseline),
        }
    }

    /// The approved card's keys, where they stand in for those of an origin.
    pub(crate) fn approved_keys(&self) -> Option<&Arc<KeySet>> {
        let baseline = self.approved()?;
        let is_lent = baseline.is_from_a_lock() && self.delivery().is_none();
        if is_lent || self.card_url().is_none() { baseline.keys.as_ref() } else { None }
    }

    /// The URL that was given, and each one on the way to the card.
    pub fn urls(&self) -> impl Iterator<Item = &Url> {
        self.requested_url.iter().chain(self.hops())
    }

    pub fn delivery(&self) -> Option<&Delivery> {
        self.card.as_ref().ok()?.delivery.as_ref()
    }

    /// The path that gave the card, before any redirect.
    pub(crate) fn found_at(&self) -> Option<&str> {
        Some(self.delivery()?.url.path())
    }

    /// Where the card lives: its final URL, or the one given for a local card.
    pub fn card_url(&self) -> Option<&Url> {
        self.delivery().map(Delivery::final_url).or(self.requested_url.as_ref())
    }

    /// The URL that gave the card, and each redirect from there. For a local card, the one given for it.
    pub(crate) fn hops(&self) -> impl Iterator<Item = &Url> {
        let first = self.delivery().map(|delivery| &delivery.url).or(self.requested_url.as_ref());
        first.into_iter().chain(self.delivery().into_iter().flat_map(|delivery| &delivery.redirects))
    }

    /// The requested and the final origin, when they differ.
    pub(crate) fn origin_change(&self) -> Option<[OriginName; 2]> {
        let (requested, reached) = (self.requested_url.as_ref()?, self.card_url()?);
        (requested.origin() != reached.origin()).then(|| [requested, reached].map(OriginName::of))
    }

    /// Whether the card is published to the internet, as far as its URL and server show.
    pub fn is_public(&self) -> bool {
        let peer = self.delivery().and_then(|delivery| delivery.peer);
        self.card_url().is_some_and(address::has_public_host) && peer.is_none_or(address::is_public)
    }
}
