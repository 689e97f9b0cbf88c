//! One file with all that is needed to judge an inspection again. `docs/evidence.md` has the format.
//!
//! Bundles are stored data. As in a report, an enumeration may gain a value. Any other change to
//! what these types write needs a new format version, a reader for the old one, and a sample in
//! `tests/stored`.

use crate::capture::probe::{Probe, ProbedInterface};
use crate::capture::{Attempt, Baseline, Capture, Delivery, Document, SourceKind};
use crate::diff::Signing;
use crate::digest::sha256_hex;
use crate::failure::Failure;
use crate::policy::{Policy, Settings};
use crate::report::Report;
use crate::signature::{KeyRetrieval, KeySet};

use crate::text::{self, KnownSecrets, quote_up_to, visible};
use crate::{card, limits, render};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use url::Url;

const FORMAT: &str = "a2a-evidence-bundle";
const FORMAT_VERSION: u64 = 1;

pub struct Bundle {
    pub capture: Capture,
    pub policy: Policy,
    /// What the collector concluded. A statement, never an input to judging.
    pub stored_report: Value,
}

#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    #[error("it is not a bundle; `scan --bundle PATH` writes one")]
    NotABundle,
    #[error("it ends too early; it was cut short while being written or copied")]
    Truncated,
    #[error("it has format version {0}, and this release reads up to {FORMAT_VERSION}; upgrade a2a-evidence")]
    Newer(u64),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("the bytes of its {0} do not match their digest; it was changed after it was written")]
    Altered(&'static str),
    #[error("the server's answer repeats a credential that was sent to it, and a bundle holds no credentials")]
    HoldsCredential,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    format: String,
    format_version: u64,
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
    key_sets: Vec<StoredKeySet>,
    supplied_keys: Option<Bytes>,
    baseline: Option<StoredBaseline>,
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
    settings: Settings,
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

pub fn write(capture: &Capture, policy: &Policy, report: &Report) -> Result<String, BundleError> {
    if repeats_a_credential(capture) {
        return Err(BundleError::HoldsCredential);
    }
    let key_set = |retrieval: &KeyRetrieval| StoredKeySet {
        url_sha256: retrieval.url_sha256.clone(),
        result: Retrieved::new(retrieval.result.as_ref().map(|set| set.bytes())),
    };
    Ok(render::json::pretty(&Stored {
        format: FORMAT.to_owned(),
        format_version: FORMAT_VERSION,
        target: capture.target.clone(),
        kind: capture.kind,
        requested_url: capture.requested_url.clone(),
        retrieved_at: capture.retrieved_at,
        attempts: capture.attempts.clone(),
        card: Retrieved::new(capture.card.as_ref().map(|document| &document.bytes[..])),
        delivery: capture.delivery().cloned(),
        key_sets: capture.key_sets.iter().map(key_set).collect(),
        supplied_keys: capture.supplied_keys.as_ref().map(|keys| Bytes::new(keys.bytes())),
        baseline: capture
            .baseline
            .as_ref()
            .map(|old| StoredBaseline { card: Bytes::new(&old.bytes), signing: old.signing.clone() }),
        probe: capture.probe.as_ref().map(|probe| StoredProbe {
            interfaces: probe.interfaces.clone(),
            extended_card: probe.extended_card.as_deref().map(Bytes::new),
        }),
        policy: StoredPolicy {
            name: policy.name.clone(),
            version: policy.version.clone(),
            settings: policy.settings().clone(),
        },
        report,
    }))
}

fn repeats_a_credential(capture: &Capture) -> bool {
    let key_sets = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok());
    let mut documents = capture.cards().map(Vec::as_slice).chain(key_sets.map(|set| set.bytes()));
    let known = KnownSecrets::new(capture.withheld.iter().map(String::as_str));
    !known.is_empty()
        && documents.any(|bytes| {
            let text = text::decode_lossy(bytes);
            let is_escaped_in = |card: card::Card| !card::exposure::find_known(card.root, &known).is_empty();
            !known.find(&text).is_empty() || card::with_card(bytes, is_escaped_in) == Some(true)
        })
}

pub fn read(bytes: &[u8]) -> Result<Bundle, BundleError> {
    let text = text::decode_lossy(bytes);
    let damaged =
        |error: serde_json::Error| BundleError::Damaged(quote_up_to(&error.to_string().replace('`', "'"), 200));
    match serde_json::from_str::<Label>(&text) {
        Ok(label) if label.format != FORMAT => return Err(BundleError::NotABundle),
        Ok(label) if label.format_version > FORMAT_VERSION => return Err(BundleError::Newer(label.format_version)),
        Ok(_) => {}
        Err(_) if !text::head(&text, 100).contains(FORMAT) => return Err(BundleError::NotABundle),
        Err(error) if error.is_eof() => return Err(BundleError::Truncated),
        Err(error) => return Err(damaged(error)),
    }
    let stored: Stored<Value> = serde_json::from_str(&text).map_err(damaged)?;
    if (stored.kind == SourceKind::Url && matches!(stored.card, Retrieved::Bytes(_))) != stored.delivery.is_some() {
        return Err(BundleError::Damaged("its `kind` and `delivery` disagree".to_owned()));
    }
    let unusable = |error| BundleError::Damaged(format!("a key set is unusable: {error}"));
    let mut key_sets = Vec::new();
    for StoredKeySet { url_sha256, result } in stored.key_sets {
        let result = match result.open("key set")? {
            Ok(bytes) => Ok(Arc::new(KeySet::fetched(bytes).map_err(unusable)?)),
            Err(failure) => Err(failure),
        };
        key_sets.push(KeyRetrieval { url_sha256, result });
    }
    let supplied = stored.supplied_keys.map(|keys| KeySet::supplied(keys.open("supplied keys")?).map_err(unusable));
    let baseline = stored.baseline.map(|old| Ok(Baseline { bytes: old.card.open("baseline")?, signing: old.signing }));
    let probe = stored.probe.map(|StoredProbe { mut interfaces, extended_card }| {
        let checks = interfaces.iter_mut().flat_map(|interface| &mut interface.checks);
        checks.for_each(|check| check.detail = visible(&check.detail).into_owned());
        Ok(Probe { interfaces, extended_card: extended_card.map(|card| card.open("extended card")).transpose()? })
    });
    let capture = Capture {
        probe: probe.transpose()?,
        target: stored.target,
        kind: stored.kind,
        requested_url: stored.requested_url,
        retrieved_at: stored.retrieved_at,
        attempts: stored.attempts,
        card: stored.card.open("card")?.map(|bytes| Document { bytes, delivery: stored.delivery }),
        key_sets,
        supplied_keys: supplied.transpose()?.map(Arc::new),
        baseline: baseline.transpose()?.map(Arc::new),
        withheld: Vec::new(),
    };
    let policy = Policy::new(stored.policy.name, stored.policy.version, stored.policy.settings);
    Ok(Bundle { capture, policy, stored_report: stored.report })
}

impl Bundle {
    /// The top-level members in which `report` departs from the stored one, the tool's version aside.
    pub fn departures(&self, report: &Report) -> Vec<String> {
        let fresh = serde_json::to_value(report).expect("reports are plain data");
        let members = [&fresh, &self.stored_report].into_iter().filter_map(Value::as_object).flatten();
        let names: std::collections::BTreeSet<&String> = members.map(|(name, _)| name).collect();
        names
            .into_iter()
            .filter(|name| *name != "tool" && fresh.get(name) != self.stored_report.get(name))
            .cloned()
            .collect()
    }
}
