//! The result of a check, and the totals of many.

use a2a_evidence_core::report::probe::Contact;
use a2a_evidence_core::report::{Decision, Grade, Purpose, Report, Verdict};
use a2a_evidence_core::text::abridge;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DAY: i64 = 86_400;
pub const PERIOD: i64 = 1800;

/// Of a check in the history. The latest check and the events keep more.
const DETAIL_CHARS: usize = 200;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    /// Unix seconds.
    pub ts: i64,
    /// Whether a card came from the registered address, however bad it is.
    pub up: bool,
    pub latency_ms: Option<u32>,
    pub decision: Option<Decision>,
    pub grade: Option<Grade>,
    pub verdict: Option<Verdict>,
    /// Of the card for 0.3 clients, when the server has another one for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<Contact>,
    /// Why the check is incomplete or the card fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Present when this stands for that many checks in a row with one result. The latency is then their mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// When the first of them was made. `ts` is the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<i64>,
}

impl Check {
    pub fn of(report: &Report, ts: i64) -> Self {
        let used =
            report.source.attempts.iter().find(|attempt| attempt.purpose == Purpose::Card && attempt.failure.is_none());
        let blocking = report.findings.iter().find(|finding| finding.blocking).map(|finding| &finding.message);
        Self {
            ts,
            up: report.card.is_some(),
            latency_ms: used.filter(|_| report.card.is_some()).map(|attempt| attempt.duration_ms as u32),
            decision: report.decision,
            grade: report.grade,
            verdict: report.verdict(),
            other_verdict: report.other_version.as_ref().and_then(|other| other.verdict()),
            probe: report.probe.as_ref().map(|probe| probe.outcome),
            detail: report.incomplete.as_ref().map(|failure| &failure.message).or(blocking).cloned(),
            count: None,
            since: None,
        }
    }

    pub fn passes(&self) -> bool {
        self.decision == Some(Decision::Pass)
    }

    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.verdict.into_iter().chain(self.other_verdict)
    }

    /// The verdict of a card that is signed, but not verified.
    pub fn doubtful_verdict(&self) -> Option<Verdict> {
        self.verdicts().find(|verdict| !matches!(verdict, Verdict::Verified | Verdict::Unsigned))
    }

    pub fn abridged(&self) -> Self {
        Self { detail: self.detail.as_deref().map(|detail| abridge(detail, DETAIL_CHARS)), ..self.clone() }
    }

    pub fn has_the_result_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other]
            .map(|check| (check.up, check.decision, check.grade, check.verdict, check.other_verdict, check.probe));
        own == theirs
    }

    /// Makes this stand for the run just before it too.
    pub fn absorb(&mut self, earlier: &Self) {
        let [own, theirs] = [&*self, earlier].map(|check| u64::from(check.count.unwrap_or(1).max(1)));
        let mean = |(a, b)| ((u64::from(a) * own + u64::from(b) * theirs + (own + theirs) / 2) / (own + theirs)) as u32;
        self.latency_ms = self.latency_ms.zip(earlier.latency_ms).map(mean);
        (self.count, self.since) = (Some((own + theirs) as u32), Some(earlier.since.unwrap_or(earlier.ts)));
    }
}

/// The checks of half an hour.
pub struct Period {
    pub start: i64,
    pub up: u32,
    pub down: u32,
    /// Of those that were up, the ones that did not pass.
    pub failed: u32,
    pub total_latency_ms: i64,
}

impl Period {
    pub fn passed(&self) -> u32 {
        self.up.saturating_sub(self.failed)
    }

    /// The percentage of all checks that `part` counts. Time without checks counts neither way.
    pub fn share(periods: &[Self], part: fn(&Self) -> u32) -> Option<f64> {
        let all: u32 = periods.iter().map(|period| period.up + period.down).sum();
        // Rounded down, so that only a day without a fault shows 100.
        (all > 0)
            .then(|| (f64::from(periods.iter().map(part).sum::<u32>()) * 10_000.0 / f64::from(all)).floor() / 100.0)
    }
}
