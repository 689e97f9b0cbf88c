//! From the last state and a new inspection to events. Touches no socket, file or clock.

use super::{excerpt, signing};
use crate::store::record::{Check, Event, EventType, Outcome, State};
use crate::wording::ON_THE_MONITOR;
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::inspection::{Collected, Inspection};
use a2a_evidence_core::report::{ChangeReport, Class, Decision, Failure, Profile, Verdict};
use a2a_evidence_core::signature::Payloads;
use a2a_evidence_core::text::{count, quote};
use a2a_evidence_core::{card, diff};
use a2a_evidence_render::view;
use std::collections::BTreeSet;

pub struct Sighting<'a> {
    pub inspection: &'a Inspection,
    pub check: &'a Check,
    pub content_sha256: Option<String>,
}

impl Sighting<'_> {
    pub fn event(&self, event: EventType, detail: String) -> Event {
        Event { grade: self.check.grade, decision: self.check.decision, ..Event::new(event, self.check.ts, detail) }
    }

    pub fn security_event(&self, event: EventType, detail: String) -> Event {
        Event { security: true, ..self.event(event, detail) }
    }

    pub fn has_key_fault(&self) -> bool {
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
    let Some(content) = &now.content_sha256 else { return events };

    events.extend(change_of_origin(state, now));
    if state.content_sha256.replace(content.clone()).is_some_and(|old| old != *content) {
        events.extend(card_change(earlier, now).map(|event| with_unchecked_signature(event, state, now)));
    }
    state.key_faults = if now.has_key_fault() { state.key_faults.saturating_add(1) } else { 0 };
    events.extend(signing::changes(state, now));
    if !check.verdicts().any(|verdict| signing::is_a_hiccup(verdict, state.key_faults))
        || check.decision == Some(Decision::Fail)
    {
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

/// Whoever a redirect leads to controls the card from then on, and supplies its keys.
fn change_of_origin(state: &mut State, now: &Sighting) -> Option<Event> {
    let origin = now.inspection.collected().capture.card_url()?.origin().ascii_serialization();
    let old = state.origin.replace(origin.clone()).filter(|old| *old != origin)?;
    let detail = format!("The card came from {}, and now comes from {}.", quote(&old), quote(&origin));
    Some(now.security_event(EventType::CardChanged, detail))
}

/// Tampering must not be able to hide behind an outage of the key server.
fn with_unchecked_signature(event: Event, state: &State, now: &Sighting) -> Event {
    let had_keys = std::iter::once(&state.main_card).chain(&state.second_card).any(|card| !card.thumbprints.is_empty());
    match had_keys && now.check.verdicts().any(|verdict| verdict == Verdict::KeyUnavailable) {
        true => {
            Event { security: true, detail: format!("{} Its signature could not be checked.", event.detail), ..event }
        }
        false => event,
    }
}

fn card_change(earlier: Option<&Capture>, now: &Sighting) -> Option<Event> {
    let Some(earlier) = earlier else {
        let detail = "The card changed. No earlier bundle could be kept to compare it with.".to_owned();
        return Some(now.security_event(EventType::CardChanged, detail));
    };
    let diff = content_changes(earlier, now);
    let gravest = diff.first()?;
    let detail =
        format!("{}, the gravest of class {}: {}", count(diff.len(), "change"), gravest.class.name(), gravest.message);
    let event = Event { security: gravest.class == Class::Security, ..now.event(EventType::CardChanged, detail) };
    Some(Event { diff: excerpt::of_changes(diff), ..event })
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
