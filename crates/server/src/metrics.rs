//! Health, and totals in Prometheus's text format. No name or URL appears in them.

use crate::refusal::{Result, json};
use crate::{Shared, lock};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counter(&'static str, &'static str);

pub const REQUESTS: Counter = Counter("requests_total", "HTTP requests.");
pub const REQUEST_SECONDS: Counter = Counter("request_seconds_total", "Time spent on HTTP requests.");
pub const INSPECTIONS: Counter = Counter("inspections_total", "Scans made on request.");
pub const CHECKS: Counter = Counter("monitor_checks_total", "Checks made by the monitor.");
pub const LATE_CHECKS: Counter = Counter("monitor_late_checks_total", "Checks that began more than a second late.");
pub const DELIVERIES: Counter = Counter("webhook_attempts_total", "Attempts to deliver an event.");

#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<Counter, BTreeMap<String, f64>>>);

impl Metrics {
    /// Label values are ours, never a caller's.
    pub fn add(&self, counter: Counter, labels: &[(&str, &str)], amount: f64) {
        let labels: Vec<String> = labels.iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
        *lock(&self.0).entry(counter).or_default().entry(labels.join(",")).or_default() += amount;
    }
}

pub async fn health(State(service): Shared) -> Result<Response> {
    service.store.published_bytes().await?;
    Ok(json(&serde_json::json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})))
}

pub async fn prometheus(State(service): Shared) -> Result<Response> {
    let (stored, pending) = (service.store.published_bytes().await?, service.store.count_undelivered().await?);
    let gauges = [
        ("published_bytes", "The size of all published reports.", stored),
        ("monitor_agents", "Monitored agents.", service.watchers.count() as i64),
        ("webhook_pending", "Events that await delivery.", pending),
    ];
    let heading = |name, help, kind| format!("# HELP a2a_evidence_{name} {help}\n# TYPE a2a_evidence_{name} {kind}\n");
    let mut text = String::new();
    for (name, help, value) in gauges {
        let _ = writeln!(text, "{}a2a_evidence_{name} {value}", heading(name, help, "gauge"));
    }
    for (Counter(name, help), series) in lock(&service.metrics.0).iter() {
        text += &heading(name, help, "counter");
        series.iter().for_each(|(labels, value)| _ = writeln!(text, "a2a_evidence_{name}{{{labels}}} {value}"));
    }
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}
