//! The output of `diff`, and the source of `schemas/diff.schema.json`.

use super::{CardSummary, Status, Text, Tool};
use crate::diff::Class;
use crate::failure::Failure;
use crate::signature::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `diff` found between two cards.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub schema_version: Text,
    pub tool: Tool,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete: Option<Failure>,
    pub old: ComparedCard,
    pub new: ComparedCard,
    /// The gravest first. Absent when the status is `incomplete`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<ChangeReport>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ComparedCard {
    pub target: String,
    pub card: Option<CardSummary>,
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeReport {
    pub class: Class,
    /// Into the new card: the value, or where a removed one was.
    pub pointer: String,
    pub message: String,
    /// In the v1.0 form, masked and abridged. Null for something added.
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
