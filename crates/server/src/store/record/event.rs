//! Events, and the webhooks that receive them.

use a2a_evidence_core::report::{ChangeReport, Decision, Grade};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// The last three are only sent, and belong to no agent's history.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EventType {
    Down,
    Recovered,
    CardChanged,
    KeyChanged,
    VerdictChanged,
    DecisionChanged,
    Unchecked,
    MonitorFailing,
    MonitorRecovered,
    Test,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Event {
    pub event: EventType,
    /// Unix seconds.
    pub ts: i64,
    pub grade: Option<Grade>,
    /// Of the check that brought it.
    pub decision: Option<Decision>,
    /// Whether it is a security change, which the operator must acknowledge.
    #[serde(default)]
    pub security: bool,
    /// Text from the card stands only between backticks.
    pub detail: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<ChangeReport>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Event")]
pub struct Recorded {
    pub id: i64,
    /// Its ID.
    pub agent: i64,
    #[serde(skip)]
    pub agent_name: String,
    /// It may hold a credential.
    #[serde(skip)]
    pub agent_url: String,
    #[serde(flatten)]
    pub event: Event,
    pub bundle: Option<i64>,
    /// Of the check that this one was compared with.
    pub before_bundle: Option<i64>,
    pub unacknowledged: bool,
    /// Null when there was no webhook.
    pub delivery: Option<Delivery>,
    pub attempts: u32,
    pub last_error: Option<String>,
}

/// How far an event's delivery has come.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    Pending,
    Delivered,
    Failed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WebhookFormat {
    #[default]
    Json,
    Slack,
    Discord,
}

#[derive(Clone)]
pub struct Hook {
    pub id: i64,
    pub url: Url,
    pub format: WebhookFormat,
    pub state: HookState,
    /// Events await delivery to it.
    pub has_pending: bool,
}

/// How a receiver has answered since it last took a delivery.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct HookState {
    /// Unix seconds.
    pub failing_since: Option<i64>,
    pub last_error: Option<String>,
    /// No attempt is made before this time.
    pub not_before: Option<i64>,
    /// Nothing is sent until a test succeeds.
    pub given_up: bool,
}

impl Event {
    pub fn new(event: EventType, ts: i64, detail: String) -> Self {
        Self { event, ts, grade: None, decision: None, security: false, detail, diff: Vec::new() }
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
            Self::DecisionChanged => "Decision changed",
            Self::Unchecked => "Not checked",
            Self::MonitorFailing => "The monitor cannot record",
            Self::MonitorRecovered => "The monitor records again",
            Self::Test => "Test",
        }
    }

    /// Whether it comes from comparing a check with an earlier one.
    pub fn has_two_sides(self) -> bool {
        matches!(self, Self::CardChanged | Self::KeyChanged | Self::VerdictChanged | Self::DecisionChanged)
    }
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

impl WebhookFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Slack => "slack",
            Self::Discord => "discord",
        }
    }
}
