//! What a rule is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Debug)]
pub struct Rule {
    /// Stable: policies and waivers name it.
    pub id: &'static str,
    pub severity: Severity,
    pub effect: Effect,
    pub scope: Scope,
    pub basis: Basis,
    pub summary: &'static str,
    /// Used unless a finding has a more exact one.
    pub fix: &'static str,
    pub example: Example,
}

/// What a finding does besides meeting the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Lowers the compliance score.
    Compliance,
    /// Lowers the trust score.
    Trust,
    /// Lowers the availability score.
    Availability,
    /// Is about the policy or the baseline, and leaves the card's grade and scores alone.
    Housekeeping,
    /// Fails the card at any threshold. No policy can change or waive it.
    Gate,
}

/// The inspections in which a rule runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Document,
    Card,
    V1,
    Hybrid,
    Legacy,
    Published,
    Served,
    Https,
    Signed,
    Verified,
    FetchedKeys,
    Baseline,
    Probed,
    ExtendedCard,
    OtherVersion,
    Replayed,
    /// The policy has the setting that the rule enforces.
    Configured,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Cites(&'static str),
    /// Our judgement of what is safe, or the user's.
    Policy,
    /// A hint that can be wrong, so it fails no threshold.
    Advisory,
}

#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub bad: &'static str,
    pub good: &'static str,
    /// Both are root members that replace those of a healthy card. The tests do exactly that.
    pub is_card_fragment: bool,
}

pub const fn in_card(bad: &'static str, good: &'static str) -> Example {
    Example { bad, good, is_card_fragment: true }
}

pub const fn in_words(bad: &'static str, good: &'static str) -> Example {
    Example { bad, good, is_card_fragment: false }
}

impl Severity {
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

impl Scope {
    pub fn label(self) -> &'static str {
        match self {
            Self::Document | Self::Card => "all cards",
            Self::V1 => "v1.0 and hybrid cards",
            Self::Hybrid => "hybrid cards",
            Self::Legacy => "0.3 cards",
            Self::Published => "all cards with a known URL",
            Self::Served => "all cards retrieved over HTTP",
            Self::Https => "all cards retrieved over HTTPS",
            Self::Signed => "all signed cards",
            Self::Verified => "all verified cards",
            Self::FetchedKeys => "all cards whose keys are fetched",
            Self::Baseline => "all cards scanned with `--baseline`",
            Self::Probed => "all probed agents",
            Self::ExtendedCard => "all probed agents that give an extended card",
            Self::OtherVersion => "all servers that have another card for 0.3 clients",
            Self::Replayed => "all replays of a bundle from this release",
            Self::Configured => "all cards, when the policy has the setting",
        }
    }
}

impl Basis {
    pub fn label(self) -> &'static str {
        match self {
            Self::Cites(source) => source,
            Self::Policy => "policy",
            Self::Advisory => "advisory",
        }
    }
}
