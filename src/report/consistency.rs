//! Whether a report that was read back still agrees with itself.

use super::{Decision, Finding, Report, Status};
use crate::rules::{self, Effect};
use crate::signature::Verdict;

impl Report {
    /// How the decision fails to follow from the rest of the report, if it does.
    pub fn contradiction(&self) -> Option<&'static str> {
        let is_complete = self.status == Status::Complete;
        if is_complete != self.decision.is_some() || is_complete == self.incomplete.is_some() {
            return Some("its status and its decision disagree");
        }
        match self.decision? {
            Decision::Fail if !self.findings.iter().any(|finding| finding.blocking) => {
                Some("it fails without a finding that fails it")
            }
            Decision::Fail => None,
            Decision::Pass => self.objection_to_a_pass(),
        }
    }

    fn objection_to_a_pass(&self) -> Option<&'static str> {
        let extended = self.probe.iter().flat_map(|probe| &probe.extended_card);
        let mut nested = self.other_version.iter().chain(extended);
        let Some(summary) = self.signature.as_ref().filter(|_| self.card.is_some()) else {
            return Some("it passes without a card");
        };
        let best = summary.signatures.iter().map(|signature| signature.verdict).min().unwrap_or(Verdict::Unsigned);
        if self.findings.iter().any(|finding| self.must_fail_on(finding)) {
            Some("it passes, though a finding fails it")
        } else if summary.verdict != best {
            Some("its verdict is not that of its signatures")
        } else if self.policy.require_signature && best != Verdict::Verified {
            Some("it passes without the signature that it requires")
        } else if nested.any(|report| report.decision != Some(Decision::Pass) || report.contradiction().is_some()) {
            Some("it passes, though a card within it does not")
        } else {
            None
        }
    }

    fn must_fail_on(&self, finding: &Finding) -> bool {
        let counts = !finding.advisory && finding.waiver.is_none();
        finding.blocking
            || (counts && self.policy.fail_on.is_met_by(finding.severity))
            || rules::find(&finding.rule).is_some_and(|rule| rule.effect == Effect::Gate)
    }
}
