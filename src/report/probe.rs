//! The `probe` member of a report.

use super::{Report, Text};
use crate::capture::probe::{CheckStatus, Contact};
use crate::rules::live::Operation;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProbeReport {
    /// The best that any interface did.
    pub outcome: Contact,
    pub counts: Counts,
    pub interfaces: Vec<InterfaceReport>,
    pub checks: Vec<CheckReport>,
    /// The inspection of the extended card, without excerpts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extended_card: Option<Box<Report>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub pass: usize,
    pub fail: usize,
    pub skip: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InterfaceReport {
    pub url: String,
    pub binding: String,
    pub version: String,
    pub outcome: Contact,
    /// Of the first request, with its connection.
    pub latency_ms: Option<u64>,
    pub coverage: BTreeMap<Operation, Support>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckReport {
    /// Also the ID of its rule.
    pub id: String,
    /// An index into `interfaces`.
    pub interface: usize,
    pub status: CheckStatus,
    pub required: bool,
    pub citation: Text,
    /// The matching requirement of a2a-tck.
    pub tck: Option<Text>,
    pub detail: String,
    pub duration_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Support {
    Supported,
    /// Some of its checks failed, or it was only asked about a task that does not exist.
    Partial,
    /// It answers only to its 0.3 name.
    LegacyAlias,
    Unsupported,
    Untested,
}

impl Support {
    pub fn label(self) -> &'static str {
        match self {
            Self::Supported => "supported",
            Self::Partial => "partial",
            Self::LegacyAlias => "legacy alias",
            Self::Unsupported => "unsupported",
            Self::Untested => "untested",
        }
    }
}

impl ProbeReport {
    /// The interfaces that answered as declared, and those that were tried.
    pub fn working_share(&self) -> (usize, usize) {
        let count = |is_counted: fn(Contact) -> bool| {
            self.interfaces.iter().filter(|interface| is_counted(interface.outcome)).count()
        };
        (
            count(|contact| matches!(contact, Contact::SpeaksA2a | Contact::NeedsCredentials)),
            count(|contact| !matches!(contact, Contact::Untested | Contact::RateLimited)),
        )
    }
}
