//! From the last state and a new inspection to events. Touches no socket, file or clock.

use super::excerpt;
use crate::store::record::{Check, Event, EventType, Outcome, State};
use crate::wording::ON_THE_MONITOR;
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::inspection::{Collected, Inspection};
use a2a_evidence_core::report::{ChangeReport, Class, Decision, Failure, Profile, Verdict};
use a2a_evidence_core::signature::Payloads;
use a2a_evidence_core::text::{count, quote_list};
use a2a_evidence_core::{card, diff};
use a2a_evidence_render::view;
use std::collections::BTreeSet;

/// A key server's hiccup is not news. Its outage is.
const TOLERATED_KEY_FAULTS: u32 = 2;

pub struct Sighting<'a> {
    pub inspection: &'a Inspection,
    pub check: &'a Check,
    pub content_sha256: Option<String>,
}

impl Sighting<'_> {
    fn event(&self, event: EventType, detail: String) -> Event {
        Event { grade: self.check.grade, decision: self.check.decision, ..Event::new(event, self.check.ts, detail) }
    }

    fn has_key_fault(&self) -> bool {
        let is_transient =
            |result: &Result<_, Failure>| result.as_ref().is_err_and(|failure| failure.reason.is_transient());
        self.inspection.collected().capture.key_sets.iter().any(|retrieval| is_transient(&retrieval.result))
    }
}

/// `earlier` is the capture of the last change, which is needed only if the card's content differs.
pub fn advance(state: &mut State, now: &Sighting, earlier: Option<&Capture>) -> Vec<Event> {
    let (check, last) = (now.check, state.last_check.replace(now.check.clone()));
    if last.as_ref().is_none_or(|last| (last.up, last.decision) != (check.up, check.decision)) {
        state.since = Some(check.ts);
    }
    let mut events = Vec::from_iter(reachability(last.as_ref(), now));
    let (Some(content), Some(verdict)) = (&now.content_sha256, check.verdict) else { return events };

    if state.content_sha256.replace(content.clone()).is_some_and(|old| old != *content) {
        events.extend(card_change(earlier, now));
    }
    state.key_faults = if now.has_key_fault() { state.key_faults.saturating_add(1) } else { 0 };
    events.extend(key_change(state, now));
    let is_a_hiccup = verdict == Verdict::KeyUnavailable && (1..=TOLERATED_KEY_FAULTS).contains(&state.key_faults);
    if !is_a_hiccup {
        events.extend(verdict_change(state, now, verdict));
    }
    if !is_a_hiccup || check.decision == Some(Decision::Fail) {
        events.extend(decision_change(state, last.filter(|last| last.up).as_ref(), now));
    }
    events
}

fn reachability(last: Option<&Check>, now: &Sighting) -> Option<Event> {
    let detail = now.check.detail.clone().unwrap_or_default();
    match (last.map(|last| last.up), now.check.up) {
        (None | Some(true), false) => Some(now.event(EventType::Down, detail)),
        (Some(false), true) if now.check.passes() => {
            Some(now.event(EventType::Recovered, "The card can be retrieved again.".to_owned()))
        }
        (Some(false), true) => Some(
            now.event(EventType::Recovered, format!("The card can be retrieved again, but does not pass. {detail}")),
        ),
        _ => None,
    }
}

fn card_change(earlier: Option<&Capture>, now: &Sighting) -> Option<Event> {
    let Some(earlier) = earlier else {
        let detail = "The card changed. No earlier bundle could be kept to compare it with.".to_owned();
        return Some(Event { security: true, ..now.event(EventType::CardChanged, detail) });
    };
    let diff = content_changes(earlier, now);
    let gravest = diff.first()?;
    let detail =
        format!("{}, the gravest of class {}: {}", count(diff.len(), "change"), gravest.class.name(), gravest.message);
    let event = Event { security: gravest.class == Class::Security, ..now.event(EventType::CardChanged, detail) };
    Some(Event { diff: excerpt::of_changes(diff), ..event })
}

fn key_change(state: &mut State, now: &Sighting) -> Option<Event> {
    let signatures = now.inspection.report().signature.iter().flat_map(|summary| &summary.signatures);
    let tried = signatures.filter_map(|signature| Some(signature.key.as_ref()?.thumbprint.clone()));
    // A key that could not be retrieved has not gone.
    let unseen = if now.has_key_fault() { state.thumbprints.clone() } else { BTreeSet::new() };
    let thumbprints: BTreeSet<String> = tried.chain(unseen).collect();
    // Keys are remembered through a spell without any, so that a swap cannot hide behind one.
    if thumbprints.is_empty() || thumbprints == state.thumbprints {
        return None;
    }
    let old = std::mem::replace(&mut state.thumbprints, thumbprints);
    let [before, after] = [&old, &state.thumbprints].map(|keys| quote_list(&Vec::from_iter(keys)));
    let detail = format!("The signing key was {before}, and is now {after}.");
    (!old.is_empty()).then(|| Event { security: true, ..now.event(EventType::KeyChanged, detail) })
}

fn verdict_change(state: &mut State, now: &Sighting, verdict: Verdict) -> Option<Event> {
    let old = state.verdict.replace(verdict).filter(|old| *old != verdict)?;
    let is_an_outage = verdict == Verdict::KeyUnavailable && now.has_key_fault();
    let security = verdict != Verdict::Verified && !state.thumbprints.is_empty() && !is_an_outage;
    let detail = format!("The verdict was `{}`, and is now `{}`.", old.name(), verdict.name());
    Some(Event { security, ..now.event(EventType::VerdictChanged, detail) })
}

/// A card that already fails is news again when another rule fails it.
fn decision_change(state: &mut State, last: Option<&Check>, now: &Sighting) -> Option<Event> {
    let (decision, findings) = (now.check.decision, &now.inspection.report().findings);
    let blocking = || findings.iter().filter(|finding| finding.blocking);
    let mut rules: BTreeSet<String> = blocking().map(|finding| finding.rule.to_string()).collect();
    let old = state.outcome.take().or_else(|| Some(Outcome { decision: last?.decision, rules: rules.clone() }));
    let name = |decision| view::outcome_of(decision).0.to_lowercase();
    let detail = old.and_then(|old| {
        if old.decision != decision {
            let why = now.check.detail.as_deref().unwrap_or_default();
            return Some(format!("The decision was `{}`, and is now `{}`. {why}", name(old.decision), name(decision)));
        }
        let new = blocking().find(|finding| !old.rules.contains(&*finding.rule));
        rules.extend(old.rules);
        new.map(|finding| {
            format!("It still fails, and now for another reason too. {}", ON_THE_MONITOR.apply(&finding.message))
        })
    });
    state.outcome = Some(Outcome { decision, rules });
    Some(now.event(EventType::DecisionChanged, detail?.trim_end().to_owned()))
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
    // A second card that could not be had would make the comparison incomplete, and so hide every change.
    let whole = |capture: &Capture| Capture {
        other_version: capture.other_version.clone().filter(Result::is_ok),
        ..capture.clone()
    };
    let Collected { capture, policy } = now.inspection.collected();
    let comparison = Collected { capture: whole(capture), policy: policy.clone() }.changes_since(&whole(earlier));
    let mut changes = comparison.changes.unwrap_or_default();
    changes.retain(|change| change.pointer != "/signatures");
    changes
}
