//! A published report.

use a2a_evidence_core::report::{Decision, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Stored {
    pub report: String,
    pub bundle: Option<String>,
    pub note: ReportNote,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ReportNote {
    /// Of the inspection, in Unix seconds.
    pub ts: i64,
    pub target: String,
    /// The agent's.
    pub name: Option<String>,
    pub decision: Option<Decision>,
    pub verdict: Option<Verdict>,
    /// Why it has no bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle_withheld: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PublishedReport")]
pub struct Published {
    pub id: String,
    pub permalink: String,
    /// For `before`. It rises with each report.
    pub position: i64,
    /// With its bundle.
    pub bytes: i64,
    #[serde(flatten)]
    pub note: ReportNote,
}

impl Stored {
    pub fn size(&self) -> usize {
        self.report.len() + self.bundle.as_ref().map_or(0, String::len)
    }
}
