//! From what the operator says about an agent to its settings.

use crate::caller::web_url;
use crate::refusal::{Refusal, Result};
use crate::store::record::{Agent, CredentialSources, Members, USUAL_INTERVAL, WebhookFormat};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

const NAME_CHARS: usize = 100;

/// It is read with every list of agents.
const KEY_SET_BYTES: usize = 64 * 1024;

/// A request can send a variable's value to any address, so it may name only those that were set for that purpose.
pub const VARIABLE_PREFIX: &str = "A2A_AGENT_";

const FILES: [&str; 3] = ["policyFile", "jwksFile", "baselineFile"];

/// An agent's settings. One that is left out stays as it is, and null gives it its default.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Registration {
    /// Required for a new agent.
    url: Option<String>,
    /// By default the host.
    name: Option<String>,
    /// By default 300.
    #[schemars(range(max = 86_400))]
    interval_seconds: Option<u32>,
    probe: Option<bool>,
    webhook: Option<String>,
    webhook_format: Option<WebhookFormat>,
    /// A preset, or one of the service's named policies.
    policy: Option<String>,
    /// The only public keys to verify with: a key set, or its text.
    jwks: Option<Value>,
    require_signature: Option<bool>,
    /// Do not hold it to the service's lock file.
    skip_lock: Option<bool>,
    /// Each variable's name must start with `A2A_AGENT_`.
    credentials: Option<CredentialSources>,
    #[schemars(skip)]
    policy_file: Option<PathBuf>,
    #[schemars(skip)]
    jwks_file: Option<PathBuf>,
    #[schemars(skip)]
    baseline_file: Option<PathBuf>,
}

/// `old` with these members changed.
pub fn amended(old: Option<&Agent>, members: Members, min_interval: u32) -> Result<Agent> {
    let mut all = old.map(Agent::members).unwrap_or_default();
    all.extend(members);
    let given: Registration = serde_json::from_value(all.into())
        .map_err(|error| Refusal::bad(format!("The settings are not valid: {error}.")))?;
    // An interval that an earlier start allowed need not be changed along with another setting.
    let is_as_before = old.is_some_and(|old| given.interval_seconds == Some(old.interval_seconds));
    given.checked(if is_as_before { 1 } else { min_interval })
}

/// The same for a request, which may name no file, and only some variables.
pub fn amended_on_request(old: Option<&Agent>, mut members: Members, min_interval: u32) -> Result<Agent> {
    if let Some(name) = FILES.iter().find(|name| members.get(**name).is_some_and(|value| !value.is_null())) {
        return Err(Refusal::bad(format!("Only the agents file can set `{name}`.")));
    }
    // What an answer showed in place of a secret stands for that secret.
    for (name, shown) in old.iter().flat_map(|old| [("url", Some(shown_url(old))), ("webhook", shown_webhook(old))]) {
        if shown.is_some() && members.get(name).and_then(Value::as_str) == shown.as_deref() {
            members.remove(name);
        }
    }
    let agent = amended(old, members, min_interval)?;
    let is_as_before =
        old.is_some_and(|old| old.credentials == agent.credentials && old.url.origin() == agent.url.origin());
    if let Some(sources) = agent.credentials.as_ref().filter(|_| !is_as_before) {
        check_sources(sources)?;
    }
    Ok(agent)
}

fn check_sources(sources: &CredentialSources) -> Result<()> {
    let variables = [&sources.bearer_token_env, &sources.api_key_env, &sources.header_env, &sources.oauth_secret_env];
    if sources.client_cert.is_some() || sources.client_key.is_some() {
        Err(Refusal::bad("Only the agents file can name a client certificate, or move one to another origin."))
    } else if !variables.into_iter().flatten().all(|name| name.starts_with(VARIABLE_PREFIX)) {
        Err(Refusal::bad(format!(
            "Give the name of an environment variable that starts with `{VARIABLE_PREFIX}`. Only the agents file can \
            name another, or move one to another origin."
        )))
    } else {
        Ok(())
    }
}

pub fn shown_url(agent: &Agent) -> String {
    redact_url(&agent.url).into()
}

/// Its origin only, since a webhook's path is its secret.
pub fn shown_webhook(agent: &Agent) -> Option<String> {
    agent.webhook.as_ref().map(|url| url.origin().ascii_serialization())
}

impl Registration {
    fn checked(self, min_interval: u32) -> Result<Agent> {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let url = web_url(&self.url.ok_or_else(|| Refusal::bad("Give the agent's `url`."))?)?;
        let name = given(self.name).unwrap_or_else(|| url.host_str().unwrap_or_default().to_owned());
        let interval_seconds = self.interval_seconds.unwrap_or(min_interval.max(USUAL_INTERVAL));
        if !(min_interval..=86_400).contains(&interval_seconds) {
            return Err(Refusal::bad(format!("`intervalSeconds` must be from {min_interval} to 86400.")));
        }
        let webhook = given(self.webhook).map(|text| web_url(&text)).transpose();
        let jwks = self.jwks.map(|keys| keys.as_str().map_or_else(|| keys.to_string(), str::to_owned));
        if jwks.as_ref().is_some_and(|text| text.len() > KEY_SET_BYTES) {
            return Err(Refusal::bad(format!("An agent's key set may have {} KiB.", KEY_SET_BYTES >> 10)));
        }
        Ok(Agent {
            name: text::head(&text::visible(&name), NAME_CHARS).to_owned(),
            webhook: webhook.map_err(|_| Refusal::bad("`webhook` is not an HTTP or HTTPS URL."))?,
            webhook_format: self.webhook_format.unwrap_or_default(),
            probe: self.probe.unwrap_or_default(),
            policy: self.policy,
            require_signature: self.require_signature.unwrap_or_default(),
            skip_lock: self.skip_lock.unwrap_or_default(),
            credentials: self.credentials.filter(|sources| *sources != CredentialSources::default()),
            policy_file: self.policy_file,
            jwks_file: self.jwks_file,
            baseline_file: self.baseline_file,
            interval_seconds,
            jwks,
            url,
        })
    }
}
