//! The cards that come with a card: the other version's, and the extended one.

use super::judge;
use crate::capture::{Capture, SourceKind};
use crate::failure::Failure;
use crate::policy::Policy;
use crate::report::{Decision, Report};
use crate::rules::{Observations, Place, Rule, delivery, live};
use crate::text::quote;

/// Of a nested card's failing findings, those that the main report repeats.
const REPEATED: usize = 100;

pub fn report(capture: &Capture, policy: &Policy) -> Box<Report> {
    let mut report = judge(capture, policy);
    report.source.attempts.clear();
    if capture.kind == SourceKind::Extended {
        // It is not public, so a report shows no more of it than its findings need.
        report.findings.iter_mut().for_each(|finding| finding.excerpt = None);
        report.card.iter_mut().for_each(|card| card.endpoints.clear());
    }
    Box::new(report)
}

fn all(report: &Report) -> impl Iterator<Item = (&Report, &'static Rule, &'static str)> {
    let other = report
        .other_version
        .as_deref()
        .map(|other| (other, &delivery::OTHER_VERSION_FAILS, "The card for 0.3 clients"));
    let extended = report.probe.as_ref().and_then(|probe| probe.extended_card.as_deref());
    other.into_iter().chain(extended.map(|extended| (extended, &live::EXTENDED_CARD_FAILS, "The extended card")))
}

pub fn check(report: &Report, out: &mut Observations) {
    for (nested, rule, subject) in all(report).filter(|(nested, ..)| nested.decision != Some(Decision::Pass)) {
        if let Some(failure) = &nested.incomplete {
            out.add(rule, Place::Document, format!("{subject} could not be judged. {failure}")).awaits_key = true;
        }
        for finding in nested.findings.iter().filter(|finding| finding.blocking).take(REPEATED) {
            let (broken, place) = (quote(&finding.rule), quote(&finding.pointer));
            out.add(rule, Place::Document, format!("{subject} breaks {broken} at {place}. {}", finding.message))
                .fix(&*finding.fix);
        }
    }
}

/// Why one of them has no decision.
pub fn fault(report: &Report) -> Option<Failure> {
    all(report).find_map(|(nested, _, subject)| {
        let failure = nested.incomplete.as_ref()?;
        Some(Failure::new(failure.reason, format!("{subject} could not be judged. {failure}")))
    })
}
