//! The pages' frames and their assets. Results arrive later, as rendered fragments.

use crate::Shared;
use crate::caller::Operator;
use crate::monitor::VARIABLE_PREFIX;
use crate::refusal::{Refusal, Result, json};
use crate::standards::Standards;
use a2a_evidence_core::limits;
use a2a_evidence_core::report::{LIMITATIONS, Verdict};
use a2a_evidence_core::text::span;
use a2a_evidence_render::html::{STYLE, tone_class};
use a2a_evidence_render::view;
use askama::Template;
use axum::extract::{Path, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use std::fmt::Display;

const NAVIGATION: [(&str, &str); 6] = [
    ("/", "Scan"),
    ("/compare", "Compare"),
    ("/about", "Verdicts"),
    ("/status.html", "Monitor"),
    ("/reports", "Reports"),
    ("/console", "Console"),
];

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    title: &'a str,
    path: &'a str,
    body: &'a dyn Display,
}

#[derive(Template)]
#[template(path = "scanner.html")]
struct Scanner<'a> {
    standards: &'a Standards,
}

#[derive(Template)]
#[template(path = "reports.html")]
struct Reports;

#[derive(Template)]
#[template(path = "compare.html")]
struct Compare;

#[derive(Template)]
#[template(path = "about.html")]
struct About<'a> {
    config: &'a crate::Config,
}

#[derive(Template)]
#[template(path = "status.html")]
struct Status<'a> {
    standards: &'a Standards,
    min_interval: u32,
    usual_interval: u32,
}

#[derive(Template)]
#[template(path = "console.html")]
struct Console;

#[derive(Template)]
#[template(path = "refusal.html")]
struct Refused<'a> {
    refusal: &'a Refusal,
}

/// `body` must be a template, which has escaped its own text.
pub fn page(title: &str, path: &str, body: &impl Template) -> Response {
    Html(Frame { title, path, body }.to_string()).into_response()
}

pub fn refusal(refusal: Refusal) -> Response {
    (refusal.status, page(&refusal.to_string(), "", &Refused { refusal: &refusal })).into_response()
}

/// A part of a page, for its script to put in place.
pub fn fragment(body: &impl Template) -> Response {
    json(&serde_json::json!({"html": body.to_string()}))
}

pub async fn scanner(State(service): Shared) -> Response {
    page("Scan an Agent Card", "/", &Scanner { standards: &service.config.standards })
}

pub async fn reports(operator: Result<Operator>) -> Response {
    for_operator(operator, page("Published reports", "/reports", &Reports))
}

pub async fn compare() -> Response {
    page("Compare two cards", "/compare", &Compare)
}

pub async fn about(State(service): Shared) -> Response {
    page("Verdicts and limits", "/about", &About { config: &service.config })
}

pub async fn status(State(service): Shared, operator: Result<Operator>) -> Response {
    let min_interval = service.config.min_interval;
    let body = Status {
        standards: &service.config.standards,
        min_interval,
        usual_interval: min_interval.max(crate::store::record::USUAL_INTERVAL),
    };
    for_operator(operator, page("Monitor", "/status.html", &body))
}

pub async fn console(operator: Result<Operator>) -> Response {
    for_operator(operator, page("Console", "/console", &Console))
}

/// A browser cannot send the token when it navigates, so the refusal is the same frame. That
/// holds no data, and asks for the token.
fn for_operator(operator: Result<Operator>, frame: Response) -> Response {
    match operator {
        Ok(Operator) => frame,
        Err(_) => (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], frame).into_response(),
    }
}

pub async fn not_found(uri: Uri) -> Response {
    if uri.path().starts_with("/api/") {
        Refusal::missing("route").into_response()
    } else {
        refusal(Refusal::missing("page"))
    }
}

pub async fn asset(Path(name): Path<String>) -> Result<Response> {
    const CSS: &str = "text/css; charset=utf-8";
    const SCRIPT: &str = "text/javascript; charset=utf-8";
    let (content_type, text) = match name.as_str() {
        "report.css" => (CSS, STYLE),
        "service.css" => (CSS, include_str!("../assets/service.css")),
        "icon.svg" => ("image/svg+xml", include_str!("../assets/icon.svg")),
        "common.js" => (SCRIPT, include_str!("../assets/common.js")),
        "scanner.js" => (SCRIPT, include_str!("../assets/scanner.js")),
        "monitor.js" => (SCRIPT, include_str!("../assets/monitor.js")),
        "session.js" => (SCRIPT, include_str!("../assets/session.js")),
        "files.js" => (SCRIPT, include_str!("../assets/files.js")),
        "agent-form.js" => (SCRIPT, include_str!("../assets/agent-form.js")),
        "reports.js" => (SCRIPT, include_str!("../assets/reports.js")),
        "console.js" => (SCRIPT, include_str!("../assets/console.js")),
        _ => return Err(Refusal::missing("asset")),
    };
    Ok(([(CONTENT_TYPE, content_type), (CACHE_CONTROL, "no-cache")], text).into_response())
}

pub fn clock(ts: &i64) -> String {
    jiff::Timestamp::from_second(*ts).unwrap_or_default().strftime("%-d %b %Y, %H:%M:%S UTC").to_string()
}

/// Such as "3 hours ago".
pub fn age(seconds: i64) -> String {
    if seconds < 60 { "less than a minute ago".to_owned() } else { format!("{} ago", span(seconds)) }
}
