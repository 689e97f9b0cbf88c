//! An agent's settings, and what was last known of it.

use super::{Check, WebhookFormat};
use a2a_evidence_core::report::{Decision, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use url::Url;

pub const USUAL_INTERVAL: u32 = 300;

/// Some of an agent's settings, named as they are stored.
pub type Members = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub url: Url,
    pub name: String,
    pub interval_seconds: u32,
    pub probe: bool,
    pub webhook: Option<Url>,
    pub webhook_format: WebhookFormat,
    /// A preset, or one of the service's named policies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// The text of a key set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwks: Option<String>,
    #[serde(default)]
    pub require_signature: bool,
    #[serde(default)]
    pub skip_lock: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<CredentialSources>,
    /// Only the agents file can name files. `policy` and `jwks` take the place of theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwks_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_file: Option<PathBuf>,
}

/// Where an agent's credentials come from. No secret is stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct CredentialSources {
    /// The environment variable that holds a bearer token.
    pub bearer_token_env: Option<String>,
    /// One that holds `Name: value`.
    pub api_key_env: Option<String>,
    /// One that holds such headers, one a line.
    pub header_env: Option<String>,
    pub oauth_token_url: Option<String>,
    pub oauth_client_id: Option<String>,
    pub oauth_scope: Option<String>,
    pub oauth_secret_env: Option<String>,
    /// Only the agents file can set this.
    pub client_cert: Option<PathBuf>,
    pub client_key: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Monitored {
    pub id: i64,
    pub agent: Agent,
    pub state: State,
    pub hook: Option<i64>,
    /// Security changes that the operator has yet to see.
    pub unacknowledged: u32,
    /// By the agents file.
    pub is_listed: bool,
    /// Its settings or its state cannot be read, and stand-ins are in their place.
    pub is_damaged: bool,
    pub obstacle: Option<Obstacle>,
}

/// Why what is stored of an agent is not how it stands.
#[derive(Clone, PartialEq)]
pub enum Obstacle {
    /// Its settings cannot be applied.
    Unchecked(String),
    /// Its last check could not be stored.
    Lost(String),
}

impl Obstacle {
    pub fn cause(&self) -> &str {
        let (Self::Unchecked(cause) | Self::Lost(cause)) = self;
        cause
    }
}

/// What the next check is compared with. An outage changes only `last_check` and `since`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct State {
    pub last_check: Option<Check>,
    /// When it last went up or down, or its decision changed.
    pub since: Option<i64>,
    pub outcome: Option<Outcome>,
    pub content_sha256: Option<String>,
    /// Of the last change.
    pub bundle: Option<i64>,
    /// That served the card, after redirects.
    pub origin: Option<String>,
    #[serde(flatten)]
    pub main_card: Signed,
    /// The one for 0.3 clients, where it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_card: Option<Signed>,
    /// Checks in a row whose key retrieval met a transient fault.
    pub key_faults: u32,
}

/// How a card was last known to be signed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signed {
    pub verdict: Option<Verdict>,
    pub thumbprints: BTreeSet<String>,
}

/// The decision that the operator was last told of.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub decision: Option<Decision>,
    /// Each rule that has failed it since then.
    pub rules: BTreeSet<String>,
}

impl Agent {
    /// For settings that cannot be read.
    pub fn stand_in(url: &str, name: String) -> Self {
        Self {
            url: url.parse().or_else(|_| "https://unreadable.invalid".parse()).expect("that is a URL"),
            name,
            interval_seconds: USUAL_INTERVAL,
            probe: false,
            webhook: None,
            webhook_format: WebhookFormat::Json,
            policy: None,
            jwks: None,
            require_signature: false,
            skip_lock: false,
            credentials: None,
            policy_file: None,
            jwks_file: None,
            baseline_file: None,
        }
    }

    pub fn members(&self) -> Members {
        serde_json::to_value(self).and_then(serde_json::from_value).expect("settings are a JSON object")
    }
}
