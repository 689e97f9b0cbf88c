//! Two captures, or a card and its baseline, compared.

use super::source::Source;
use super::{judge, trust};
use crate::capture::{Baseline, Capture, SourceKind};
use crate::card::{self, Card, exposure};
use crate::diff::{self, Change, Class, Signing};
use crate::policy::{Policy, Settings};
use crate::report::{ChangeReport, ComparedCard, Comparison, SCHEMA_VERSION, Status, Tool};
use crate::rules::baseline::place_of;
use crate::signature::{self, Assessment, KeySet, Verdict};
use crate::text;
use std::sync::Arc;

impl Baseline {
    /// The card of an inspection, with its signatures judged by the keys that it had then.
    pub fn of_capture(capture: &Capture, policy: &Policy) -> Option<Self> {
        let bytes = capture.card.as_ref().ok()?.bytes.clone();
        let signing =
            card::with_card(&bytes, |object| Some(signing_of(Card::read(object.root)?, capture, policy.settings())))??;
        let other_version = capture.of_other_version().and_then(|other| Self::of_capture(&other, policy));
        let keys = verifying_keys(capture, &signing);
        Some(Self { bytes, signing: Some(signing), keys, other_version: other_version.map(Box::new) })
    }

    /// What the old card exposed, which a description of its changes must not repeat.
    pub fn credentials(&self) -> Vec<String> {
        let of_card = |card: Card| {
            let exposed = exposure::find(card.root);
            exposed.iter().filter(|found| found.is_credential()).map(|found| found.value().to_owned()).collect()
        };
        card::with_card(&self.bytes, of_card).unwrap_or_default()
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
    card::with_card(&baseline.bytes, |old| match has_own_baseline {
        true => Some(diff::changes(old, signing?, card, signatures)),
        false => Some(diff::departures_for_legacy_clients(old, card, signatures)),
    })?
}

/// Where the other version's card sends or protects its clients differently from the main card.
pub fn departures(capture: &Capture) -> Vec<String> {
    let (Ok(main), Some(Ok(other))) = (&capture.card, &capture.other_version) else { return Vec::new() };
    let compared = card::with_card(&main.bytes, |main| {
        card::with_card(&other.bytes, |other| diff::legacy_content_changes(main, other))
    });
    let grave = compared.flatten().into_iter().flatten().filter(|change| change.class == Class::Security);
    let known = Baseline::of_card(other.bytes.clone()).credentials();
    let known = text::KnownSecrets::new(known.iter().map(String::as_str));
    grave.map(|change| known.mask_message(change.message)).collect()
}

/// One side of a comparison, without the findings that it does not need.
struct Side {
    card: ComparedCard,
    incomplete: Option<crate::failure::Failure>,
    /// Why the document is no card.
    unreadable: Option<String>,
}

impl Side {
    fn of(capture: &Capture, policy: &Policy) -> Self {
        let report = judge(capture, policy);
        let missing =
            [Some(&report), report.other_version.as_deref()].into_iter().flatten().find(|report| report.card.is_none());
        let is_no_card = report.card.as_ref().is_some_and(|card| card.shape.is_none());
        Self {
            incomplete: missing.and_then(|report| report.incomplete.clone()),
            unreadable: report.findings.first().filter(|_| is_no_card).map(|finding| finding.message.clone()),
            card: ComparedCard { verdict: report.verdict(), target: report.source.target, card: report.card },
        }
    }
}

pub fn compare(old: &Capture, new: &Capture, policy: &Policy) -> Comparison {
    let sides = [old, new].map(|capture| Side::of(capture, policy));
    let incomplete = sides.iter().find_map(|side| side.incomplete.clone());
    let changes = incomplete.is_none().then(|| changes(old, new, policy).unwrap_or_else(|| unreadable(&sides)));
    let [old, new] = sides.map(|side| side.card);
    let status = if incomplete.is_some() { Status::Incomplete } else { Status::Complete };
    Comparison { schema_version: SCHEMA_VERSION.into(), tool: Tool::THIS, status, incomplete, old, new, changes }
}

fn changes(old: &Capture, new: &Capture, policy: &Policy) -> Option<Vec<ChangeReport>> {
    // Each side is judged by its own keys, so the old one lends none.
    let baseline = Baseline { keys: None, ..Baseline::of_capture(old, policy)? };
    let withheld = [&old.withheld[..], &new.withheld].concat();
    let new = Capture { baseline: Some(baseline.into()), withheld, ..new.clone() };
    let mut changes = changes_in(&new, policy.settings())?;
    if let Some(other) = new.of_other_version() {
        let found =
            changes_in(&other, policy.settings()).unwrap_or_else(|| vec![whole("It is not a card.".to_owned())]);
        let marked = |change: ChangeReport| ChangeReport {
            message: format!("In the card for 0.3 clients: {}", change.message),
            ..change
        };
        changes.extend(found.into_iter().map(marked));
        changes.sort_by_key(|change| change.class);
    }
    Some(changes)
}

fn changes_in(capture: &Capture, settings: &Settings) -> Option<Vec<ChangeReport>> {
    let (baseline, bytes) = (capture.approved()?, &capture.card.as_ref().ok()?.bytes);
    let withheld = [capture.withheld.clone(), baseline.credentials()].concat();
    let text = text::decode(bytes)?;
    card::with_card(bytes, |object| {
        let card = Card::read(object.root)?;
        let signatures = signature::assess(card, &trust(card, capture, settings));
        let changes = since_baseline(capture, baseline.signing.as_ref(), card, &signatures)?;
        let source = Source::new(&text, Some(card.root), &exposure::find(card.root), &withheld);
        let report = |change: Change| ChangeReport {
            class: change.class,
            pointer: source.pointer(place_of(&change)),
            message: source.scrub(change.message),
            before: change.before.map(|value| source.abridge(&value, 301)),
            after: change.after.map(|value| source.abridge(&value, 301)),
        };
        Some(changes.into_iter().map(report).collect())
    })?
}

fn whole(message: String) -> ChangeReport {
    ChangeReport { class: Class::Breaking, pointer: String::new(), message, before: None, after: None }
}

fn unreadable(sides: &[Side; 2]) -> Vec<ChangeReport> {
    let change = |(side, name): (&Side, &str)| {
        Some(whole(format!("The {name} document is not a card. {}", side.unreadable.as_ref()?)))
    };
    sides.iter().zip(["old", "new"]).filter_map(change).collect()
}
