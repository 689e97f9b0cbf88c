//! What a policy accepts, what findings weigh under it, and what fails.

use super::custom::CustomRule;
use crate::address::{OriginName, UrlPattern};
use crate::report::{Profile, Severity, Shape, Threshold};
use crate::rules::{Basis, Catalogue, Effect, Raised, Rule};
use crate::signature::{Accepted, Algorithm, Pin};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use url::Url;

pub const PRESETS: [&str; 3] = ["default", "strict", "interop"];

/// All that affects a judgement.
#[derive(Clone, Debug)]
pub struct Settings {
    pub fail_on: Threshold,
    pub require_signature: bool,
    pub profiles: BTreeSet<Profile>,
    pub legacy_profiles: BTreeSet<Profile>,
    pub algorithms: BTreeSet<Algorithm>,
    /// By rule ID. `None` turns the rule off.
    pub rules: BTreeMap<String, Option<Severity>>,
    pub pins: BTreeMap<UrlPattern, Pin>,
    pub revoked_thumbprints: BTreeSet<String>,
    pub allowed_endpoint_hosts: Option<BTreeSet<String>>,
    pub minimum_scores: MinimumScores,
    pub waivers: BTreeSet<Waiver>,
    /// By ID.
    pub custom: BTreeMap<String, Arc<CustomRule>>,
}

/// The least scores that pass, from 0 to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MinimumScores {
    #[schemars(range(max = 100))]
    pub compliance: u8,
    #[schemars(range(max = 100))]
    pub trust: u8,
    /// Applies only when the agent was probed.
    #[schemars(range(max = 100))]
    pub availability: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waiver {
    pub rule: String,
    /// Covers findings at or below it. Empty for the whole card.
    pub pointer: String,
    pub origin: Option<OriginName>,
    pub reason: String,
    /// The last day, in UTC, on which it applies.
    pub expires: Date,
}

impl Waiver {
    pub fn covers(&self, rule: &str, pointer: &str) -> bool {
        self.rule == rule
            && pointer.strip_prefix(&self.pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl Default for Settings {
    fn default() -> Self {
        use Algorithm::*;
        Self {
            fail_on: Threshold::High,
            require_signature: false,
            profiles: [Profile::standard_for(Shape::V1)].into(),
            legacy_profiles: [Profile::standard_for(Shape::Legacy)].into(),
            algorithms: [ES256, ES384, ES512, RS256, RS384, RS512, PS256, PS384, PS512, EdDSA].into(),
            rules: BTreeMap::new(),
            pins: BTreeMap::new(),
            revoked_thumbprints: BTreeSet::new(),
            allowed_endpoint_hosts: None,
            minimum_scores: MinimumScores::default(),
            waivers: BTreeSet::new(),
            custom: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// The files in `policy/` say the same, and a test holds them to it.
    pub fn preset(name: &str) -> Option<Self> {
        match name {
            "default" => Some(Self::default()),
            "strict" => Some(Self {
                fail_on: Threshold::Medium,
                require_signature: true,
                rules: [("key-other-origin".to_owned(), Some(Severity::High))].into(),
                ..Self::default()
            }),
            "interop" => {
                Some(Self { profiles: Profile::ALL.into(), legacy_profiles: Profile::ALL.into(), ..Self::default() })
            }
            _ => None,
        }
    }

    /// Whether some card that `other` fails could pass.
    pub fn is_weaker_than(&self, other: &Self) -> bool {
        let lets_through = |severity| other.fail_on.is_met_by(severity) && !self.fail_on.is_met_by(severity);
        let is_lowered = |rule: Rule| {
            let lowered = |is_required| self.severity_of(&rule, is_required) < other.severity_of(&rule, is_required);
            !other.is_advisory(&rule) && (lowered(true) || lowered(self.require_signature))
        };
        let built_in = Catalogue::default();
        [Severity::Low, Severity::Medium, Severity::High, Severity::Critical].into_iter().any(lets_through)
            || (other.require_signature && !self.require_signature)
            || !self.profiles.is_subset(&other.profiles)
            || !self.legacy_profiles.is_subset(&other.legacy_profiles)
            || self.waivers.difference(&other.waivers).any(|waiver| !self.custom.contains_key(&waiver.rule))
            || self.rules.keys().chain(other.rules.keys()).filter_map(|id| built_in.find(id)).any(is_lowered)
    }

    /// A policy that takes every profile asks only whether a signature is genuine, not how it was written.
    pub fn headers(&self) -> Accepted<'_> {
        Accepted { algorithms: &self.algorithms, equal_repeats: self.profiles.len() == Profile::ALL.len() }
    }

    pub fn accept_profile(&mut self, profile: Profile) {
        self.profiles.insert(profile);
        self.legacy_profiles.insert(profile);
    }

    pub fn profiles_for(&self, shape: Shape) -> &BTreeSet<Profile> {
        if shape == Shape::Legacy { &self.legacy_profiles } else { &self.profiles }
    }

    /// The narrowest pin that covers the URL.
    pub fn pin_for(&self, url: &Url) -> Option<&Pin> {
        let matching = self.pins.iter().filter(|(pattern, _)| pattern.matches(url));
        matching.max_by_key(|(pattern, _)| pattern.narrowness()).map(|(_, pin)| pin)
    }

    /// A pin that would cover the URL under another scheme or port.
    pub fn pin_near(&self, url: &Url) -> Option<&UrlPattern> {
        self.pins.keys().find(|pattern| pattern.is_near(url))
    }

    pub fn default_severity(&self, rule: &Rule, is_signature_required: bool) -> Severity {
        match rule.raised {
            Raised::WhenRequired(severity) if is_signature_required => severity,
            Raised::WhenThePolicyRequires(severity) if self.require_signature => severity,
            _ => rule.severity,
        }
    }

    /// `None` when the rule is off.
    pub fn severity_of(&self, rule: &Rule, is_signature_required: bool) -> Option<Severity> {
        match self.rules.get(rule.id) {
            // Policy files cannot touch a gate, but settings may also come from someone's bundle.
            Some(own) if rule.effect != Effect::Gate => *own,
            _ => Some(self.default_severity(rule, is_signature_required)),
        }
    }

    /// A policy that gives an advisory rule a severity means it to count.
    pub fn is_advisory(&self, rule: &Rule) -> bool {
        rule.basis == Basis::Advisory && !self.rules.contains_key(rule.id)
    }
}
