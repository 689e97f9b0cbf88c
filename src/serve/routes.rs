//! Every route, and what happens around each request.

use super::caller::Operator;
use super::refusal::{Refusal, Result, json_text};
use super::{Service, Shared, badge, console, metrics, monitor, pages, published, scan};
use crate::limits;
use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use futures_util::StreamExt;
use serde_json::json;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{Semaphore, SemaphorePermit};

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Of each body. It needs no share of the room, so large bodies that stall cannot block usual ones.
const FREE_BYTES: usize = 64 * 1024;

static BODY_ROOM: Semaphore = Semaphore::const_new(limits::BUFFERED_REQUEST_BYTES);

pub fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/", get(pages::scanner))
        .route("/compare", get(pages::compare))
        .route("/about", get(pages::about))
        .route("/status.html", get(pages::status))
        .route("/console", get(pages::console))
        .route("/assets/{name}", get(pages::asset))
        .route("/r/{id}", get(published::page))
        .route("/view/session", get(async |_: Operator| StatusCode::NO_CONTENT))
        .route("/view/scan", post(scan::view))
        .route("/view/diff", post(scan::view_diff))
        .route("/view/agents", get(monitor::view::agents))
        .route("/view/agents/{id}", get(monitor::view::agent))
        .route("/api/scan", post(scan::api))
        .route("/api/diff", post(scan::api_diff))
        .route("/api/reports/{id}", get(published::report).delete(published::delete))
        .route("/api/reports/{id}/bundle", get(published::bundle))
        .route("/api/badge", get(badge::badge))
        .route("/api/send", post(console::send))
        .route("/api/task", post(console::task))
        .route("/api/stream", post(console::stream))
        .route("/api/monitor/agents", get(monitor::api::list).post(monitor::api::add))
        .route("/api/monitor/agents/{id}", delete(monitor::api::remove))
        .route("/api/monitor/agents/{id}/checks", get(monitor::api::checks))
        .route("/api/monitor/agents/{id}/events", get(monitor::api::events))
        .route("/api/monitor/bundles/{id}", get(monitor::api::bundle))
        .route("/openapi.json", get(async || json_text(include_str!("../../schemas/openapi.json"))))
        .route("/report.schema.json", get(async || json_text(include_str!("../../schemas/report.schema.json"))))
        .route("/diff.schema.json", get(async || json_text(include_str!("../../schemas/diff.schema.json"))))
        .route("/healthz", get(metrics::health))
        .route("/metrics", get(metrics::prometheus))
        .fallback(pages::not_found)
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(service.clone(), around))
        .with_state(service)
}

async fn around(State(service): Shared, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    // The pattern, not the path: a report's ID is its only protection.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let (parts, body) = request.into_parts();
    let is_too_slow = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "The request's body took too long.");
    let mut response =
        match tokio::time::timeout(limits::REQUEST_TIME, buffer(body)).await.map_err(is_too_slow).flatten() {
            Ok((bytes, _room)) => next.run(Request::from_parts(parts, bytes.into())).await,
            Err(refusal) => refusal.into_response(),
        };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    let (status, time) = (response.status(), started.elapsed());
    service.metrics.add(metrics::REQUESTS, &[("route", route), ("status", status.as_str())], 1.0);
    service.metrics.add(metrics::REQUEST_SECONDS, &[("route", route)], time.as_secs_f64());
    let mut fields =
        json!({"method": method.as_str(), "route": route, "status": status.as_u16(), "ms": time.as_millis() as u64});
    if let Some(refusal) = response.extensions().get::<Refusal>().filter(|_| status.is_server_error()) {
        fields["error"] = refusal.to_string().into();
    }
    service.log.write("request", fields);
    response
}

/// Reads the whole body even when it is refused, since closing on unread bytes would reset the
/// connection and lose the answer.
async fn buffer(body: Body) -> Result<(Vec<u8>, Option<SemaphorePermit<'static>>)> {
    let (mut chunks, mut size) = (body.into_data_stream(), 0);
    let mut held = Ok((Vec::new(), None::<SemaphorePermit>));
    while size <= 8 * limits::REQUEST_BYTES
        && let Some(chunk) = chunks.next().await
    {
        let chunk = chunk.map_err(|_| Refusal::bad("The request's body broke off."))?;
        size += chunk.len();
        if size > limits::REQUEST_BYTES {
            let message = format!("A request may have {} MiB.", limits::REQUEST_BYTES >> 20);
            held = Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        } else if let Ok((bytes, room)) = &mut held {
            bytes.extend_from_slice(&chunk);
            match (BODY_ROOM.try_acquire_many(chunk.len().min(size.saturating_sub(FREE_BYTES)) as u32), room.as_mut()) {
                (Ok(more), Some(room)) => room.merge(more),
                (Ok(more), None) => *room = Some(more),
                (Err(_), _) => held = Err(Refusal::busy("The service is busy with other requests.", Duration::ZERO)),
            }
        }
    }
    held
}
