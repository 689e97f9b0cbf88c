//! From the last state and a new inspection to events. Touches no socket, file or clock.

use crate::store::record::{Check, Event, EventType, State};
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_core::report::{ChangeReport, Failure, Profile, Verdict};
use a2a_evidence_core::signature::Payloads;
use a2a_evidence_core::text::{count, quote_list};
use a2a_evidence_core::{card, diff};
use std::collections::BTreeSet;

/// A key server's hiccup is not news. Its outage is.
const TOLERATED_KEY_FAULTS: u32 = 2;

/// In one event. The bundles give the rest.
const CHANGES_SHOWN: usize = 50;

pub struct Sighting<'a> {
    pub inspection: &'a Inspection,
    pub check: &'a Check,
    pub content_sha256: Option<String>,
}

/// `earlier` is the capture of the last change, which is needed only if the card's content differs.
pub fn advance(state: &mut State, now: &Sighting, earlier: Option<&Capture>) -> Vec<Event> {
    let check = now.check;
    let mut events = Vec::new();
    let mut add = |event, detail, diff| events.push(Event { event, ts: check.ts, grade: check.grade, detail, diff });
    match (state.last_check.replace(check.clone()).map(|last| last.up), check.up) {
        (None | Some(true), false) => add(EventType::Down, check.detail.clone().unwrap_or_default(), Vec::new()),
        (Some(false), true) => add(EventType::Recovered, "The card can be retrieved again.".to_owned(), Vec::new()),
        _ => {}
    }
    let (Some(content), Some(verdict)) = (&now.content_sha256, check.verdict) else { return events };

    if state.content_sha256.replace(content.clone()).is_some_and(|old| old != *content) {
        match earlier.map(|earlier| content_changes(earlier, now)) {
            None => add(
                EventType::CardChanged,
                "The card changed. No earlier bundle could be kept to compare it with.".to_owned(),
                Vec::new(),
            ),
            Some(mut diff) if !diff.is_empty() => {
                let detail = format!(
                    "{}, the gravest of class {}: {}",
                    count(diff.len(), "change"),
                    diff[0].class.name(),
                    diff[0].message
                );
                diff.truncate(CHANGES_SHOWN);
                add(EventType::CardChanged, detail, diff);
            }
            Some(_) => {}
        }
    }

    let is_transient =
        |result: &Result<_, Failure>| result.as_ref().is_err_and(|failure| failure.reason.is_transient());
    let has_key_fault =
        now.inspection.collected().capture.key_sets.iter().any(|retrieval| is_transient(&retrieval.result));
    state.key_faults = if has_key_fault { state.key_faults.saturating_add(1) } else { 0 };
    let signatures = now.inspection.report().signature.iter().flat_map(|summary| &summary.signatures);
    let tried = signatures.filter_map(|signature| Some(signature.key.as_ref()?.thumbprint.clone()));
    // A key that could not be retrieved has not gone.
    let thumbprints: BTreeSet<String> =
        tried.chain(state.thumbprints.iter().filter(|_| has_key_fault).cloned()).collect();
    // Keys are remembered through a spell without any, so that a swap cannot hide behind one.
    if !thumbprints.is_empty() && thumbprints != state.thumbprints {
        let old = std::mem::replace(&mut state.thumbprints, thumbprints);
        let [before, after] = [&old, &state.thumbprints].map(|keys| quote_list(&Vec::from_iter(keys)));
        if !old.is_empty() {
            add(EventType::KeyChanged, format!("The signing key was {before}, and is now {after}."), Vec::new());
        }
    }
    let is_a_hiccup = verdict == Verdict::KeyUnavailable && (1..=TOLERATED_KEY_FAULTS).contains(&state.key_faults);
    if !is_a_hiccup && let Some(old) = state.verdict.replace(verdict).filter(|old| *old != verdict) {
        add(
            EventType::VerdictChanged,
            format!("The verdict was `{}`, and is now `{}`.", old.name(), verdict.name()),
            Vec::new(),
        );
    }
    events
}

/// Signatures are left out: they have events of their own, and many servers sign afresh for every
/// request. All documents that are no card count as the same.
pub fn content_sha256(capture: &Capture) -> Option<String> {
    let content = |card: card::Card| {
        let remarks = diff::remarks(card);
        let extra_entries = vec![b','; remarks.len().saturating_sub(1)];
        [Payloads::new(card).bytes(Profile::Jcs), &remarks.concat(), &extra_entries].concat()
    };
    let cards = std::iter::once(capture.card.as_ref().ok()?).chain(capture.other_version.iter().flatten());
    Some(sha256_hex(
        &cards.filter_map(|document| card::with_card(&document.bytes, content)).collect::<Vec<_>>().concat(),
    ))
}

fn content_changes(earlier: &Capture, now: &Sighting) -> Vec<ChangeReport> {
    let mut changes = now.inspection.collected().changes_since(earlier).changes.unwrap_or_default();
    changes.retain(|change| change.pointer != "/signatures");
    changes
}
