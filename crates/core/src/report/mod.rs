//! The report, format version 1. These types are a public interface, and the source of
//! `schemas/report.schema.json`. Members may be added; none changes its meaning.

mod clients;
mod comparison;
mod failure;
mod finding;
pub mod probe;
mod signature;
mod source;
mod terms;

pub use clients::{CardReading, Client, ClientReport, SignatureReading};
pub use comparison::{ChangeReport, Class, ComparedCard, Comparison};
pub use failure::{Failure, Reason};
pub use finding::{AppliedWaiver, Excerpt, Finding, Fixable, TextEdit};
pub use signature::{Code, DiagnosticReport, KeySource, KeyUsed, Profile, SignatureReport, SignatureSummary, Verdict};
pub use source::{Attempt, Certificate, Purpose, Source, SourceKind};
pub use terms::{Severity, Shape, Threshold};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use terms::Text;

/// The format version of reports.
pub const SCHEMA_VERSION: &str = "1";

/// What no pass establishes. Every report carries these.
pub const LIMITATIONS: [&str; 6] = [
    "A pass does not show that the agent is safe to use.",
    "A pass does not show full conformance to A2A; only the listed checks were made.",
    "A signature shows control of a key or an origin, not the operator's identity.",
    "Revocation is known only as far as the policy and the key set state it.",
    "The card may not describe the agent's runtime behaviour, and may have changed since.",
    "A signature cannot show that nothing unsigned was removed from the card.",
];

/// The evidence from one inspection of one Agent Card.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// Always `1`.
    pub schema_version: Text,
    /// What made the report.
    pub tool: Tool,
    /// What the card was held to.
    pub policy: PolicySummary,
    /// Whether a decision could be reached.
    pub status: Status,
    /// Present when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Failure>,
    /// Absent when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// Where the card came from, and when.
    pub source: Source,
    /// Absent when no card was retrieved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<CardSummary>,
    /// Absent when no card was retrieved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<SignatureSummary>,
    /// How each official SDK takes the card. Absent when the document is no card.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clients: Vec<ClientReport>,
    /// The inspection of the card for clients that send no `A2A-Version`, when the server has another one for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_version: Option<Box<Report>>,
    /// Present when the agent was probed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<probe::ProbeReport>,
    /// Those that fail the card first, then by severity and position.
    pub findings: Vec<Finding>,
    /// Absent when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    /// Absent when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scores: Option<Scores>,
    /// The IDs of the rules that have a result of their own. Any other did not run, or saw only what another finding says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules_run: Vec<Text>,
    /// What a pass does not establish.
    pub limitations: Vec<Text>,
    /// Present in a run over many targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fleet: Option<FleetPlace>,
}

/// A target's place in the whole list, by which `merge` knows that no shard is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FleetPlace {
    /// A short digest of the targets and their setups.
    pub list: String,
    /// The number of targets in the list.
    pub size: usize,
    /// From 0.
    pub index: usize,
    /// A short digest of the release, policy, supplied keys and baseline that applied.
    pub setup: String,
    /// A short digest of the target's query, which `target` masks. Absent without one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// How many of the list's targets are in this shard. Absent without shards.
    #[serde(rename = "shardSize", skip_serializing_if = "Option::is_none")]
    pub shard_size: Option<usize>,
    /// Tells apart attested runs, and the later runs that wrote to one resumed file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<u32>,
}

/// The program that made a report.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tool {
    /// Always `a2a-evidence`.
    pub name: Text,
    /// Its release.
    pub version: Text,
}

/// The policy that a card was held to.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PolicySummary {
    /// `custom` in place of a preset's name, when the settings are weaker than that preset.
    pub name: String,
    /// The policy's own label for its revision.
    pub version: String,
    /// Of the effective settings, flags included.
    pub sha256: String,
    /// The least severity that fails a card.
    pub fail_on: Threshold,
    /// By the policy, by named keys, or by a verified baseline.
    pub require_signature: bool,
    /// Rules that the policy turns off, or that need a setting which it lacks.
    pub inactive_rules: Vec<Text>,
}

/// Whether an inspection reached a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It did.
    Complete,
    /// The card, or something that the decision needs, was not retrieved.
    Incomplete,
}

/// What the policy makes of a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// No finding fails it.
    Pass,
    /// At least one finding does.
    Fail,
}

/// What was received, and what it calls itself.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CardSummary {
    /// Of the bytes received, after decompression.
    pub sha256: String,
    /// Of their RFC 8785 form, signatures included. Null when they are not strict JSON.
    pub canonical_sha256: Option<String>,
    /// Null when the document is no card.
    pub shape: Option<Shape>,
    /// The agent's name.
    pub name: Option<String>,
    /// The agent's own version.
    pub version: Option<String>,
    /// The provider's `organization`.
    pub provider: Option<String>,
    /// The first 16 distinct ones.
    pub endpoints: Vec<EndpointSummary>,
}

/// An endpoint that the card advertises.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EndpointSummary {
    /// Its address, with secrets masked.
    pub url: String,
    /// The tenant that requests to it must name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
}

/// The findings in one letter, for people. A gate reads the decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Grade {
    /// Nothing graver than a low finding.
    A,
    /// One or two medium findings.
    B,
    /// Three or more medium findings.
    C,
    /// One or two high findings.
    D,
    /// Three or more high findings, or a critical one.
    F,
}

/// Each from 0 to 100.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Scores {
    /// How closely the card follows the specification.
    pub compliance: u8,
    /// How well the card is signed, served and secured.
    pub trust: u8,
    /// Null unless the agent was probed, and more than a refusal was seen.
    pub availability: Option<u8>,
    /// Whether every score is high enough for production.
    pub production_ready: bool,
}

impl Tool {
    /// This release.
    pub const THIS: Self =
        Self { name: Cow::Borrowed("a2a-evidence"), version: Cow::Borrowed(env!("CARGO_PKG_VERSION")) };
}

impl std::fmt::Display for Grade {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl FleetPlace {
    /// The place of a target in a run that is neither sharded nor resumed.
    pub fn new(list: String, size: usize, index: usize, setup: String) -> Self {
        Self { list, size, index, setup, query: None, shard_size: None, run: None }
    }
}

impl Report {
    /// Whether the rule with this ID was applied.
    pub fn ran(&self, rule: &str) -> bool {
        self.rules_run.iter().any(|id| id == rule)
    }

    /// The signature verdict, if a card was retrieved.
    pub fn verdict(&self) -> Option<Verdict> {
        self.signature.as_ref().map(|signature| signature.verdict)
    }
}
