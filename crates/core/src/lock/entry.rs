//! From an inspection to an entry, and from an entry to a baseline.

use super::file::{CardText, Entry, Key, OtherVersion, Signature};
use crate::capture::{Baseline, Capture};
use crate::card::with_card;
use crate::diff::{self, Signing};
use crate::judge::trust;
use crate::policy::Policy;
use crate::report::Verdict;
use crate::signature::{self, KeySet};
use std::collections::BTreeMap;
use std::sync::Arc;

impl Entry {
    /// `None` when the capture has no card.
    pub(super) fn of(address: &str, capture: &Capture, policy: &Policy) -> Option<Self> {
        let OtherVersion { signature, card } = approved(capture, policy)?;
        let other_version = capture.of_other_version().and_then(|other| approved(&other, policy)).map(Box::new);
        Some(Self {
            address: address.to_owned(),
            found_at: capture.found_at().map(str::to_owned),
            signature,
            card,
            other_version,
        })
    }

    /// The URL or path that was inspected.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Whether a second card, for 0.3 clients, was approved too.
    pub fn has_other_version(&self) -> bool {
        self.other_version.is_some()
    }

    /// Of the approved card's signatures.
    pub fn verdict(&self) -> Verdict {
        self.signature.verdict
    }

    pub(super) fn baseline(&self, with_keys: bool) -> Baseline {
        let other_version = self.other_version.as_ref().map(|other| baseline(&other.card, &other.signature).into());
        let keys = if with_keys { self.signature.key_set() } else { None };
        Baseline { other_version, keys, found_at: self.found_at.clone(), ..baseline(&self.card, &self.signature) }
    }

    pub(super) fn is_signed_like(&self, other: &Self) -> bool {
        let [own, theirs] =
            [self, other].map(|entry| (&entry.signature, entry.other_version.as_ref().map(|other| &other.signature)));
        own == theirs
    }
}

impl Signature {
    fn key_set(&self) -> Option<Arc<KeySet>> {
        let keys: Vec<_> = self.keys.iter().map(|key| &key.jwk).collect();
        let set = KeySet::supplied(serde_json::to_vec(&BTreeMap::from([("keys", &keys)])).ok()?).ok()?;
        (!keys.is_empty()).then(|| set.into())
    }
}

fn approved(capture: &Capture, policy: &Policy) -> Option<OtherVersion> {
    with_card(&capture.card.as_ref().ok()?.bytes, |card| {
        let trust = trust(card, capture, policy.settings());
        let assessment = signature::assess(card, &trust);
        let fetched = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_deref().ok());
        let known: Vec<_> = fetched.chain(trust.supplied.map(|(set, _)| set)).flat_map(|set| &set.keys).collect();
        let genuine = assessment.signatures.iter().filter(|checked| checked.outcome.is_genuine());
        let keys = genuine.filter_map(|checked| {
            let thumbprint = checked.outcome.key()?.thumbprint.clone();
            let (key, _) =
                known.iter().filter_map(|jwk| jwk.material.as_ref().ok()).find(|(_, own)| *own == thumbprint)?;
            let members = key.jwk_members().into_iter().chain([("kid", checked.header.kid.clone()?)]);
            Some(Key { thumbprint, jwk: members.map(|(name, value)| (name.to_owned(), value)).collect() })
        });
        let Signing { verdict, names, .. } = Signing::of(&assessment);
        OtherVersion {
            signature: Signature { verdict, keys: keys.collect(), names, notes: diff::notes(card, &assessment) },
            card: CardText::of(&card.root.keep_members(|member| (member.name != "signatures").then(|| member.clone()))),
        }
    })
}

fn baseline(card: &CardText, signature: &Signature) -> Baseline {
    let signing = Signing {
        verdict: signature.verdict,
        thumbprints: signature.keys.iter().map(|key| key.thumbprint.clone()).collect(),
        names: signature.names.clone(),
        had_keys: !signature.keys.is_empty(),
        notes: Some(signature.notes.clone()),
    };
    Baseline { signing: Some(signing), ..Baseline::of_card(card.0.as_bytes().to_vec()) }
}
