//! What the monitor stores. Members may be added with a default; none changes its meaning.

use a2a_evidence_core::report::probe::Contact;
use a2a_evidence_core::report::{ChangeReport, Decision, Grade, Purpose, Report, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use url::Url;

pub const USUAL_INTERVAL: u32 = 300;
pub const DAY: i64 = 86_400;
pub const PERIOD: i64 = 1800;

/// Time that a check may take beyond two intervals, before the last one stops counting.
const GRACE_SECONDS: i64 = 60;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub(crate) url: Url,
    pub(crate) name: String,
    pub(crate) interval_seconds: u32,
    pub(crate) probe: bool,
    pub(crate) webhook: Option<Url>,
    pub(crate) webhook_format: WebhookFormat,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WebhookFormat {
    #[default]
    Json,
    Slack,
    Discord,
}

pub struct Monitored {
    pub id: i64,
    pub agent: Agent,
    pub state: State,
}

/// What the next check is compared with. An outage changes only `last_check`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct State {
    pub last_check: Option<Check>,
    pub content_sha256: Option<String>,
    /// Of the last change.
    pub bundle: Option<i64>,
    pub verdict: Option<Verdict>,
    pub thumbprints: BTreeSet<String>,
    /// Checks in a row whose key retrieval met a transient fault.
    pub key_faults: u32,
}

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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<Contact>,
    /// Why the check is incomplete or the card fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    Down,
    Recovered,
    CardChanged,
    KeyChanged,
    VerdictChanged,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub event: EventType,
    /// Unix seconds.
    pub ts: i64,
    pub grade: Option<Grade>,
    /// Text from the card stands only between backticks.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<ChangeReport>,
}

/// How far an event's delivery has come.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    Pending,
    Delivered,
    Failed,
}

impl Delivery {
    pub const ALL: [Self; 3] = [Self::Pending, Self::Delivered, Self::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Delivered => "delivered",
            Self::Failed => "failed",
        }
    }
}

/// Whether an agent serves its card. It is unknown when the last check is too old.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Down,
    Unknown,
    Up,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// The checks of half an hour.
pub struct Period {
    pub start: i64,
    pub up: u32,
    pub down: u32,
    pub total_latency_ms: i64,
}

impl Monitored {
    /// `None` when the last check is too old to say anything about now.
    pub fn current_check(&self, now: i64) -> Option<&Check> {
        let lifetime = 2 * i64::from(self.agent.interval_seconds) + GRACE_SECONDS;
        self.state.last_check.as_ref().filter(|check| now - check.ts <= lifetime)
    }

    pub fn status(&self, now: i64) -> Status {
        self.current_check(now).map_or(Status::Unknown, |check| if check.up { Status::Up } else { Status::Down })
    }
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
            probe: report.probe.as_ref().map(|probe| probe.outcome),
            detail: report.incomplete.as_ref().map(|failure| &failure.message).or(blocking).cloned(),
        }
    }
}

impl EventType {
    pub fn label(self) -> &'static str {
        match self {
            Self::Down => "Down",
            Self::Recovered => "Recovered",
            Self::CardChanged => "Card changed",
            Self::KeyChanged => "Key changed",
            Self::VerdictChanged => "Verdict changed",
        }
    }
}

impl Period {
    /// The percentage of checks that found the agent up. Time without checks counts neither way.
    pub fn uptime(periods: &[Self]) -> Option<f64> {
        let (up, down) = periods.iter().fold((0, 0), |(up, down), period| (up + period.up, down + period.down));
        // Rounded down, so that only a day without a fault shows 100.
        (up + down > 0).then(|| (f64::from(up) * 10_000.0 / f64::from(up + down)) as u32 as f64 / 100.0)
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Event")]
pub struct Recorded {
    pub id: i64,
    #[serde(flatten)]
    pub event: Event,
    pub bundle: Option<i64>,
    /// Null when there was no webhook.
    pub delivery: Option<Delivery>,
    pub attempts: u32,
    pub last_error: Option<String>,
}

pub struct Stored {
    pub report: String,
    pub bundle: Option<String>,
}

impl Stored {
    pub fn size(&self) -> usize {
        self.report.len() + self.bundle.as_ref().map_or(0, String::len)
    }
}
