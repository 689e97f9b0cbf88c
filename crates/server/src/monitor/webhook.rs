//! Delivers an agent's stored events, in order and at least once.

use crate::refusal::Result;
use crate::store::record::{Agent, DAY, Delivery, Event, Recorded, WebhookFormat};
use crate::{Service, metrics, now};
use a2a_evidence_core::digest::hmac_sha256_hex;
use a2a_evidence_core::report::Failure;
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::head;
use a2a_evidence_net::{ChosenBy, Route, explain};
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::sleep;
use url::Url;

const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const PATIENCE_SECONDS: i64 = 3 * DAY;

/// Attempts at an event that the receiver objects to, and that holds up all later ones.
const REJECTED_ATTEMPTS: u32 = 5;

/// Discord takes 2,000 UTF-16 units, and a character may need two.
const CHAT_CHARS: usize = 980;

/// The body of a delivery in the format `json`.
#[derive(Serialize, JsonSchema)]
pub struct Webhook<'a> {
    #[schemars(extend("const" = "a2a-evidence"))]
    source: &'static str,
    id: i64,
    /// Its name.
    agent: &'a str,
    url: &'a str,
    #[serde(flatten)]
    event: &'a Event,
}

struct Fault {
    message: String,
    is_about_the_body: bool,
}

pub async fn deliver_in_order(service: &Service, id: i64, agent: &Agent, news: &Notify) {
    let Some(url) = &agent.webhook else { return };
    let mut pause = Duration::from_secs(1);
    loop {
        match deliver_oldest(service, id, agent, url).await {
            Ok(None) => news.notified().await,
            Ok(Some(true)) => pause = Duration::from_secs(1),
            Ok(Some(false)) | Err(_) => {
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(2 * pause);
            }
        }
    }
}

/// Whether the event is settled, if there was one.
async fn deliver_oldest(service: &Service, id: i64, agent: &Agent, url: &Url) -> Result<Option<bool>> {
    let Some(recorded) = service.store.oldest_undelivered(id).await? else { return Ok(None) };
    let fault = Box::pin(post(service, url, a2a_evidence_core::json::line(&body(agent, &recorded)))).await.err();
    let is_hopeless = |fault: &Fault| {
        recorded.attempts + 1 >= REJECTED_ATTEMPTS
            && (fault.is_about_the_body || now() - recorded.event.ts > PATIENCE_SECONDS)
    };
    let delivery = match &fault {
        None => Delivery::Delivered,
        Some(fault) if is_hopeless(fault) => Delivery::Failed,
        Some(_) => Delivery::Pending,
    };
    service.metrics.add(metrics::DELIVERIES, &[("result", delivery.name())], 1.0);
    tracing::info!(kind = "delivery", agent = id, event = recorded.id, result = delivery.name());
    service.store.note_attempt(recorded.id, delivery, fault.map(|fault| fault.message)).await?;
    Ok(Some(delivery != Delivery::Pending))
}

async fn post(service: &Service, url: &Url, body: String) -> std::result::Result<(), Fault> {
    let unreachable = |failure: Failure| Fault { message: failure.message, is_about_the_body: false };
    let route = Route::new(service.config.network.clone(), url, ChosenBy::User);
    let mut request =
        route.client(url).map_err(unreachable)?.post(url.clone()).header(CONTENT_TYPE, "application/json");
    if let Some(secret) = &service.config.webhook_secret {
        request =
            request.header("x-a2a-evidence-signature", format!("sha256={}", hmac_sha256_hex(secret, body.as_bytes())));
    }
    let sent = request.body(body).timeout(service.config.network.timeout).send().await;
    match sent
        .map_err(|error| unreachable(explain::request_error(&error.without_url(), url, route.is_proxied(url))))?
        .status()
    {
        status if status.is_success() => Ok(()),
        status => Err(Fault {
            message: format!("The receiver answered {status}."),
            is_about_the_body: matches!(
                status,
                StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY
            ),
        }),
    }
}

fn body(agent: &Agent, Recorded { id, event, .. }: &Recorded) -> Value {
    let url = redact_url(&agent.url);
    // Inside a code block nothing is markup, and nothing can close the block.
    let chat = || {
        let changes = event.diff.iter().skip(1).map(|change| format!("\n{}: {}", change.class.name(), change.message));
        let text =
            format!("{}: {}\n{url}\n{}{}", event.event.label(), agent.name, event.detail, changes.collect::<String>());
        format!("```\n{}\n```", head(&text, CHAT_CHARS).replace('`', "'").replace('@', "\u{ff20}"))
    };
    match agent.webhook_format {
        WebhookFormat::Json => {
            json!(Webhook { source: "a2a-evidence", id: *id, agent: &agent.name, url: url.as_str(), event })
        }
        WebhookFormat::Slack => json!({
            "text": chat().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            "parse": "none", "unfurl_links": false, "unfurl_media": false,
        }),
        WebhookFormat::Discord => json!({"content": chat(), "allowed_mentions": {"parse": []}}),
    }
}
