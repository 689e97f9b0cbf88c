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
    /// Whether the `fix` command can mend it. Absent when it cannot, or when that would break a signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixable: Option<Fixable>,
    /// That correction, on its own. Absent when it would repeat a secret or a query.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<TextEdit>,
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
        let edits = self.edits.iter().map(|edit| 100 + edit.text.len()).sum::<usize>();
        100 + self.fix.len() + edits + texts.map(String::len).sum::<usize>()
    }
}

/// How sure a correction is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fixable {
    /// The card has only one sensible reading.
    Safe,
    /// It guesses, or drops content.
    Unsafe,
}

/// New text for a range of the card. Positions count as a finding's do.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TextEdit {
    /// Where the range starts.
    pub line: usize,
    /// Of its first character.
    pub column: usize,
    /// Where it ends.
    pub end_line: usize,
    /// Of the character after it.
    pub end_column: usize,
    /// What takes its place.
    pub text: String,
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
