//! A report, with the card that passed.

use crate::{Error, Language};
use a2a_evidence_core::encoding;
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_core::report::{Decision, Report, Verdict};
use a2a_evidence_core::text::visible;
use a2a_evidence_render::view;

/// Enough to show the cause, and short enough for a log line.
const FINDINGS_IN_A_SUMMARY: usize = 3;

pub struct Outcome {
    report: Report,
    /// The text that was judged, if it passed. A host parses this, so it never decodes the bytes in another way.
    pub card_text: Option<String>,
}

impl Outcome {
    pub(crate) fn new(inspection: Inspection, language: Language) -> Self {
        let card_text = match (&inspection.collected().capture.card, inspection.report().decision) {
            (Ok(card), Some(Decision::Pass)) => encoding::decode(&card.bytes).map(String::from),
            _ => None,
        };
        Self { report: inspection.into_report_in(language.wording()), card_text }
    }

    /// Undoes [`Self::to_json`], for a report that crosses to another process.
    pub fn restore(json: &str, card_text: Option<String>) -> Result<Self, Error> {
        let report = serde_json::from_str(json).map_err(|error| Error::Value(format!("that is no report: {error}")))?;
        Ok(Self { report, card_text })
    }

    pub fn decision(&self) -> Option<&'static str> {
        self.report.decision.map(|decision| if decision == Decision::Pass { "pass" } else { "fail" })
    }

    pub fn verdict(&self) -> Option<&'static str> {
        self.report.verdict().map(Verdict::name)
    }

    /// Why the inspection ended as it did, on one line that is safe to log.
    pub fn summary(&self) -> String {
        let mut summary = view::explanation(&self.report);
        for finding in self.report.findings.iter().filter(|finding| finding.blocking).take(FINDINGS_IN_A_SUMMARY) {
            summary += &format!(" [{}] {}", finding.rule, finding.message);
        }
        visible(&summary).into_owned()
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.report).expect("a report is plain data")
    }
}
