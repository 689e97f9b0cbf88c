//! What a probe observed. Bundles store it, so replay repeats the judging but not the calls.

use crate::report::probe::{CheckStatus, Contact};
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
