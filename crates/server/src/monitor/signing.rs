//! Changes in the keys and the verdict of each card that an agent serves.

use super::changes::Sighting;
use crate::store::record::{Event, EventType, Signed, State};
use a2a_evidence_core::report::{Report, Verdict};
use a2a_evidence_core::text::quote_list;
use std::collections::BTreeSet;

/// A key server's hiccup is not news. Its outage is.
const TOLERATED_KEY_FAULTS: u32 = 2;

pub fn is_a_hiccup(verdict: Verdict, key_faults: u32) -> bool {
    verdict == Verdict::KeyUnavailable && (1..=TOLERATED_KEY_FAULTS).contains(&key_faults)
}

/// While a server has no second card, 0.3 clients get its main one, so that is what a new second card follows.
pub fn changes(state: &mut State, now: &Sighting) -> Vec<Event> {
    let main = now.inspection.report();
    let second = main.other_version.as_deref();
    let mut of_second = state.second_card.take().unwrap_or_else(|| state.main_card.clone());
    let mut events = of_card(&mut state.main_card, main, state.key_faults, now);
    let own = of_card(&mut of_second, second.unwrap_or(main), state.key_faults, now);
    let own: Vec<Event> = own.into_iter().filter(|own| events.iter().all(|told| told.detail != own.detail)).collect();
    let marked = |event: Event| Event { detail: format!("In the card for 0.3 clients: {}", event.detail), ..event };
    events.extend(own.into_iter().map(marked));
    state.second_card = (of_second != state.main_card).then_some(of_second);
    events
}

fn of_card(known: &mut Signed, report: &Report, key_faults: u32, now: &Sighting) -> Vec<Event> {
    let of_keys = key_change(known, report, now);
    let verdict = report.verdict().filter(|verdict| !is_a_hiccup(*verdict, key_faults));
    // A first verdict is noted even so, or the signature could be stripped unseen.
    known.verdict = known.verdict.or(report.verdict().filter(|_| verdict.is_none()));
    of_keys.into_iter().chain(verdict.and_then(|verdict| verdict_change(known, verdict, now))).collect()
}

fn key_change(known: &mut Signed, report: &Report, now: &Sighting) -> Option<Event> {
    let signatures = report.signature.iter().flat_map(|summary| &summary.signatures);
    let tried = signatures.filter_map(|signature| Some(signature.key.as_ref()?.thumbprint.clone()));
    // A key that could not be retrieved has not gone.
    let unseen = if now.has_key_fault() { known.thumbprints.clone() } else { BTreeSet::new() };
    let thumbprints: BTreeSet<String> = tried.chain(unseen).collect();
    // Keys are remembered through a spell without any, so that a swap cannot hide behind one.
    if thumbprints.is_empty() || thumbprints == known.thumbprints {
        return None;
    }
    let old = std::mem::replace(&mut known.thumbprints, thumbprints);
    let [before, after] = [&old, &known.thumbprints].map(|keys| quote_list(&Vec::from_iter(keys)));
    let detail = format!("The signing key was {before}, and is now {after}.");
    (!old.is_empty()).then(|| now.security_event(EventType::KeyChanged, detail))
}

fn verdict_change(known: &mut Signed, verdict: Verdict, now: &Sighting) -> Option<Event> {
    let old = known.verdict.replace(verdict).filter(|old| *old != verdict)?;
    let security = match verdict {
        Verdict::Verified => false,
        Verdict::Unsigned => old != Verdict::NotAccepted || !known.thumbprints.is_empty(),
        Verdict::KeyUnavailable if now.has_key_fault() => false,
        _ => !known.thumbprints.is_empty(),
    };
    let detail = format!("The verdict was `{}`, and is now `{}`.", old.name(), verdict.name());
    Some(Event { security, ..now.event(EventType::VerdictChanged, detail) })
}
