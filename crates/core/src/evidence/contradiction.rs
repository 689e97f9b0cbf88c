//! Whether a report that was read back still agrees with itself.

use crate::report::{Decision, Finding, Report, Status, Verdict};
use crate::rules::{Catalogue, Effect};

/// How the decision fails to follow from the rest of the report, if it does.
pub fn contradiction(report: &Report) -> Option<&'static str> {
    let is_complete = report.status == Status::Complete;
    if is_complete != report.decision.is_some() || is_complete == report.incomplete.is_some() {
        return Some("its status and its decision disagree");
    }
    match report.decision? {
        Decision::Fail if !report.findings.iter().any(|finding| finding.blocking) => {
            Some("it fails without a finding that fails it")
        }
        Decision::Fail => None,
        Decision::Pass => objection_to_a_pass(report),
    }
}

fn objection_to_a_pass(report: &Report) -> Option<&'static str> {
    let extended = report.probe.iter().flat_map(|probe| &probe.extended_card);
    let mut nested = report.other_version.iter().chain(extended);
    let (Some(summary), Some(_)) = (&report.signature, &report.card) else {
        return Some("it passes without a card");
    };
    let best = summary.signatures.iter().map(|signature| signature.verdict).min().unwrap_or(Verdict::Unsigned);
    if report.findings.iter().any(|finding| must_fail_on(report, finding)) {
        Some("it passes, though a finding fails it")
    } else if summary.verdict != best {
        Some("its verdict is not that of its signatures")
    } else if report.policy.require_signature && best != Verdict::Verified {
        Some("it passes without the signature that it requires")
    } else if nested.any(|report| report.decision != Some(Decision::Pass) || contradiction(report).is_some()) {
        Some("it passes, though a card within it does not")
    } else {
        None
    }
}

fn must_fail_on(report: &Report, finding: &Finding) -> bool {
    let counts = !finding.advisory && finding.waiver.is_none();
    finding.blocking
        || (counts && report.policy.fail_on.is_met_by(finding.severity))
        || Catalogue::default().find(&finding.rule).is_some_and(|rule| rule.effect == Effect::Gate)
}
