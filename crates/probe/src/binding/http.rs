//! What JSON-RPC and REST share.

use super::density;
use crate::call::Call;
use crate::channel::Channel;
use crate::reply::{Replies, Reply};
use crate::wire::{Request, is_event_stream};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::quote;
use a2a_evidence_net::{explain, redirect_target, retry_after};
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde_json::Value;

/// Sends an HTTP request, and gives `read` the status with the body, or with each event's data.
pub async fn over_http<'a>(
    channel: &Channel<'a>,
    call: &Call,
    mut request: Request,
    read: impl Fn(StatusCode, Value, &str) -> Option<Reply> + Send + 'a,
) -> Replies<'a> {
    request.headers.push((
        "accept",
        if call.method.is_stream() { "text/event-stream" } else { "application/json, application/a2a+json" },
    ));
    // Some servers drop a connection after an error without saying so, which would fail the next check.
    request.headers.push(("connection", "close"));
    request.headers.extend(channel.is_v1().then_some(("a2a-version", channel.version_header)));
    let response = channel.wire.send(request).await?;
    let (status, retry_after) = (response.status(), retry_after(&response));
    let location = redirect_target(response.url(), &response).ok();
    let interpret = move |text: &str| {
        if let Some(refusal) = density::refusal(text) {
            return refusal;
        }
        let body = serde_json::from_str(text).unwrap_or_default();
        match status.as_u16() {
            401 | 403 => {
                let code = Value::pointer(&body, "/error/code").and_then(Value::as_i64);
                Reply::Unauthorized {
                    how: format!("HTTP {status}"),
                    misused_code: code.filter(|code| (-32009..=-32001).contains(code)),
                }
            }
            300..=399 if let Some(target) = &location => {
                // What follows a semicolon is often a session's ID.
                let shown = quote(redact_url(target).as_str().split(';').next().unwrap_or_default());
                Reply::Foreign(format!("HTTP {status} to {shown}; advertise the final URL"))
            }
            429 => Reply::RateLimited { retry_after },
            // These come from a gateway whose agent is not there.
            502..=504 => Reply::Unreachable(explain::status(status, false)),
            _ => {
                read(status, body, text).unwrap_or_else(|| Reply::Foreign(format!("HTTP {status} and {}", quote(text))))
            }
        }
    };
    if call.method.is_stream() && is_event_stream(&response) {
        return Ok(channel
            .wire
            .events(response)
            .map(move |data| data.map_or_else(Reply::Unreachable, |data| interpret(&data)))
            .boxed());
    }
    let reply = match interpret(&channel.wire.read(response).await?) {
        Reply::Result(..) if call.method.is_stream() => {
            Reply::Foreign("one JSON result, not an event stream".to_owned())
        }
        reply => reply,
    };
    Ok(stream::iter([reply]).boxed())
}
