//! A card, held to the one that was approved.

use super::keys::trust;
use crate::capture::{Baseline, Capture};
use crate::card::{self, Card, exposure};
use crate::diff::{self, Change, Signing};
use crate::policy::{Policy, Settings};
use crate::report::{Class, SourceKind, Verdict};
use crate::secrets;
use crate::signature::{self, Assessment, KeySet};
use std::sync::Arc;

impl Baseline {
    /// The card of an inspection, with its signatures judged by the keys that it had then.
    pub fn of_capture(capture: &Capture, policy: &Policy) -> Option<Self> {
        let bytes = capture.card.as_ref().ok()?.bytes.clone();
        let signing =
            card::with_card(&bytes, |object| Some(signing_of(Card::read(object.root)?, capture, policy.settings())))??;
        let other_version = capture.of_other_version().and_then(|other| Self::of_capture(&other, policy));
        let keys = verifying_keys(capture, &signing);
        Some(Self { bytes, signing: Some(signing), keys, other_version: other_version.map(Box::new), found_at: None })
    }

    /// What the old card exposed, which a description of its changes must not repeat.
    pub fn credentials(&self) -> Vec<String> {
        // A card that has any is never locked.
        if self.is_from_a_lock() {
            return Vec::new();
        }
        card::with_card(&self.bytes, |card| exposure::credentials(&exposure::find(card.root))).unwrap_or_default()
    }
}

fn verifying_keys(capture: &Capture, signing: &Signing) -> Option<Arc<KeySet>> {
    let fetched = capture.key_sets.iter().filter_map(|retrieval| retrieval.result.as_ref().ok());
    let has_signed = |set: &&Arc<KeySet>| {
        set.keys.iter().filter_map(|key| key.thumbprint()).any(|key| signing.thumbprints.contains(key))
    };
    let set = capture.supplied_keys.iter().chain(fetched).find(has_signed)?;
    (signing.verdict == Verdict::Verified && set.private_keys().next().is_none()).then(|| set.clone())
}

fn signing_of(card: Card, capture: &Capture, settings: &Settings) -> Signing {
    Signing::of(&signature::assess(card, &trust(card, capture, settings)))
}

/// A baseline that is only a card is checked with today's keys.
pub fn approved_signing(capture: &Capture, settings: &Settings) -> Option<Signing> {
    let baseline = capture.approved()?;
    baseline.signing.clone().or_else(|| card::with_card(&baseline.bytes, |old| signing_of(old, capture, settings)))
}

/// `None` when the baseline is no card.
pub fn since_baseline(
    capture: &Capture,
    signing: Option<&Signing>,
    card: Card,
    signatures: &Assessment,
) -> Option<Vec<Change>> {
    let Some(baseline) = capture.approved() else { return Some(Vec::new()) };
    let has_own_baseline =
        capture.kind != SourceKind::OtherVersion || capture.baseline.as_ref()?.other_version.is_some();
    let mut changes = card::with_card(&baseline.bytes, |old| match has_own_baseline {
        true => Some(diff::changes(old, signing?, card, signatures)),
        false => Some(diff::departures_for_legacy_clients(old, card, signatures)),
    })??;
    // A copy of the approved card, at a place that is searched earlier, could hide a change at the approved place.
    if let (Some(before), Some(after), SourceKind::Url) =
        (baseline.found_at.as_deref(), capture.found_at(), capture.kind)
        && before != after
    {
        let moved = Change::new(Class::Security, card.root.id, "The card is found at another path.".to_owned());
        changes.insert(0, Change { before: Some(before.to_owned()), after: Some(after.to_owned()), ..moved });
    }
    Some(changes)
}

/// Where the other version's card sends or protects its clients differently from the main card.
pub fn departures(capture: &Capture) -> Vec<String> {
    let (Ok(main), Some(Ok(other))) = (&capture.card, &capture.other_version) else { return Vec::new() };
    let compared = card::with_card(&main.bytes, |main| {
        card::with_card(&other.bytes, |other| diff::legacy_content_changes(main, other))
    });
    let grave = compared.flatten().into_iter().flatten().filter(|change| change.class == Class::Security);
    let known = Baseline::of_card(other.bytes.clone()).credentials();
    let known = secrets::KnownSecrets::new(known.iter().map(String::as_str));
    grave.map(|change| known.mask_message(change.message)).collect()
}
