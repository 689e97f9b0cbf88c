//! A policy's settings as bundles store them, and as its digest is taken.
//!
//! This form is frozen. A new setting is added as an optional member that is left out at its default, so
//! that no older policy's digest changes.

use super::custom::{CustomRule, Definition};
use super::settings::{MinimumScores, Settings, Waiver};
use crate::address::{OriginName, UrlPattern};
use crate::json;
use crate::report::{Profile, Severity, Threshold};
use crate::signature::{Algorithm, KeySet, Pin};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use url::Url;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct StoredSettings {
    fail_on: Threshold,
    require_signature: bool,
    profiles: BTreeSet<Profile>,
    legacy_profiles: BTreeSet<Profile>,
    algorithms: BTreeSet<Algorithm>,
    pub(super) rules: BTreeMap<String, Option<Severity>>,
    pins: BTreeMap<String, StoredPin>,
    revoked_thumbprints: BTreeSet<String>,
    allowed_endpoint_hosts: Option<BTreeSet<String>>,
    minimum_scores: StoredScores,
    waivers: BTreeSet<StoredWaiver>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    custom: Vec<Definition>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPin {
    thumbprints: BTreeSet<String>,
    /// The text of a key set.
    keys: Option<String>,
    #[serde(rename = "jwksUrl", default, skip_serializing_if = "Option::is_none")]
    jwks_url: Option<Url>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StoredScores {
    compliance: u8,
    trust: u8,
    availability: u8,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredWaiver {
    rule: String,
    pointer: String,
    origin: Option<String>,
    reason: String,
    expires: Date,
}

impl StoredSettings {
    pub(super) fn sha256(&self) -> String {
        let text = serde_json::to_string(self).expect("settings are plain data");
        json::parse(&text).expect("serde_json writes valid JSON").jcs_sha256()
    }
}

impl From<&Settings> for StoredSettings {
    fn from(settings: &Settings) -> Self {
        let Settings {
            fail_on,
            require_signature,
            profiles,
            legacy_profiles,
            algorithms,
            rules,
            pins,
            revoked_thumbprints,
            allowed_endpoint_hosts,
            minimum_scores,
            waivers,
            custom,
        } = settings.clone();
        let pin = |(origin, Pin { thumbprints, keys, jwks_url }): (UrlPattern, Pin)| {
            (
                origin.to_string(),
                StoredPin {
                    thumbprints,
                    jwks_url,
                    keys: keys.map(|keys| String::from_utf8_lossy(keys.bytes()).into_owned()),
                },
            )
        };
        let waiver = |Waiver { rule, pointer, origin, reason, expires }| StoredWaiver {
            rule,
            pointer,
            origin: origin.map(|origin| origin.to_string()),
            reason,
            expires,
        };
        let MinimumScores { compliance, trust, availability } = minimum_scores;
        Self {
            fail_on,
            require_signature,
            profiles,
            legacy_profiles,
            algorithms,
            rules,
            pins: pins.into_iter().map(pin).collect(),
            revoked_thumbprints,
            allowed_endpoint_hosts,
            minimum_scores: StoredScores { compliance, trust, availability },
            waivers: waivers.into_iter().map(waiver).collect(),
            custom: custom.values().map(|rule| rule.definition.clone()).collect(),
        }
    }
}

impl TryFrom<StoredSettings> for Settings {
    type Error = String;

    fn try_from(stored: StoredSettings) -> Result<Self, String> {
        let origin = |text: &str| OriginName::parse(text).ok_or("its policy names something as an origin that is none");
        let keys = |text: String| {
            KeySet::supplied(text.into_bytes()).map_err(|error| format!("a pinned key set is unusable: {error}"))
        };
        let mut pins = BTreeMap::new();
        for (name, pin) in stored.pins {
            pins.insert(
                UrlPattern::parse(&name).ok_or("its policy pins something that is no origin")?,
                Pin {
                    thumbprints: pin.thumbprints,
                    jwks_url: pin.jwks_url,
                    keys: pin.keys.map(keys).transpose()?.map(Into::into),
                },
            );
        }
        let mut waivers = BTreeSet::new();
        for StoredWaiver { rule, pointer, origin: name, reason, expires } in stored.waivers {
            waivers.insert(Waiver { rule, pointer, origin: name.as_deref().map(origin).transpose()?, reason, expires });
        }
        let mut custom = BTreeMap::new();
        for definition in stored.custom {
            let rule = CustomRule::compile(definition, &custom)
                .map_err(|(_, why)| format!("its policy has a faulty rule: {why}"))?;
            custom.insert(rule.definition.id.clone(), rule.into());
        }
        let StoredScores { compliance, trust, availability } = stored.minimum_scores;
        Ok(Self {
            custom,
            fail_on: stored.fail_on,
            require_signature: stored.require_signature,
            profiles: stored.profiles,
            legacy_profiles: stored.legacy_profiles,
            algorithms: stored.algorithms,
            rules: stored.rules,
            pins,
            revoked_thumbprints: stored.revoked_thumbprints,
            allowed_endpoint_hosts: stored.allowed_endpoint_hosts,
            minimum_scores: MinimumScores { compliance, trust, availability },
            waivers,
        })
    }
}
