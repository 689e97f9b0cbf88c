//! From the last state and a new inspection to events. Touches no socket, file or clock.

use super::record::{Check, Event, Kind, State};
use crate::capture::Capture;
use crate::card;
use crate::judge::compare;
use crate::policy::Policy;
use crate::render::view::count;
use crate::report::{ChangeReport, Report};
use crate::text::quote_list;
use std::collections::BTreeSet;

/// A key server's hiccup is not news. Its outage is.
const TOLERATED_KEY_FAULTS: u32 = 2;

/// In one event. The bundles give the rest.
const CHANGES_SHOWN: usize = 50;

pub struct Inspection<'a> {
    pub capture: &'a Capture,
    pub report: &'a Report,
    pub policy: &'a Policy,
    pub check: &'a Check,
}

/// `earlier` is the capture of the last change, which is needed only if the card's bytes differ.
pub fn advance(state: &mut State, now: &Inspection, earlier: Option<&Capture>) -> Vec<Event> {
    let check = now.check;
    let mut events = Vec::new();
    let mut add = |event, detail, diff| events.push(Event { event, ts: check.ts, grade: check.grade, detail, diff });
    match (state.last_check.replace(check.clone()).map(|last| last.up), check.up) {
        (None | Some(true), false) => add(Kind::Down, check.detail.clone().unwrap_or_default(), Vec::new()),
        (Some(false), true) => add(Kind::Recovered, "The card can be retrieved again.".to_owned(), Vec::new()),
        _ => {}
    }
    let (Some(card), Some(verdict)) = (&now.report.card, check.verdict) else { return events };

    if state.card_sha256.replace(card.sha256.clone()).is_some_and(|old| old != card.sha256) {
        match earlier.map(|earlier| content_changes(earlier, now)) {
            None => add(Kind::CardChanged, "The card's bytes changed.".to_owned(), Vec::new()),
            Some(mut diff) if !diff.is_empty() => {
                let detail = format!(
                    "{}, the gravest of class {}: {}",
                    count(diff.len(), "change"),
                    diff[0].class.name(),
                    diff[0].message
                );
                diff.truncate(CHANGES_SHOWN);
                add(Kind::CardChanged, detail, diff);
            }
            Some(_) => {}
        }
    }

    let is_transient = |result: &Result<_, crate::failure::Failure>| {
        result.as_ref().is_err_and(|failure| failure.reason.is_transient())
    };
    let has_key_fault = now.capture.key_sets.iter().any(|retrieval| is_transient(&retrieval.result));
    state.key_faults = if has_key_fault { state.key_faults.saturating_add(1) } else { 0 };
    if (1..=TOLERATED_KEY_FAULTS).contains(&state.key_faults) {
        return events;
    }
    let signatures = now.report.signature.iter().flat_map(|summary| &summary.signatures);
    let thumbprints: BTreeSet<String> =
        signatures.filter_map(|signature| Some(signature.key.as_ref()?.thumbprint.clone())).collect();
    // Keys are remembered through a spell without any, so that a swap cannot hide behind one.
    if !thumbprints.is_empty() && thumbprints != state.thumbprints {
        let old = std::mem::replace(&mut state.thumbprints, thumbprints);
        let [before, after] = [&old, &state.thumbprints].map(|keys| quote_list(&Vec::from_iter(keys)));
        if !old.is_empty() {
            add(Kind::KeyChanged, format!("The signing key was {before}, and is now {after}."), Vec::new());
        }
    }
    if let Some(old) = state.verdict.replace(verdict).filter(|old| *old != verdict) {
        add(
            Kind::VerdictChanged,
            format!("The verdict was `{}`, and is now `{}`.", old.name(), verdict.name()),
            Vec::new(),
        );
    }
    events
}

/// Signatures have events of their own, and many servers sign afresh for every request.
fn content_changes(earlier: &Capture, now: &Inspection) -> Vec<ChangeReport> {
    let is_card = |capture: &Capture| {
        capture.card.as_ref().is_ok_and(|document| card::with_card(&document.bytes, |_| ()).is_some())
    };
    if !is_card(earlier) && !is_card(now.capture) {
        return Vec::new();
    }
    let mut changes = compare(earlier, now.capture, now.policy).changes.unwrap_or_default();
    changes.retain(|change| change.pointer != "/signatures");
    changes
}
