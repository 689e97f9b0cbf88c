//! The effective policy: what is accepted, what findings weigh, and what fails.

mod file;

pub use file::{PolicyError, PolicyFile};

use crate::address;
use crate::card::Shape;
use crate::digest::sha256_hex;
use crate::json;
use crate::rules::{self, Basis, Effect, Rule, Severity};
use crate::signature::{Accepted, Algorithm, KeySet, Profile};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, OnceLock};
use url::Url;

const PRESETS: [(&str, &str); 3] = [
    ("default", include_str!("../../policy/default.toml")),
    ("strict", include_str!("../../policy/strict.toml")),
    ("interop", include_str!("../../policy/interop.toml")),
];

#[derive(Clone, Debug)]
pub struct Policy {
    pub name: String,
    pub version: String,
    settings: Settings,
    sha256: OnceLock<String>,
    is_misnamed: OnceLock<bool>,
}

/// All that affects a judgement, in a form where equal policies are equal values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub fail_on: Threshold,
    pub require_signature: bool,
    pub profiles: BTreeSet<Profile>,
    pub legacy_profiles: BTreeSet<Profile>,
    pub algorithms: BTreeSet<Algorithm>,
    /// By rule ID. `None` turns the rule off.
    pub rules: BTreeMap<String, Option<Severity>>,
    /// By origin.
    pub pins: BTreeMap<String, Pin>,
    pub revoked_thumbprints: BTreeSet<String>,
    pub allowed_endpoint_hosts: Option<BTreeSet<String>>,
    pub minimum_scores: MinimumScores,
    pub waivers: BTreeSet<Waiver>,
}

/// The least severity that fails a card.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Threshold {
    Critical,
    #[default]
    High,
    Medium,
    Low,
    None,
}

/// The only keys that may sign for an origin.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub thumbprints: BTreeSet<String>,
    /// The keys themselves, so that none is fetched.
    pub keys: Option<Arc<KeySet>>,
}

/// The least scores that pass, from 0 to 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub rule: String,
    /// Covers findings at or below it. Empty for the whole card.
    pub pointer: String,
    pub origin: Option<String>,
    pub reason: String,
    /// The last day, in UTC, on which it applies.
    pub expires: Date,
}

impl Threshold {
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

impl Waiver {
    pub fn covers(&self, rule: &str, pointer: &str) -> bool {
        self.rule == rule
            && pointer.strip_prefix(&self.pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::preset("default").expect("the default preset exists")
    }
}

impl Policy {
    pub fn new(name: String, version: String, settings: Settings) -> Self {
        Self { name, version, settings, sha256: OnceLock::new(), is_misnamed: OnceLock::new() }
    }

    /// `default`, `strict` or `interop`.
    pub fn preset(name: &str) -> Option<Self> {
        let (_, text) = PRESETS.iter().find(|(preset, _)| *preset == name)?;
        let base = if name == "default" { Some(Settings::default()) } else { None };
        Some(file::resolve(text, name, base, &|_| unreachable!("presets pin no keys")).expect("presets are valid"))
    }

    /// Reads a policy file. `read_file` loads the key sets that its pins name.
    pub fn from_toml(
        text: &str,
        name: &str,
        read_file: &dyn Fn(&str) -> Result<Vec<u8>, String>,
    ) -> Result<Self, PolicyError> {
        file::resolve(text, name, None, read_file)
    }

    /// The same policy, which a card passes only with a verified signature.
    pub fn requiring_signature(self) -> Self {
        self.amended(|settings| settings.require_signature = true)
    }

    /// The same policy with other settings, and their digest.
    pub fn amended(mut self, amend: impl FnOnce(&mut Settings)) -> Self {
        amend(&mut self.settings);
        Self::new(self.name, self.version, self.settings)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A preset's name promises at least that preset, so weaker settings are reported as `custom`.
    pub fn reported_name(&self) -> &str {
        static BUILT: LazyLock<[Policy; 3]> =
            LazyLock::new(|| PRESETS.map(|(name, _)| Policy::preset(name).expect("a listed preset")));
        let is_misnamed = self.is_misnamed.get_or_init(|| {
            let name = self.name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
            BUILT.iter().any(|preset| preset.name == name && self.settings.is_weaker_than(&preset.settings))
        });
        if *is_misnamed { "custom" } else { &self.name }
    }

    pub fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| self.settings.sha256())
    }
}

impl Settings {
    fn sha256(&self) -> String {
        // A severity that repeats its default is left out only here, since a later flag may change the default.
        let mut effective = self.clone();
        effective.rules.retain(|id, level| {
            rules::find(id).is_none_or(|rule| {
                rule.basis == Basis::Advisory || *level != Some(self.default_severity(rule, self.require_signature))
            })
        });
        let text = serde_json::to_string(&effective).expect("settings are plain data");
        sha256_hex(&json::parse(&text).expect("serde_json writes valid JSON").to_jcs())
    }

    /// Whether some card that `other` fails could pass.
    fn is_weaker_than(&self, other: &Self) -> bool {
        let lets_through = |severity| other.fail_on.is_met_by(severity) && !self.fail_on.is_met_by(severity);
        let is_lowered = |rule: &Rule| {
            let lowered = |is_required| self.severity_of(rule, is_required) < other.severity_of(rule, is_required);
            !other.is_advisory(rule) && (lowered(true) || lowered(self.require_signature))
        };
        [Severity::Low, Severity::Medium, Severity::High, Severity::Critical].into_iter().any(lets_through)
            || (other.require_signature && !self.require_signature)
            || !self.profiles.is_subset(&other.profiles)
            || !self.legacy_profiles.is_subset(&other.legacy_profiles)
            || !self.waivers.is_subset(&other.waivers)
            || self.rules.keys().chain(other.rules.keys()).filter_map(|id| rules::find(id)).any(is_lowered)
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

    pub fn pin_for(&self, url: &Url) -> Option<&Pin> {
        self.pins.get(&address::origin_name(url))
    }

    /// The origin of a pin on this URL's host, under any scheme and port.
    pub fn pin_near(&self, url: &Url) -> Option<&str> {
        ["http", "https"].into_iter().find_map(|scheme| {
            let start = format!("{scheme}://{}", address::host_name(url));
            let later = self.pins.range(start.clone()..).map(|(origin, _)| origin.as_str());
            let mut alike = later.map_while(|origin| Some((origin, origin.strip_prefix(&start)?)));
            alike.find(|(_, port)| port.is_empty() || port.starts_with(':')).map(|(origin, _)| origin)
        })
    }

    fn default_severity(&self, rule: &Rule, is_signature_required: bool) -> Severity {
        match rule.id {
            id if id == rules::signing::LOST_REQUIREMENT.id && is_signature_required => Severity::High,
            id if id == rules::signing::SDK_REFUSES.id && self.require_signature => Severity::Medium,
            _ => rule.severity,
        }
    }

    /// `None` when the rule is off.
    pub fn severity_of(&self, rule: &Rule, is_signature_required: bool) -> Option<Severity> {
        // Policy files cannot touch a gate, but settings may also come from someone's bundle.
        self.rules
            .get(rule.id)
            .filter(|_| rule.effect != Effect::Gate)
            .copied()
            .unwrap_or(Some(self.default_severity(rule, is_signature_required)))
    }

    /// A policy that gives an advisory rule a severity means it to count.
    pub fn is_advisory(&self, rule: &Rule) -> bool {
        rule.basis == Basis::Advisory && !self.rules.contains_key(rule.id)
    }
}
