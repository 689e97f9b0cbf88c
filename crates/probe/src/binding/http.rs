//! What JSON-RPC and REST share.

use super::density;
use crate::call::Call;
use crate::channel::Channel;
use crate::errors::{A2aError, FaultType};
use crate::reply::{Replies, Reply, on_one_line};
use crate::wire::{Request, media_type};
use a2a_evidence_core::rules::live;
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::quote;
use a2a_evidence_net::{explain, redirect_target, retry_after};
use futures_util::{StreamExt, stream};
use reqwest::StatusCode;
use serde_json::Value;
use std::sync::atomic::Ordering::Relaxed;

/// The official clients send the first. The specification also lets a server insist on the second.
const BODY_TYPES: [&str; 2] = ["application/json", "application/a2a+json"];

/// Sends an HTTP request, and gives `read` the status with the body, or with each event's data.
pub async fn over_http<'a>(
    channel: &Channel<'a>,
    call: &Call,
    request: Request,
    read: impl Fn(StatusCode, Value, &str) -> Option<Reply> + Clone + Send + 'a,
) -> Replies<'a> {
    let insists = &channel.ledger.insists_on_its_media_type;
    let ask = async |body_type| {
        Ok(exchange(channel, call, request.clone(), body_type, read.clone()).await?.into_future().await)
    };
    let is_refused =
        |first: &Option<Reply>| first.as_ref().and_then(Reply::kind) == Some(FaultType::ContentTypeUnsupported);
    let is_known = insists.load(Relaxed);
    let (mut first, mut rest) = ask(BODY_TYPES[usize::from(is_known)]).await?;
    let is_about_the_body = call.params["message"]["parts"][0]["mediaType"].is_null() && !request.body.is_empty();
    // A request that was refused for its type has started nothing, so even a send can be repeated.
    if !is_known && is_about_the_body && is_refused(&first) {
        (first, rest) = ask(BODY_TYPES[1]).await?;
        insists.store(!is_refused(&first), Relaxed);
    }
    Ok(stream::iter(first).chain(rest).boxed())
}

async fn exchange<'a>(
    channel: &Channel<'a>,
    call: &Call,
    mut request: Request,
    body_type: &'static str,
    read: impl Fn(StatusCode, Value, &str) -> Option<Reply> + Send + 'a,
) -> Replies<'a> {
    request.headers.extend((!request.body.is_empty()).then_some(("content-type", body_type)));
    request.headers.push((
        "accept",
        if call.method.is_stream() { "text/event-stream" } else { "application/json, application/a2a+json" },
    ));
    // Some servers drop a connection after an error without saying so, which would fail the next check.
    request.headers.push(("connection", "close"));
    request.headers.extend(channel.version_header());
    let response = channel.wire.send(request).await?;
    let (status, retry_after, media_type) = (response.status(), retry_after(&response), media_type(&response));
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
                Reply::foreign(format!("HTTP {status} to {shown}; advertise the final URL"))
            }
            429 => Reply::RateLimited { retry_after },
            // These come from a gateway whose agent is not there.
            502..=504 => Reply::Unreachable(explain::status(status, false)),
            code => match read(status, body, text) {
                Some(reply) if code != 415 || reply.kind() == Some(FaultType::ContentTypeUnsupported) => reply,
                _ if code == 415 => Reply::error(FaultType::ContentTypeUnsupported, code, text, Default::default()),
                _ => {
                    let body = if text.trim().is_empty() { "no body".to_owned() } else { on_one_line(text) };
                    Reply::Foreign {
                        what: format!("HTTP {status} and {body}"),
                        is_a_server_error: is_a_failure(status),
                    }
                }
            },
        }
    };
    if call.method.is_stream() && status.is_success() && media_type == "text/event-stream" {
        return Ok(channel
            .wire
            .events(response)
            .map(move |data| data.map_or_else(Reply::Unreachable, |data| interpret(&data)))
            .boxed());
    }
    let text = channel.wire.read(response).await?;
    let reply = match interpret(&text) {
        Reply::Result(..) if call.method.is_stream() => Reply::foreign("one JSON result, not an event stream"),
        Reply::Foreign { .. } if status.is_success() && text.lines().any(|line| line.starts_with("data:")) => {
            Reply::foreign(format!("events that are served as {}", quote(&media_type)))
        }
        reply => reply,
    };
    let is_a2a = matches!(reply, Reply::Result(..)) || reply.kind().and_then(A2aError::of_kind).is_some();
    if channel.is_judged && is_a2a && !text.is_empty() && status != 415 {
        let complaint = || {
            format!(
                "The answer to `{}` is JSON, and is served as {}.",
                channel.name_of(call.method),
                quote(&media_type)
            )
        };
        channel.ledger.note(&live::CONTENT_TYPE, (!BODY_TYPES.contains(&&*media_type)).then(complaint));
    }
    Ok(stream::iter([reply]).boxed())
}

/// Platforms that host agents answer 424 for one that fails.
pub fn is_a_failure(status: StatusCode) -> bool {
    status == StatusCode::FAILED_DEPENDENCY || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
}
