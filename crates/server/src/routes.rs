//! Every route, and what happens around each request.

use crate::caller::Operator;
use crate::refusal::{Refusal, json_text};
use crate::{
    Service, Shared, badge, body, console, diff, example, metrics, monitor, pages, published, room, scan, vitals,
};
use a2a_evidence_core::schema;
use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRequestParts, MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use std::sync::Arc;
use std::time::Instant;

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

pub fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/", get(pages::scanner))
        .route("/compare", get(pages::compare))
        .route("/about", get(pages::about))
        .route("/status.html", get(pages::status))
        .route("/console", get(pages::console))
        .route("/reports", get(pages::reports))
        .route("/assets/{name}", get(pages::asset))
        .route("/r/{id}", get(published::page))
        .route("/view/session", get(async |_: Operator| StatusCode::NO_CONTENT))
        .route("/view/scan", post(scan::view))
        .route("/view/diff", post(diff::view))
        .route("/view/agents", get(monitor::view::agents))
        .route("/view/agents/{id}", get(monitor::view::agent))
        .route("/view/events", get(monitor::view::events))
        .route("/view/faults", get(monitor::view::faults))
        .route("/view/reports", get(published::list_view))
        .route("/view/example", get(example::example))
        .route("/api/reports", get(published::list))
        .route("/api/scan", post(scan::api))
        .route("/api/diff", post(diff::api))
        .route("/api/reports/{id}", get(published::report).delete(published::delete))
        .route("/api/reports/{id}/bundle", get(published::bundle))
        .route("/api/badge", get(badge::badge))
        .route("/api/send", post(console::send))
        .route("/api/task", post(console::task))
        .route("/api/stream", post(console::stream))
        .route("/api/monitor/agents", get(monitor::api::list).post(monitor::editing::add))
        .route(
            "/api/monitor/agents/{id}",
            get(monitor::api::get).patch(monitor::editing::change).delete(monitor::editing::remove),
        )
        .route("/api/monitor/agents/{id}/check", post(monitor::editing::check_now))
        .route("/api/monitor/agents/{id}/test-webhook", post(monitor::editing::test))
        .route("/api/monitor/acknowledge", post(monitor::editing::acknowledge))
        .route("/api/monitor/agents/{id}/checks", get(monitor::api::checks))
        .route("/api/monitor/agents/{id}/events", get(monitor::api::events))
        .route("/api/monitor/bundles/{id}", get(monitor::api::bundle))
        .route("/openapi.json", get(async || json_text(crate::openapi())))
        .route("/report.schema.json", get(async || json_text(schema::report())))
        .route("/diff.schema.json", get(async || json_text(schema::diff())))
        .route("/healthz", get(vitals::health))
        .route("/readyz", get(vitals::readiness))
        .route("/metrics", get(metrics::prometheus))
        .fallback(pages::not_found)
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "This route takes another method.")
        })
        .layer(DefaultBodyLimit::disable())
        .layer(from_fn_with_state(service.clone(), around))
        .with_state(service)
}

async fn around(State(service): Shared, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    // The pattern, not the path: a report's ID is its only protection.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    let (mut parts, body) = request.into_parts();
    let is_operator = Operator::from_request_parts(&mut parts, &service).await.is_ok();
    let answer = async {
        let (bytes, _room) = body::read(body).await?;
        let response = next.run(Request::from_parts(parts, bytes.into())).await;
        if is_operator { Ok(response) } else { room::hold(response).await }
    };
    let mut response = answer.await.into_response();
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    let (status, time) = (response.status(), started.elapsed());
    service.metrics.add(metrics::REQUESTS, &[("route", route), ("status", status.as_str())], 1.0);
    service.metrics.add(metrics::REQUEST_SECONDS, &[("route", route)], time.as_secs_f64());
    let failure = response.extensions().get::<Refusal>().filter(|_| status.is_server_error());
    let (method, status, ms) = (method.as_str(), status.as_u16(), time.as_millis() as u64);
    tracing::info!(kind = "request", method, route, status, ms, error = failure.map(Refusal::to_string));
    response
}
