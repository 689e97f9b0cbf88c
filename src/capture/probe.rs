//! What a probe observed. Bundles store it, so replay repeats the judging but not the calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub struct Probe {
    pub interfaces: Vec<ProbedInterface>,
    pub extended_card: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProbedInterface {
    /// Its index among the card's endpoints.
    pub endpoint: usize,
    pub url: String,
    pub binding: String,
    pub version: String,
    pub contact: Contact,
    pub checks: Vec<Observed>,
}

/// How far the probe got with an interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Contact {
    SpeaksA2a,
    /// It answers to the 0.3 method names, though it is declared as v1.0.
    LegacyNamesOnly,
    DoesNotSpeakA2a,
    NeedsCredentials,
    Unreachable,
    /// It asked for fewer requests, so its remaining checks were skipped.
    RateLimited,
    /// Its binding or version is not probed.
    Untested,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Observed {
    /// The ID of the check and of its rule.
    pub id: String,
    pub status: CheckStatus,
    /// Text from the agent stands only between backticks.
    pub detail: String,
    pub duration_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Pass,
    Fail,
    Skip,
}

impl Contact {
    pub fn label(self) -> &'static str {
        match self {
            Self::SpeaksA2a => "speaks A2A",
            Self::LegacyNamesOnly => "speaks only A2A 0.3",
            Self::DoesNotSpeakA2a => "does not speak A2A",
            Self::NeedsCredentials => "needs credentials",
            Self::Unreachable => "cannot be reached",
            Self::RateLimited => "cut the probe short with its rate limit",
            Self::Untested => "was not probed",
        }
    }
}
