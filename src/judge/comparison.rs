//! Two captures, or a card and its baseline, compared.

use super::source::Source;
use super::{judge, trust};
use crate::capture::{Baseline, Capture};
use crate::card::{self, Card, exposure};
use crate::diff::{self, Change, Class, Signing};
use crate::policy::Policy;
use crate::report::{ChangeReport, ComparedCard, Comparison, Report, SCHEMA_VERSION, Status, Tool};
use crate::rules::baseline::place_of;
use crate::signature::{self, Assessment, Trust};
use crate::text;

impl Baseline {
    /// The card of an inspection, with its signatures judged by the keys that it had then.
    pub fn of_capture(capture: &Capture, policy: &Policy) -> Option<Self> {
        let bytes = capture.card.as_ref().ok()?.bytes.clone();
        let signing = card::with_card(&bytes, |object| Some(signing_of(Card::read(object.root)?, capture, policy)))??;
        Some(Self { bytes, signing: Some(signing) })
    }

    /// What the old card exposed, which a description of its changes must not repeat.
    pub fn credentials(&self) -> Vec<String> {
        let of_card = |card: Card| {
            exposure::find(card.root)
                .iter()
                .filter(|found| found.is_credential())
                .map(|found| found.value().to_owned())
                .collect()
        };
        card::with_card(&self.bytes, of_card).unwrap_or_default()
    }
}

fn signing_of(card: Card, capture: &Capture, policy: &Policy) -> Signing {
    Signing::of(&signature::assess(card, &trust(card, capture, policy.settings())))
}

/// `trust_for` gives today's keys, for a baseline that is only a card.
pub fn since_baseline<'t>(
    baseline: &Baseline,
    card: Card,
    signatures: &Assessment,
    trust_for: impl Fn(Card) -> Trust<'t>,
) -> Option<Vec<Change>> {
    card::with_card(&baseline.bytes, |old| {
        let signing = baseline.signing.clone().unwrap_or_else(|| Signing::of(&signature::assess(old, &trust_for(old))));
        diff::changes((old, &signing), (card, &Signing::of(signatures)))
    })
}

pub fn compare(old: &Capture, new: &Capture, policy: &Policy) -> Comparison {
    let reports = [old, new].map(|capture| judge(capture, policy));
    let incomplete = reports.iter().find(|report| report.card.is_none()).and_then(|report| report.incomplete.clone());
    let changes = incomplete.is_none().then(|| changes(old, new, policy).unwrap_or_else(|| unreadable(&reports)));
    let [old, new] = reports.map(|report| ComparedCard {
        verdict: report.verdict(),
        target: report.source.target,
        card: report.card,
    });
    let status = if incomplete.is_some() { Status::Incomplete } else { Status::Complete };
    Comparison { schema_version: SCHEMA_VERSION.into(), tool: Tool::THIS, status, incomplete, old, new, changes }
}

fn changes(old: &Capture, new: &Capture, policy: &Policy) -> Option<Vec<ChangeReport>> {
    let (baseline, bytes) = (Baseline::of_capture(old, policy)?, &new.card.as_ref().ok()?.bytes);
    let text = text::decode(bytes)?;
    card::with_card(bytes, |object| {
        let card = Card::read(object.root)?;
        let trust_for = |card: Card| trust(card, new, policy.settings());
        let changes = since_baseline(&baseline, card, &signature::assess(card, &trust_for(card)), trust_for)?;
        let exposed = exposure::find(card.root);
        let withheld = [old.withheld.clone(), new.withheld.clone(), baseline.credentials()].concat();
        let source = Source::new(&text, Some(card.root), &exposed, &withheld);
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

fn unreadable(reports: &[Report; 2]) -> Vec<ChangeReport> {
    let change = |(report, side): (&Report, &str)| {
        let cause = report.findings.first().map_or("", |finding| &finding.message);
        let message = format!("The {side} document is not a card. {cause}");
        ChangeReport { class: Class::Breaking, pointer: String::new(), message, before: None, after: None }
    };
    let is_no_card = |(report, _): &(&Report, &str)| report.card.as_ref().is_some_and(|card| card.shape.is_none());
    reports.iter().zip(["old", "new"]).filter(is_no_card).map(change).collect()
}
