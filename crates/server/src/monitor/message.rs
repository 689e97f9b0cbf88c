//! The bodies of webhook deliveries.

use crate::store::record::{Event, Recorded, WebhookFormat};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::{count, head};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use url::Url;

/// Discord takes 2,000 UTF-16 units, and Slack splits a message past 4,000 characters, escapes included.
const CHAT_UNITS: usize = 1950;

/// A chat takes about a message a second, so a backlog this long is sent as one line for each event.
pub const DIGEST_EVENTS: usize = 15;
const DIGEST_LINE_UNITS: usize = CHAT_UNITS / DIGEST_EVENTS - 5;

/// The body of a delivery in the format `json`.
#[derive(Serialize, JsonSchema)]
pub struct Webhook<'a> {
    #[schemars(extend("const" = "a2a-evidence"))]
    source: &'static str,
    /// Negative for an event that belongs to no agent's history.
    id: i64,
    /// Its name. For the monitor's own events, `a2a-evidence`.
    agent: &'a str,
    /// Empty for the monitor's own events.
    url: String,
    #[serde(flatten)]
    event: &'a Event,
}

impl<'a> Webhook<'a> {
    pub fn of(recorded: &'a Recorded) -> Self {
        let url = Url::parse(&recorded.agent_url).map(|url| redact_url(&url).into()).unwrap_or_default();
        Self { source: "a2a-evidence", id: recorded.id, agent: &recorded.agent_name, url, event: &recorded.event }
    }

    pub fn of_the_monitor(event: &'a Event) -> Self {
        let id = -jiff::Timestamp::now().as_millisecond();
        Self { source: "a2a-evidence", id, agent: "a2a-evidence", url: String::new(), event }
    }

    pub fn body(&self, format: WebhookFormat) -> String {
        if format == WebhookFormat::Json {
            return a2a_evidence_core::json::line(self);
        }
        let Event { event, detail, diff, .. } = self.event;
        let changes = diff.iter().skip(1).map(|change| format!("{}: {}", change.class.name(), change.message));
        let opening = [format!("{}: {}", event.label(), self.agent), head(&self.url, 300).to_owned(), detail.clone()];
        let lines: Vec<String> = opening.into_iter().filter(|line| !line.is_empty()).chain(changes).collect();
        chat(&literal(&lines.join("\n"), format, CHAT_UNITS), format)
    }
}

pub fn digest(events: &[Recorded], format: WebhookFormat) -> String {
    let line = |Recorded { event, agent_name, .. }: &Recorded| {
        let text = format!("{}: {}. {}", event.event.label(), head(agent_name, 50), event.detail);
        literal(&text, format, DIGEST_LINE_UNITS)
    };
    let lines: Vec<String> = events.iter().map(line).collect();
    chat(&format!("{}:\n{}", count(events.len(), "event"), lines.join("\n")), format)
}

/// Text that can neither close a code block nor mention anyone, cut to `units`.
fn literal(text: &str, format: WebhookFormat, units: usize) -> String {
    let (mut safe, mut used, mut buffer) = (String::new(), 0, [0; 4]);
    for character in text.chars() {
        let written = match (character, format) {
            ('`', _) => "'",
            ('@', _) => "\u{ff20}",
            ('&', WebhookFormat::Slack) => "&amp;",
            ('<', WebhookFormat::Slack) => "&lt;",
            ('>', WebhookFormat::Slack) => "&gt;",
            _ => character.encode_utf8(&mut buffer),
        };
        used += written.encode_utf16().count();
        if used > units {
            return safe + "…";
        }
        safe += written;
    }
    safe
}

/// Inside a code block nothing is markup.
fn chat(text: &str, format: WebhookFormat) -> String {
    let block = format!("```\n{text}\n```");
    a2a_evidence_core::json::line(&match format {
        WebhookFormat::Slack => json!({"text": block, "parse": "none", "unfurl_links": false, "unfurl_media": false}),
        _ => json!({"content": block, "allowed_mentions": {"parse": []}}),
    })
}
