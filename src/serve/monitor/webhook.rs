//! Delivers an agent's stored events, in order and at least once.

use crate::digest::hmac_sha256_hex;
use crate::fetch::{Route, explain};
use crate::render;
use crate::serve::refusal::Result;
use crate::serve::store::events::{self, Recorded};
use crate::serve::store::record::{Agent, DAY, WebhookFormat};
use crate::serve::{Service, metrics, now};
use crate::text::{head, redact_url};
use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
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
    let Some(recorded) = service.store.read(move |db| events::oldest_pending(db, id)).await? else { return Ok(None) };
    let fault = Box::pin(post(service, url, render::json::line(&body(agent, &recorded)))).await.err();
    let is_hopeless = |fault: &Fault| {
        recorded.attempts + 1 >= REJECTED_ATTEMPTS
            && (fault.is_about_the_body || now() - recorded.event.ts > PATIENCE_SECONDS)
    };
    let delivery = fault.as_ref().map_or("delivered", |fault| if is_hopeless(fault) { "failed" } else { "pending" });
    let error = fault.map(|fault| fault.message);
    service.metrics.add(metrics::DELIVERIES, &[("result", delivery)], 1.0);
    service.log.write("delivery", json!({"agent": id, "event": recorded.id, "result": delivery}));
    service.store.write(move |db| events::note_attempt(db, recorded.id, delivery, error.as_deref())).await?;
    Ok(Some(delivery != "pending"))
}

async fn post(service: &Service, url: &Url, body: String) -> std::result::Result<(), Fault> {
    let unreachable = |failure: crate::failure::Failure| Fault { message: failure.message, is_about_the_body: false };
    let route = Route::new(service.config.network.clone(), url, true);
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
            let mut body = json!(event);
            for (name, value) in [
                ("source", json!("a2a-evidence")),
                ("id", json!(id)),
                ("agent", json!(agent.name)),
                ("url", json!(url)),
            ] {
                body[name] = value;
            }
            body
        }
        WebhookFormat::Slack => json!({
            "text": chat().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            "parse": "none", "unfurl_links": false, "unfurl_media": false,
        }),
        WebhookFormat::Discord => json!({"content": chat(), "allowed_mentions": {"parse": []}}),
    }
}
