//! What a rule found.

use super::terms::{Severity, Text};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that a rule found.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's stable ID.
    pub rule: Text,
    /// After the policy has been applied.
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
    /// What to do about it.
    pub fix: Text,
    /// The card's text at that place, with secrets masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    /// For a change: the whole approved value, with secrets masked. Absent for something added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// For a change: the whole new value. Absent for something removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The waiver that keeps it from failing the card.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiver: Option<AppliedWaiver>,
}

impl Finding {
    /// About what it adds to a report.
    pub(crate) fn text_bytes(&self) -> usize {
        let excerpt = self.excerpt.iter().flat_map(|excerpt| [&excerpt.before, &excerpt.marked, &excerpt.after]);
        let texts = excerpt
            .chain([&self.pointer, &self.message])
            .chain(&self.before)
            .chain(&self.after)
            .chain(self.waiver.iter().map(|waiver| &waiver.reason));
        100 + self.fix.len() + texts.map(String::len).sum::<usize>()
    }
}

/// Part of the source line, with secrets masked and unseen characters escaped.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    /// The text on the line before the place.
    pub before: String,
    /// The place itself.
    pub marked: String,
    /// The text on the line after it.
    pub after: String,
}

/// A waiver in the policy that covers a finding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AppliedWaiver {
    /// As the policy gives it.
    pub reason: String,
    /// The last day, in UTC, on which it applies.
    #[schemars(with = "String")]
    pub expires: Date,
}
