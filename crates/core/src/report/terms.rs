//! The words that reports and the rest of the code share.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// How grave a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing, and no fault.
    Info,
    /// A blemish.
    Low,
    /// Some clients will suffer.
    Medium,
    /// The card is broken or unsafe. By default, it fails.
    High,
    /// The card gives something away, or is not what it claims.
    Critical,
}

impl Severity {
    /// As reports and policies spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

/// The least severity that fails a card.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    /// Only critical findings fail a card.
    Critical,
    /// High and critical ones do.
    #[default]
    High,
    /// Medium and graver ones do.
    Medium,
    /// All but `info` do.
    Low,
    /// No finding fails it by its severity.
    None,
}

impl Threshold {
    /// Every threshold.
    pub const ALL: [Self; 5] = [Self::Critical, Self::High, Self::Medium, Self::Low, Self::None];

    /// As in a policy file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
            Self::None => "none",
        }
    }

    /// Whether a finding of this severity fails a card.
    pub fn is_met_by(self, severity: Severity) -> bool {
        match self {
            Self::Critical => severity >= Severity::Critical,
            Self::High => severity >= Severity::High,
            Self::Medium => severity >= Severity::Medium,
            Self::Low => severity >= Severity::Low,
            Self::None => false,
        }
    }
}

/// The version of A2A whose form a card has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shape {
    /// No root `url`.
    V1,
    /// A root `url` beside `supportedInterfaces`. Judged by the v1.0 rules.
    Hybrid,
    /// A root `url` and no `supportedInterfaces`: 0.3 or older.
    Legacy,
}

impl Shape {
    /// A few words for people.
    pub fn label(self) -> &'static str {
        match self {
            Shape::V1 => "A2A v1.0",
            Shape::Hybrid => "A2A v1.0 with 0.3 fields",
            Shape::Legacy => "A2A 0.3",
        }
    }
}

/// Text that is usually one of our own constants.
pub(crate) type Text = Cow<'static, str>;
