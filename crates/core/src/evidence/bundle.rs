//! One file with all that is needed to judge an inspection again. `docs/evidence.md` has the format.
//!
//! Bundles are stored data. As in a report, an enumeration may gain a value, and an object an
//! optional member. Any other change to what these types write needs a new format version, a reader for the old one, and a sample in
//! `tests/stored`.

use super::consistency;
use super::stated::Stated;
use crate::advice::Advice;
use crate::capture::probe::{Probe, ProbedInterface};
use crate::capture::{Baseline, Capture, Delivery, Document, Locking};
use crate::diff::Signing;
use crate::digest::sha256_hex;
use crate::judge::judge;
use crate::policy::{Policy, StoredSettings};
use crate::report::{Attempt, Failure, Report, SourceKind};
use crate::secrets::KnownSecrets;
use crate::signature::{KeyRetrieval, KeySet, KeySetError, protected_text};
use crate::text::{head, quote_up_to, visible};
use crate::{card, encoding, json, limits};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::sync::Arc;
use url::Url;

const FORMAT: &str = "a2a-evidence-bundle";
const FORMAT_VERSION: u64 = 1;

/// A saved inspection, read back.
pub struct Bundle {
    /// What was retrieved.
    pub capture: Capture,
    /// What it was judged by.
    pub policy: Policy,
    /// What the stored report says.
    pub stated: Stated,
}

/// Why a bundle cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    /// The file is something else.
    #[error("it is not a bundle; {}", Advice::MakeBundle)]
    NotABundle,
    /// The file ends early.
    #[error("it ends too early; it was cut short while being written or copied")]
    Truncated,
    /// It has this later format version.
    #[error("it has format version {0}, and this release reads up to {FORMAT_VERSION}; upgrade a2a-evidence")]
    Newer(u64),
    /// It is not well formed.
    #[error("it is damaged: {0}")]
    Damaged(String),
    /// Its parts disagree in this way.
    #[error("it contradicts itself: {0}")]
    Contradictory(&'static str),
    /// Its stored report does not follow from it.
    #[error("its stored report does not follow from it, so it was changed; replay it to see where")]
    Changed,
    /// The policy has rules that were made at run time, which a bundle cannot hold.
    #[error("its policy has rules that were made at run time, which a replay could not run")]
    AddedRules,
    /// This part is past its limit.
    #[error("it is past the limit on {0}")]
    TooLarge(&'static str),
    /// This part does not match its digest.
    #[error("the bytes of its {0} do not match their digest; it was changed after it was written")]
    Altered(&'static str),
    /// The card repeats a credential that was sent.
    #[error("the server's answer repeats a credential that was sent to it, and a bundle holds no credentials")]
    HoldsCredential,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label<'a> {
    format: String,
    format_version: u64,
    #[serde(borrow)]
    report: Option<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Stored<R> {
    format: String,
    format_version: u64,
    target: String,
    kind: SourceKind,
    requested_url: Option<Url>,
    retrieved_at: Timestamp,
    attempts: Vec<Attempt>,
    card: Retrieved,
    delivery: Option<Delivery>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other_version: Option<StoredOtherVersion>,
    key_sets: Vec<StoredKeySet>,
    supplied_keys: Option<Bytes>,
    baseline: Option<StoredBaseline>,
    #[serde(default, skip_serializing_if = "Locking::is_none")]
    lock: Locking,
    #[serde(skip_serializing_if = "Option::is_none")]
    publisher: Option<String>,
    probe: Option<StoredProbe>,
    policy: StoredPolicy,
    report: R,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bytes {
    sha256: String,
    base64: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Retrieved {
    Bytes(Bytes),
    Failure(Failure),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StoredKeySet {
    url_sha256: String,
    result: Retrieved,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredBaseline {
    card: Bytes,
    signing: Option<Signing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Bytes>,
    #[serde(rename = "otherVersion", skip_serializing_if = "Option::is_none")]
    other_version: Option<Box<StoredBaseline>>,
    #[serde(rename = "foundAt", skip_serializing_if = "Option::is_none")]
    found_at: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredOtherVersion {
    card: Retrieved,
    delivery: Option<Delivery>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StoredProbe {
    interfaces: Vec<ProbedInterface>,
    extended_card: Option<Bytes>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPolicy {
    name: String,
    version: String,
    settings: StoredSettings,
}

impl Bytes {
    fn new(bytes: &[u8]) -> Self {
        Self { sha256: sha256_hex(bytes), base64: STANDARD.encode(bytes) }
    }

    fn open(&self, what: &'static str) -> Result<Vec<u8>, BundleError> {
        match STANDARD.decode(&self.base64) {
            Ok(bytes) if bytes.len() > limits::DOCUMENT_BYTES => {
                Err(BundleError::Damaged(format!("its {what} is past the size limit")))
            }
            Ok(bytes) if sha256_hex(&bytes) == self.sha256 => Ok(bytes),
            _ => Err(BundleError::Altered(what)),
        }
    }

    fn open_keys(&self, what: &'static str) -> Result<Arc<KeySet>, BundleError> {
        KeySet::supplied(self.open(what)?).map(Arc::new).map_err(unusable)
    }
}

impl Retrieved {
    fn new(result: Result<&[u8], &Failure>) -> Self {
        result.map_or_else(|failure| Self::Failure(failure.clone()), |bytes| Self::Bytes(Bytes::new(bytes)))
    }

    fn open(self, what: &'static str) -> Result<Result<Vec<u8>, Failure>, BundleError> {
        match self {
            Self::Bytes(bytes) => bytes.open(what).map(Ok),
            Self::Failure(failure) => Ok(Err(Failure::new(failure.reason, visible(&failure.message)))),
        }
    }
}

impl StoredBaseline {
    fn new(baseline: &Baseline, needs_keys: bool) -> Self {
        Self {
            card: Bytes::new(&baseline.bytes),
            signing: baseline.signing.clone(),
            found_at: baseline.found_at.clone(),
            keys: if needs_keys { baseline.keys.as_ref().map(|keys| Bytes::new(keys.bytes())) } else { None },
            other_version: baseline.other_version.as_ref().map(|other| Self::new(other, false).into()),
        }
    }

    fn open(self) -> Result<Baseline, BundleError> {
        Ok(Baseline {
            bytes: self.card.open("baseline")?,
            signing: self.signing,
            found_at: self.found_at,
            keys: self.keys.map(|keys| keys.open_keys("baseline's keys")).transpose()?,
            other_version: self.other_version.map(|other| other.open().map(Box::new)).transpose()?,
        })
    }
}

impl<R> Stored<R> {
    fn check_size(&self) -> Result<(), BundleError> {
        let other = self.other_version.as_ref();
        let results = [&self.card]
            .into_iter()
            .chain(other.map(|other| &other.card))
            .chain(self.key_sets.iter().map(|set| &set.result));
        let failures: Vec<_> = results
            .filter_map(|result| if let Retrieved::Failure(failure) = result { Some(failure) } else { None })
            .collect();
        let account = (
            (&self.requested_url, &self.attempts, &self.delivery, other.map(|other| &other.delivery), failures),
            (&self.policy.name, &self.policy.version, self.probe.as_ref().map(|probe| &probe.interfaces)),
        );
        if self.target.len() > limits::TARGET_BYTES {
            Err(BundleError::TooLarge("the length of a target"))
        } else if self.key_sets.len() > 3 * limits::SIGNATURES {
            Err(BundleError::TooLarge("key sets"))
        } else if serde_json::to_writer(&mut vec![0; limits::BUNDLE_ACCOUNT_BYTES][..], &account).is_err() {
            Err(BundleError::TooLarge("the account of its requests"))
        } else {
            Ok(())
        }
    }
}

/// Before any tree is built. Pinned keys are JSON within a string, so what is in strings counts too.
fn check_density(text: &str, report: &str) -> Result<(), BundleError> {
    let marks = |text: &str| text.bytes().filter(|byte| b"{[,".contains(byte)).count() + text.matches("\\u").count();
    if text.len() - report.len() > limits::BUNDLE_EVIDENCE_BYTES || marks(text) - marks(report) > limits::BUNDLE_VALUES
    {
        return Err(BundleError::TooLarge("the size of what it holds besides its report"));
    }
    Ok(())
}

/// The text of a bundle.
pub fn write(capture: &Capture, policy: &Policy, report: &Report) -> Result<String, BundleError> {
    if policy.catalogue().added().count() > policy.settings().custom.len() {
        return Err(BundleError::AddedRules);
    }
    if repeats_a_credential(capture) || masks_a_credential(capture, policy, report) {
        return Err(BundleError::HoldsCredential);
    }
    let key_set = |retrieval: &KeyRetrieval| StoredKeySet {
        url_sha256: retrieval.url_sha256.clone(),
        result: Retrieved::new(retrieval.result.as_ref().map(|set| set.bytes())),
    };
    let other_version = capture.other_version.as_ref().map(|result| StoredOtherVersion {
        card: Retrieved::new(result.as_ref().map(|document| &document.bytes[..])),
        delivery: result.as_ref().ok().and_then(|document| document.delivery.clone()),
    });
    let stored = Stored {
        other_version,
        format: FORMAT.to_owned(),
        format_version: FORMAT_VERSION,
        target: capture.target.clone(),
        kind: capture.kind,
        lock: capture.lock,
        publisher: capture.publisher.clone(),
        requested_url: capture.requested_url.clone(),
        retrieved_at: capture.retrieved_at,
        attempts: capture.attempts.clone(),
        card: Retrieved::new(capture.card.as_ref().map(|document| &document.bytes[..])),
        delivery: capture.delivery().cloned(),
        key_sets: capture.key_sets.iter().map(key_set).collect(),
        supplied_keys: capture.supplied_keys.as_ref().map(|keys| Bytes::new(keys.bytes())),
        baseline: capture.baseline.as_ref().map(|old| StoredBaseline::new(old, capture.approved_keys().is_some())),
        probe: capture.probe.as_ref().map(|probe| StoredProbe {
            interfaces: probe.interfaces.clone(),
            extended_card: probe.extended_card.as_deref().map(Bytes::new),
        }),
        policy: StoredPolicy {
            name: policy.name.clone(),
            version: policy.version.clone(),
            settings: policy.settings().into(),
        },
        report,
    };
    stored.check_size()?;
    let text = json::pretty(&stored);
    outline(&text)?;
    Ok(text)
}

/// A replay knows no credentials, so it would show the one that the report masks.
fn masks_a_credential(capture: &Capture, policy: &Policy, report: &Report) -> bool {
    let text = |report: &Report| serde_json::to_string(report).expect("reports are plain data");
    !capture.withheld.is_empty()
        && text(&judge(&Capture { withheld: Vec::new(), ..capture.clone() }, policy)) != text(report)
}

pub(crate) fn repeats_a_credential(capture: &Capture) -> bool {
    let key_sets = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok());
    let mut documents = capture.cards().map(Vec::as_slice).chain(key_sets.map(|set| set.bytes()));
    let known = KnownSecrets::new(capture.withheld.iter().map(String::as_str));
    !known.is_empty()
        && documents.any(|bytes| {
            let text = encoding::decode_lossy(bytes);
            let is_in_a_header = |card: card::Card| {
                let entries = card.root.field_items("signatures").iter();
                let mut headers = entries.filter_map(|entry| protected_text(entry.get_str("protected")?).ok());
                headers.any(|header| !known.find(&header).is_empty())
            };
            !known.find(&text).is_empty() || card::with_card(bytes, is_in_a_header) == Some(true)
        })
}

fn damaged(error: serde_json::Error) -> BundleError {
    BundleError::Damaged(quote_up_to(&head(&error.to_string(), 4096).replace('`', "'"), 200))
}

fn unusable(error: KeySetError) -> BundleError {
    BundleError::Damaged(format!("a key set is unusable: {error}"))
}

/// The text of the stored report, if this is a bundle that can be read.
fn outline(text: &str) -> Result<&str, BundleError> {
    match serde_json::from_str::<Label>(text) {
        Ok(label) if label.format != FORMAT => Err(BundleError::NotABundle),
        Ok(label) if label.format_version > FORMAT_VERSION => Err(BundleError::Newer(label.format_version)),
        Ok(label) => {
            let report = label.report.map_or("", RawValue::get);
            check_density(text, report).map(|()| report)
        }
        Err(_) if !head(text, 100).contains(FORMAT) => Err(BundleError::NotABundle),
        Err(error) if error.is_eof() => Err(BundleError::Truncated),
        Err(error) => Err(damaged(error)),
    }
}

/// Reads a bundle of this or an earlier release.
pub fn read(bytes: &[u8]) -> Result<Bundle, BundleError> {
    let text = encoding::decode_lossy(bytes);
    let stated = Stated::read(outline(&text)?);
    let stored: Stored<IgnoredAny> = serde_json::from_str(&text).map_err(damaged)?;
    stored.check_size()?;
    if stored.delivery.is_some() && matches!(stored.card, Retrieved::Failure(_)) {
        return Err(BundleError::Contradictory("it has a `delivery` and no card"));
    }
    let mut key_sets = Vec::new();
    for StoredKeySet { url_sha256, result } in stored.key_sets {
        let result = match result.open("key set")? {
            Ok(bytes) => Ok(Arc::new(KeySet::fetched(bytes).map_err(unusable)?)),
            Err(failure) => Err(failure),
        };
        key_sets.push(KeyRetrieval { url_sha256, result });
    }
    let other_version = stored.other_version.map(|StoredOtherVersion { card, delivery }| {
        Ok(card.open("other version's card")?.map(|bytes| Document { bytes, delivery }))
    });
    let probe = stored.probe.map(|StoredProbe { mut interfaces, extended_card }| {
        let checks = interfaces.iter_mut().flat_map(|interface| &mut interface.checks);
        checks.for_each(|check| check.detail = visible(&check.detail).into_owned());
        Ok(Probe { interfaces, extended_card: extended_card.map(|card| card.open("extended card")).transpose()? })
    });
    let capture = Capture {
        probe: probe.transpose()?,
        target: stored.target,
        kind: stored.kind,
        lock: stored.lock,
        publisher: stored.publisher,
        requested_url: stored.requested_url,
        retrieved_at: stored.retrieved_at,
        attempts: stored.attempts,
        card: stored.card.open("card")?.map(|bytes| Document { bytes, delivery: stored.delivery }),
        key_sets,
        other_version: other_version.transpose()?,
        supplied_keys: stored.supplied_keys.map(|keys| keys.open_keys("supplied keys")).transpose()?,
        baseline: stored.baseline.map(StoredBaseline::open).transpose()?.map(Arc::new),
        withheld: Vec::new(),
    };
    let settings = stored.policy.settings.try_into().map_err(BundleError::Damaged)?;
    consistency::check(&capture, &settings).map_err(BundleError::Contradictory)?;
    let policy = Policy::new(stored.policy.name, stored.policy.version, settings);
    Ok(Bundle { capture, policy, stated })
}
