//! The output of `diff`, and the source of `schemas/diff.schema.json`.

use super::failure::Failure;
use super::signature::Verdict;
use super::terms::Text;
use super::{CardSummary, Status, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `diff` found between two cards.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Comparison {
    /// Always `1`.
    pub schema_version: Text,
    /// What made the comparison.
    pub tool: Tool,
    /// Complete when both cards were retrieved.
    pub status: Status,
    /// Why one was not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Failure>,
    /// The earlier card.
    pub old: ComparedCard,
    /// The later card.
    pub new: ComparedCard,
    /// The gravest first. Absent when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ChangeReport>>,
}

/// One side of a comparison.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ComparedCard {
    /// Its URL or path, with secrets masked.
    pub target: String,
    /// Null when it was not retrieved.
    pub card: Option<CardSummary>,
    /// Null when it was not retrieved.
    pub verdict: Option<Verdict>,
}

/// One difference in meaning.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangeReport {
    /// How much it matters.
    pub class: Class,
    /// Into the new card: the value, or where a removed one was.
    pub pointer: String,
    /// What changed, in a sentence.
    pub message: String,
    /// In the v1.0 form, masked. Null for something added.
    pub before: Option<String>,
    /// Null for something removed.
    pub after: Option<String>,
}

impl Comparison {
    /// `None` when incomplete.
    pub fn is_harmless(&self) -> Option<bool> {
        Some(self.changes.as_ref()?.iter().all(|change| change.class == Class::Harmless))
    }
}

/// From the gravest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Changes where requests and credentials go, what protects them, or who vouches for the card.
    Security,
    /// Takes away something that clients may rely on.
    Breaking,
    /// Only a person can tell, as with text that a model will read.
    Review,
    /// Needs no approval.
    Harmless,
}

impl Class {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Security => "security",
            Self::Breaking => "breaking",
            Self::Review => "review",
            Self::Harmless => "harmless",
        }
    }
}
