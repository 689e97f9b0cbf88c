//! Two captures, compared.

use super::baseline::since_baseline;
use super::card::judge;
use super::keys::trust;
use super::summaries;
use crate::capture::{Baseline, Capture};
use crate::card::Card;
use crate::card::exposure::{self, Exposed};
use crate::diff::{self, Change, Signing};
use crate::masked::MaskedCard;
use crate::policy::{Policy, Settings};
use crate::report::{ChangeReport, Class, ComparedCard, Comparison, Failure, SCHEMA_VERSION, Status, Tool};
use crate::signature::{self, Assessment};
use crate::{encoding, json};

/// What a comparison needs of a card. No rule has run on it.
struct Reading<'a> {
    bytes: &'a [u8],
    text: &'a str,
    card: Card<'a>,
    exposed: Vec<Exposed<'a>>,
    signatures: Assessment<'a>,
}

/// `work` gets `None` when the capture holds no card.
fn with_reading<T>(capture: &Capture, settings: &Settings, work: impl FnOnce(Option<&Reading>) -> T) -> T {
    let bytes = capture.card.as_ref().map_or(&[][..], |document| &document.bytes);
    let text = encoding::decode(bytes).unwrap_or_default();
    let root = json::parse(&text).ok();
    let reading = root.as_ref().and_then(Card::read).map(|card| Reading {
        bytes,
        text: &text,
        card,
        exposed: exposure::find(card.root),
        signatures: signature::assess(card, &trust(card, capture, settings)),
    });
    work(reading.as_ref())
}

impl Reading<'_> {
    fn masked<'s>(&'s self, withheld: &'s [String]) -> MaskedCard<'s> {
        MaskedCard::new(self.text, Some(self.card.root), &self.exposed, withheld)
    }

    fn report(&self, changes: Vec<Change>, withheld: &[String]) -> Vec<ChangeReport> {
        let masked = self.masked(withheld);
        let report = |change: Change| ChangeReport {
            class: change.class,
            pointer: masked.pointer(change.place()),
            message: masked.scrub(change.message),
            before: change.before.map(|value| masked.scrub_whole(&value)),
            after: change.after.map(|value| masked.scrub_whole(&value)),
        };
        changes.into_iter().map(report).collect()
    }
}

struct Side {
    card: ComparedCard,
    incomplete: Option<Failure>,
    /// Why the document is no card.
    unreadable: Option<String>,
}

impl Side {
    fn of(capture: &Capture, reading: Option<&Reading>, policy: &Policy) -> Self {
        let Some(reading) = reading.filter(|_| capture.other_version.is_none()) else {
            return Self::judged(capture, policy);
        };
        let (card, masked) = (reading.card, reading.masked(&capture.withheld));
        let summary = summaries::card(reading.bytes, Some(card.root), &card.endpoints(), &masked);
        let (target, verdict) = (capture.target.clone(), Some(reading.signatures.verdict()));
        Self { card: ComparedCard { target, verdict, card: Some(summary) }, incomplete: None, unreadable: None }
    }

    /// Only a whole report says what is wrong with a document, or with the second card.
    fn judged(capture: &Capture, policy: &Policy) -> Self {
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
    let withheld = [&old.withheld[..], &new.withheld].concat();
    let (sides, of_main_cards) = with_reading(old, policy.settings(), |before| {
        with_reading(new, policy.settings(), |after| {
            let sides = [Side::of(old, before, policy), Side::of(new, after, policy)];
            (sides, before.zip(after).map(|(before, after)| changes_between(before, after, withheld.clone())))
        })
    });
    let with_the_second_card = |changes| {
        if new.other_version.is_none() {
            return Some(changes);
        }
        // Each side is judged by its own keys, so the old one lends none.
        let baseline = Some(Baseline { keys: None, ..Baseline::of_capture(old, policy)? }.into());
        Some(with_other_version(changes, &Capture { withheld, baseline, ..new.clone() }, policy.settings()))
    };
    let incomplete = sides.iter().find_map(|side| side.incomplete.clone());
    let changes = incomplete
        .is_none()
        .then(|| of_main_cards.and_then(with_the_second_card).unwrap_or_else(|| unreadable(&sides)));
    let [old, new] = sides.map(|side| side.card);
    let status = if incomplete.is_some() { Status::Incomplete } else { Status::Complete };
    Comparison { schema_version: SCHEMA_VERSION.into(), tool: Tool::THIS, status, incomplete, old, new, changes }
}

fn changes_between(old: &Reading, new: &Reading, mut withheld: Vec<String>) -> Vec<ChangeReport> {
    withheld.extend(exposure::credentials(&old.exposed));
    new.report(diff::changes(old.card, &Signing::of(&old.signatures), new.card, &new.signatures), &withheld)
}

/// `None` when either is no card.
pub fn changes_since(baseline: Baseline, new: Capture, policy: &Policy) -> Option<Vec<ChangeReport>> {
    let new = Capture { baseline: Some(baseline.into()), ..new };
    Some(with_other_version(changes_in(&new, policy.settings())?, &new, policy.settings()))
}

fn with_other_version(mut changes: Vec<ChangeReport>, new: &Capture, settings: &Settings) -> Vec<ChangeReport> {
    if let Some(other) = new.of_other_version() {
        let found = changes_in(&other, settings).unwrap_or_else(|| vec![whole("It is not a card.".to_owned())]);
        let marked = |change: ChangeReport| ChangeReport {
            message: format!("In the card for 0.3 clients: {}", change.message),
            ..change
        };
        changes.extend(found.into_iter().map(marked));
        changes.sort_by_key(|change| change.class);
    }
    changes
}

fn changes_in(capture: &Capture, settings: &Settings) -> Option<Vec<ChangeReport>> {
    let baseline = capture.approved()?;
    let withheld = [capture.withheld.clone(), baseline.credentials()].concat();
    with_reading(capture, settings, |reading| {
        let Reading { card, signatures, .. } = reading?;
        Some(reading?.report(since_baseline(capture, baseline.signing.as_ref(), *card, signatures)?, &withheld))
    })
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
