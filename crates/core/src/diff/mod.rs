//! Compares two cards by what they mean.

mod access;
mod change;
mod compare;
mod entries;
mod harmless;
mod pair;
mod signing;
mod view;

pub(crate) use change::Change;
pub(crate) use entries::notes;
pub use entries::remarks;
pub use signing::Signing;

use crate::card::Card;
use crate::json::Json;
use crate::report::{Class, Shape};
use crate::signature::Assessment;
use crate::text::quote;
use change::Changes;
use compare::Endpoints;
use std::collections::HashSet;

/// What changed between two cards and between their signatures, the gravest first.
pub fn changes(old: Card, old_signing: &Signing, new: Card, assessment: &Assessment) -> Vec<Change> {
    let mut changes = Changes::default();
    // Nearly every card of a fleet is as it was approved.
    if !old.root.equals_apart_from(new.root, "signatures") {
        compare_content(old, new, &mut changes);
        compare_shadows(old, new, &mut changes);
    }
    let mut changes = changes.finish();
    let is_same_content = changes.is_empty();
    let of_signing = signing::change((old, old_signing), (new, &Signing::of(assessment)), is_same_content);
    let is_explained = of_signing.as_ref().is_some_and(|change| change.class != Class::Harmless);
    changes.extend(of_signing);
    match &old_signing.notes {
        Some(notes) => changes.extend(entries::new_notes(notes, new, assessment, is_explained)),
        None if is_explained => changes.extend(entries::new_text(old, new)),
        None => {
            changes.extend(entries::new_text(old, new));
            changes.extend(entries::new_idle_entries(old, new, assessment, is_same_content));
        }
    }
    changes.sort_by_key(|change| change.class);
    changes
}

/// The changes in a server's card for 0.3 clients, when only its main card was approved.
pub fn departures_for_legacy_clients(main: Card, other: Card, assessment: &Assessment) -> Vec<Change> {
    let mut changes = legacy_content_changes(main, other);
    changes.extend(entries::new_text(main, other));
    changes.extend(entries::new_idle_entries(main, other, assessment, true));
    changes
}

/// What 0.3 clients read in the card that a server keeps for them, and no client reads in its main card.
pub fn legacy_content_changes(main: Card, other: Card) -> Vec<Change> {
    fn reading(card: Card) -> Option<Json> {
        card.legacy_reading().or_else(|| card.v1_reading())
    }
    let mut changes = Changes::default();
    compare_readings(reading(main), reading(other), Endpoints::Added, &mut changes);
    changes.finish()
}

/// The one kind of spelled-out default that is a change.
fn compare_shadows(old: Card, new: Card, out: &mut Changes) {
    let earlier: HashSet<String> = old.shadowing_defaults().into_iter().map(|id| old.root.pointer_to(id)).collect();
    for id in new.shadowing_defaults() {
        let pointer = new.root.pointer_to(id);
        if !earlier.contains(&pointer) {
            let message =
                format!("The default at {} now hides that field's other form from some clients.", quote(&pointer));
            out.push(Class::Security, || Change::new(Class::Security, id, message));
        }
    }
}

/// Clients of each version read a hybrid differently, so each reading is compared.
fn compare_content<'a>(old: Card<'a>, new: Card<'a>, out: &mut Changes) {
    let (v1, legacy) = (Card::v1_reading as fn(&Card<'a>) -> _, Card::legacy_reading as fn(&Card<'a>) -> _);
    for (own, other) in [(v1, legacy), (legacy, v1)] {
        // A hybrid's half that is new, or gone, is held against what the other card has instead.
        let (old_reading, new_reading, endpoints) = match (own(&old), own(&new)) {
            (Some(before), Some(after)) => (Some(before), Some(after), Endpoints::All),
            (None, Some(half)) if new.shape == Shape::Hybrid => (other(&old), Some(half), Endpoints::Added),
            (Some(half), None) if old.shape == Shape::Hybrid => (Some(half), other(&new), Endpoints::Removed),
            (None, Some(after)) => (other(&old), Some(after), Endpoints::All),
            (_, None) => continue,
        };
        compare_readings(old_reading, new_reading, endpoints, out);
    }
}

fn compare_readings(old: Option<Json>, new: Option<Json>, endpoints: Endpoints, out: &mut Changes) {
    if let (Some(old), Some(new)) = (&old, &new) {
        let [old_split, new_split] = [old, new].map(|root| Card::new(root).with_single_flows());
        let (old, new) = (old_split.as_ref().unwrap_or(old), new_split.as_ref().unwrap_or(new));
        // To correct a binding is no change. To misspell one hides its endpoint from some clients.
        let corrected = view::with_bindings_corrected(old).filter(|_| view::with_bindings_corrected(new).is_none());
        compare::cards(&view::normalised(corrected.as_ref().unwrap_or(old)), &view::normalised(new), endpoints, out);
    }
}
