//! What the operator says about an agent, in a request or in the agents file.

use crate::caller::web_url;
use crate::refusal::{Refusal, Result};
use crate::store::record::{Agent, USUAL_INTERVAL, WebhookFormat};
use a2a_evidence_core::text;
use a2a_evidence_core::toml_file::{self, TomlError};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

const NAME_CHARS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `url`")]
pub struct Registration {
    url: String,
    /// By default the host.
    name: Option<String>,
    /// By default 300.
    #[schemars(range(max = 86_400))]
    interval_seconds: Option<u32>,
    #[serde(default)]
    probe: bool,
    webhook: Option<String>,
    #[serde(default)]
    webhook_format: WebhookFormat,
}

impl Registration {
    pub fn checked(self, min_interval: u32) -> Result<Agent> {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let url = web_url(&self.url)?;
        let name = given(self.name).unwrap_or_else(|| url.host_str().unwrap_or_default().to_owned());
        let interval_seconds = self.interval_seconds.unwrap_or(min_interval.max(USUAL_INTERVAL));
        if !(min_interval..=86_400).contains(&interval_seconds) {
            return Err(Refusal::bad(format!("`intervalSeconds` must be from {min_interval} to 86400.")));
        }
        let webhook = given(self.webhook).map(|text| web_url(&text)).transpose();
        Ok(Agent {
            name: text::visible(text::head(&name, NAME_CHARS)).into_owned(),
            webhook: webhook.map_err(|_| Refusal::bad("`webhook` is not an HTTP or HTTPS URL."))?,
            webhook_format: self.webhook_format,
            probe: self.probe,
            interval_seconds,
            url,
        })
    }
}

/// Reads `[[agent]]` tables with the members of the API's request.
pub fn read_agents(text: &str, min_interval: u32) -> std::result::Result<Vec<Agent>, TomlError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        #[serde(default)]
        agent: Vec<Spanned<Registration>>,
    }
    let checked = |table: Spanned<Registration>| {
        let offset = table.span().start;
        table.into_inner().checked(min_interval).map_err(|refusal| TomlError::at(text, offset, &refusal.to_string()))
    };
    toml_file::read_toml::<File>(text)?.agent.into_iter().map(checked).collect()
}
