//! The parts of SARIF 2.1.0 that are written.

use a2a_evidence_core::report::{Decision, Finding, Fixable, PolicySummary, Severity, TextEdit, Verdict};
use serde::Serialize;

#[derive(Serialize)]
pub struct Tool<'a> {
    pub driver: Driver<'a>,
}

#[derive(Serialize)]
pub struct Driver<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub rules: Vec<ReportingDescriptor<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportingDescriptor<'a> {
    pub id: &'a str,
    pub short_description: Message,
    pub full_description: Message,
    pub help: Message,
    pub default_configuration: Configuration,
    pub properties: RuleProperties,
}

#[derive(Serialize)]
pub struct Configuration {
    pub level: Level,
}

#[derive(Serialize)]
pub struct RuleProperties {
    pub tags: [&'static str; 1],
    #[serde(rename = "security-severity", skip_serializing_if = "Option::is_none")]
    pub security_severity: Option<&'static str>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl Level {
    pub fn of(severity: Severity) -> Self {
        match severity {
            Severity::Critical | Severity::High => Self::Error,
            Severity::Medium => Self::Warning,
            Severity::Low | Severity::Info => Self::Note,
        }
    }
}

#[derive(Serialize)]
pub struct Message {
    text: String,
}

impl Message {
    /// Section 3.11.6 makes `[text](target)` a link, even in plain text.
    pub fn new(text: &str) -> Self {
        Self { text: text.replace("](", r"\]\(") }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    pub execution_successful: bool,
    pub tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
pub struct Notification {
    pub level: Level,
    pub message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CardProperties<'a> {
    pub decision: Option<Decision>,
    pub verdict: Option<Verdict>,
    pub policy: &'a PolicySummary,
    pub card_sha256: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SarifResult<'a> {
    pub rule_id: &'a str,
    pub level: Level,
    pub message: Message,
    pub locations: [Location<'a>; 1],
    pub partial_fingerprints: Fingerprints,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<FindingProperties<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixes: Option<[Fix<'a>; 1]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fix<'a> {
    description: Message,
    artifact_changes: [ArtifactChange<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactChange<'a> {
    artifact_location: ArtifactLocation<'a>,
    replacements: Vec<Replacement<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Replacement<'a> {
    deleted_region: Region,
    inserted_content: Content<'a>,
}

#[derive(Serialize)]
struct Content<'a> {
    text: &'a str,
}

impl<'a> Fix<'a> {
    /// `None` for a finding without edits.
    pub fn of(finding: &'a Finding, uri: &'a str) -> Option<Self> {
        let replacement = |edit: &'a TextEdit| Replacement {
            deleted_region: Region {
                start_line: edit.line,
                start_column: edit.column,
                end_line: edit.end_line,
                end_column: edit.end_column,
            },
            inserted_content: Content { text: &edit.text },
        };
        let caution =
            if finding.fixable == Some(Fixable::Safe) { "" } else { "Unsafe, since it guesses or drops content. " };
        (!finding.edits.is_empty()).then(|| Self {
            description: Message::new(&format!("{caution}{}", finding.fix)),
            artifact_changes: [ArtifactChange {
                artifact_location: ArtifactLocation { uri },
                replacements: finding.edits.iter().map(replacement).collect(),
            }],
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Location<'a> {
    physical_location: PhysicalLocation<'a>,
}

impl<'a> Location<'a> {
    pub fn new(uri: &'a str, region: Region) -> Self {
        Self { physical_location: PhysicalLocation { artifact_location: ArtifactLocation { uri }, region } }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation<'a> {
    artifact_location: ArtifactLocation<'a>,
    region: Region,
}

#[derive(Serialize)]
struct ArtifactLocation<'a> {
    uri: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    start_line: usize,
    start_column: usize,
    end_line: usize,
    end_column: usize,
}

impl Region {
    /// One character. An excerpt is masked and cut, so it does not tell where a value ends.
    pub fn at(line: usize, column: usize) -> Self {
        Self { start_line: line, start_column: column, end_line: line, end_column: column + 1 }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fingerprints {
    /// The only one that GitHub reads. Its own would take all findings on a minified card's one line for the same.
    primary_location_line_hash: String,
    #[serde(rename = "a2aEvidence/v1")]
    v1: String,
}

impl Fingerprints {
    pub fn new(sha256: String) -> Self {
        Self { primary_location_line_hash: format!("{}:1", &sha256[..16]), v1: sha256 }
    }
}

#[derive(Serialize)]
pub struct FindingProperties<'a> {
    pub severity: Severity,
    pub pointer: &'a str,
    pub advisory: bool,
}
