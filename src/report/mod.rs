//! The report, format version 1. These types are a public interface, and the source of
//! `schemas/report.schema.json`. Members may be added; none changes its meaning.

mod comparison;
mod consistency;
pub mod probe;

pub use comparison::{ChangeReport, ComparedCard, Comparison};

use crate::capture::probe::CheckStatus;
use crate::capture::{Attempt, Certificate, Purpose, SourceKind};
use crate::card::Shape;
use crate::failure::Failure;
use crate::policy::Threshold;
use crate::rules::{Rule, Scope, Severity};
use crate::signature::{Code, KeyUsed, Profile, Verdict};
use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use url::Url;

pub const SCHEMA_VERSION: &str = "1";

pub const LIMITATIONS: [&str; 6] = [
    "A pass does not show that the agent is safe to use.",
    "A pass does not show full conformance to A2A; only the listed checks were made.",
    "A signature shows control of a key or an origin, not the operator's identity.",
    "Revocation is known only as far as the policy and the key set state it.",
    "The card may not describe the agent's runtime behaviour, and may have changed since.",
    "A signature cannot show that nothing unsigned was removed from the card.",
];

type Text = Cow<'static, str>;

/// The evidence from one inspection of one Agent Card.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: Text,
    pub tool: Tool,
    pub policy: PolicySummary,
    pub status: Status,
    /// Present when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Failure>,
    /// Absent when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    pub source: Source,
    /// Absent when no card was retrieved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<CardSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<SignatureSummary>,
    /// The inspection of the card for clients that send no `A2A-Version`, when the server has another one for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_version: Option<Box<Report>>,
    /// Present when the agent was probed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<probe::ProbeReport>,
    /// Those that fail the card first, then by severity and position.
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grade: Option<Grade>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scores: Option<Scores>,
    /// What a pass does not establish.
    pub limitations: Vec<Text>,
    /// Present in a run over many targets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fleet: Option<FleetPlace>,
}

/// A target's place in the whole list, by which `merge` knows that no shard is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FleetPlace {
    /// A short digest of the targets and their setups.
    pub list: String,
    pub size: usize,
    /// From 0.
    pub index: usize,
    /// A short digest of the release, policy, supplied keys and baseline that applied.
    pub setup: String,
    /// How many of the list's targets are in this shard. Absent without shards.
    #[serde(rename = "shardSize", skip_serializing_if = "Option::is_none")]
    pub shard_size: Option<usize>,
    /// Tells apart the runs that wrote to one resumed file. Absent in the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub name: Text,
    pub version: Text,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicySummary {
    /// `custom` in place of a preset's name, when the settings are weaker than that preset.
    pub name: String,
    pub version: String,
    /// Of the effective settings, flags included.
    pub sha256: String,
    pub fail_on: Threshold,
    /// By the policy, by named keys, or by a verified baseline.
    pub require_signature: bool,
    /// Rules that the policy turns off, or that need a setting which it lacks.
    pub inactive_rules: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Complete,
    Incomplete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Pass,
    Fail,
}

/// URLs here have no user, password or query values.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub target: String,
    pub kind: SourceKind,
    /// Where the card came from, after redirects. Null for a local card.
    #[schemars(with = "Option<String>")]
    pub final_url: Option<Url>,
    /// Where a local card was said to be published. The card was not fetched from there.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub declared_url: Option<Url>,
    /// RFC 3339, in UTC.
    #[schemars(with = "String")]
    pub retrieved_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate: Option<Certificate>,
    /// Of the card that this one was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_sha256: Option<String>,
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CardSummary {
    /// Of the bytes received, after decompression.
    pub sha256: String,
    /// Of their RFC 8785 form, signatures included. Null when they are not strict JSON.
    pub canonical_sha256: Option<String>,
    /// Null when the document is no card.
    pub shape: Option<Shape>,
    pub name: Option<String>,
    pub version: Option<String>,
    /// The provider's `organization`.
    pub provider: Option<String>,
    /// The first 16 distinct ones.
    pub endpoints: Vec<EndpointSummary>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EndpointSummary {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignatureSummary {
    pub verdict: Verdict,
    pub signatures: Vec<SignatureReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignatureReport {
    pub index: usize,
    pub verdict: Verdict,
    /// A stable name for `reason`. Absent in reports of release 0.1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    pub reason: String,
    pub alg: Option<String>,
    pub kid: Option<String>,
    /// The profile that verified, or else the one that the policy expected.
    pub profile: Profile,
    /// The key that was tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<KeyUsed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostic: Option<DiagnosticReport>,
}

/// The signature is genuine under a profile that is not accepted, or that leaves content out.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiagnosticReport {
    pub profile: Profile,
    /// JSON Pointers to the fields on which it differs from the expected profile.
    pub differences: Vec<String>,
    /// JSON Pointers to meaningful content outside the signed bytes.
    pub uncovered: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub rule: Text,
    pub severity: Severity,
    /// An advisory finding fails no threshold.
    pub advisory: bool,
    /// Whether this finding fails the card.
    pub blocking: bool,
    /// RFC 6901. Empty for the whole document.
    pub pointer: String,
    /// From 1. An absent field has its parent's position.
    pub line: usize,
    /// From 1, in Unicode code points.
    pub column: usize,
    /// Text from the card stands only between backticks.
    pub message: String,
    pub fix: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<AppliedWaiver>,
}

/// Part of the source line, with secrets masked and unseen characters escaped.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct AppliedWaiver {
    pub reason: String,
    #[schemars(with = "String")]
    pub expires: Date,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Grade {
    A,
    B,
    C,
    D,
    F,
}

/// Each from 0 to 100.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Scores {
    pub compliance: u8,
    pub trust: u8,
    /// Null unless the agent was probed, and more than a refusal was seen.
    pub availability: Option<u8>,
    pub production_ready: bool,
}

impl Tool {
    pub const THIS: Self =
        Self { name: Cow::Borrowed(env!("CARGO_PKG_NAME")), version: Cow::Borrowed(env!("CARGO_PKG_VERSION")) };
}

impl std::fmt::Display for Grade {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl Finding {
    /// About what it adds to a report.
    pub(crate) fn text_bytes(&self) -> usize {
        let excerpt = self.excerpt.iter().flat_map(|excerpt| [&excerpt.before, &excerpt.marked, &excerpt.after]);
        let texts =
            excerpt.chain([&self.pointer, &self.message]).chain(self.waiver.iter().map(|waiver| &waiver.reason));
        100 + self.fix.len() + texts.map(String::len).sum::<usize>()
    }
}

impl Report {
    pub fn verdict(&self) -> Option<Verdict> {
        self.signature.as_ref().map(|signature| signature.verdict)
    }

    /// Whether the rule was applied, as opposed to passed over.
    pub fn ran(&self, rule: &Rule) -> bool {
        let Some(card) = &self.card else { return false };
        let source = &self.source;
        let applies = match rule.scope {
            Scope::Document => true,
            Scope::Served => source.final_url.is_some(),
            Scope::Https => source.certificate.is_some(),
            _ if card.shape.is_none() => false,
            Scope::Card | Scope::Configured => true,
            Scope::Baseline => source.baseline_sha256.is_some(),
            Scope::Probed => self
                .probe
                .iter()
                .flat_map(|probe| &probe.checks)
                .any(|check| check.id == rule.id && check.status != CheckStatus::Skip),
            Scope::OtherVersion => self.other_version.is_some(),
            Scope::Replayed => false,
            Scope::ExtendedCard => self.probe.as_ref().is_some_and(|probe| probe.extended_card.is_some()),
            Scope::V1 => card.shape != Some(Shape::Legacy),
            Scope::Hybrid => card.shape == Some(Shape::Hybrid),
            Scope::Legacy => card.shape == Some(Shape::Legacy),
            Scope::Published => source.final_url.is_some() || source.declared_url.is_some(),
            Scope::Signed => self.verdict() != Some(Verdict::Unsigned),
            Scope::Verified => self.verdict() == Some(Verdict::Verified),
            Scope::FetchedKeys => {
                source.attempts.iter().any(|attempt| attempt.purpose == Purpose::Keys && attempt.failure.is_none())
            }
        };
        applies && !self.policy.inactive_rules.iter().any(|id| id == rule.id)
    }
}
