//! A grade, a verdict or a decision as an image.

use crate::view::{self, Tone};
use a2a_evidence_core::report::{Grade, Report, Verdict};
use askama::Template;

pub const GRADE: &str = "A2A card";
pub const SIGNATURE: &str = "A2A signature";

#[derive(Template)]
#[template(path = "badge.svg", escape = "html")]
pub struct Badge {
    label: &'static str,
    value: String,
    tone: Tone,
}

impl Badge {
    pub fn neutral(label: &'static str, value: &str) -> Self {
        Self { label, value: value.to_owned(), tone: Tone::Neutral }
    }

    pub fn failing() -> Self {
        Self { label: GRADE, value: "fail".to_owned(), tone: Tone::Bad }
    }

    pub fn of_grade(grade: Grade) -> Self {
        let tone = match grade {
            Grade::A | Grade::B => Tone::Good,
            Grade::C => Tone::Unsure,
            Grade::D | Grade::F => Tone::Bad,
        };
        Self { label: GRADE, value: grade.to_string(), tone }
    }

    pub fn of_verdict(verdict: Verdict) -> Self {
        Self { label: SIGNATURE, value: verdict.name().replace('_', " "), tone: view::verdict_tone(verdict) }
    }

    /// A card with a good grade may still fail, as for a change that nobody approved.
    pub fn of_decision(report: &Report) -> Self {
        let (outcome, tone) = view::outcome(report);
        Self { label: GRADE, value: outcome.to_lowercase(), tone }
    }

    fn colour(&self) -> &'static str {
        match self.tone {
            Tone::Good => "#1a7f45",
            Tone::Bad => "#b3261e",
            Tone::Unsure => "#9a6100",
            Tone::Neutral => "#687385",
        }
    }

    fn widths(&self) -> (usize, usize) {
        (self.label.len() * 13 / 2 + 12, self.value.len() * 13 / 2 + 16)
    }
}
