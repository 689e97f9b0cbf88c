//! Two captures, compared.

use super::baseline::since_baseline;
use super::card::judge;
use super::keys::trust;
use crate::capture::{Baseline, Capture};
use crate::card::{self, Card, exposure};
use crate::diff::Change;
use crate::masked::MaskedCard;
use crate::policy::{Policy, Settings};
use crate::report::{ChangeReport, Class, ComparedCard, Comparison, Failure, SCHEMA_VERSION, Status, Tool};
use crate::{encoding, signature};

/// One side of a comparison, without the findings that it does not need.
struct Side {
    card: ComparedCard,
    incomplete: Option<Failure>,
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
    changes_since(baseline, Capture { withheld, ..new.clone() }, policy)
}

/// `None` when either is no card.
pub fn changes_since(baseline: Baseline, new: Capture, policy: &Policy) -> Option<Vec<ChangeReport>> {
    let new = Capture { baseline: Some(baseline.into()), ..new };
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
    let text = encoding::decode(bytes)?;
    card::with_card(bytes, |object| {
        let card = Card::read(object.root)?;
        let signatures = signature::assess(card, &trust(card, capture, settings));
        let changes = since_baseline(capture, baseline.signing.as_ref(), card, &signatures)?;
        let masked = MaskedCard::new(&text, Some(card.root), &exposure::find(card.root), &withheld);
        let report = |change: Change| ChangeReport {
            class: change.class,
            pointer: masked.pointer(change.place()),
            message: masked.scrub(change.message),
            before: change.before.map(|value| masked.scrub_whole(&value)),
            after: change.after.map(|value| masked.scrub_whole(&value)),
        };
        Some(changes.into_iter().map(report).collect())
    })?
}

/// Nothing is known of what such a document would have changed.
fn whole(message: String) -> ChangeReport {
    ChangeReport { class: Class::Review, pointer: String::new(), message, before: None, after: None }
}

fn unreadable(sides: &[Side; 2]) -> Vec<ChangeReport> {
    let change = |(side, name): (&Side, &str)| {
        Some(whole(format!("The {name} document is not a card. {}", side.unreadable.as_ref()?)))
    };
    sides.iter().zip(["old", "new"]).filter_map(change).collect()
}
