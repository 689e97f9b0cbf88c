//! Totals in Prometheus's text format. No name or URL appears in them.

use crate::monitor::health::{counts, standings};
use crate::{Service, Shared, lock, now};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Counter(&'static str, &'static str);

pub const REQUESTS: Counter = Counter("requests_total", "HTTP requests.");
pub const REQUEST_SECONDS: Counter = Counter("request_seconds_total", "Time spent on HTTP requests.");
pub const INSPECTIONS: Counter = Counter("inspections_total", "Scans made on request.");
pub const CHECKS: Counter = Counter("monitor_checks_total", "Checks made by the monitor.");
pub const LATE_CHECKS: Counter = Counter("monitor_late_checks_total", "Checks that began more than a second late.");
pub const LOST_CHECKS: Counter = Counter("monitor_lost_checks_total", "Checks that could not be recorded.");
pub const DROPPED_EVENTS: Counter =
    Counter("monitor_dropped_events_total", "Events that made room for newer ones while they were still waiting.");
pub const DELIVERIES: Counter = Counter("webhook_attempts_total", "Attempts to deliver an event.");

/// Anyone may ask, and counting by health reads every agent.
const CENSUS_LIFETIME: Duration = Duration::from_secs(1);

/// A store that is away must not take the metrics with it.
const STORE_TIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Metrics {
    counters: Mutex<BTreeMap<Counter, BTreeMap<String, f64>>>,
    census: tokio::sync::Mutex<Option<(Instant, String)>>,
}

impl Metrics {
    /// Label values are ours, never a caller's.
    pub fn add(&self, counter: Counter, labels: &[(&str, &str)], amount: f64) {
        let labels: Vec<String> = labels.iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
        *lock(&self.counters).entry(counter).or_default().entry(labels.join(",")).or_default() += amount;
    }
}

fn heading(name: &str, help: &str, kind: &str) -> String {
    format!("# HELP a2a_evidence_{name} {help}\n# TYPE a2a_evidence_{name} {kind}\n")
}

fn gauge(name: &str, help: &str, value: impl std::fmt::Display) -> String {
    format!("{}a2a_evidence_{name} {value}\n", heading(name, help, "gauge"))
}

async fn census(service: &Service) -> Option<String> {
    let mut last = service.metrics.census.lock().await;
    if let Some((_, text)) = last.as_ref().filter(|(made, _)| made.elapsed() < CENSUS_LIFETIME) {
        return Some(text.clone());
    }
    let all = standings(service, now()).await.ok()?;
    let mut text = gauge("monitor_agents", "Monitored agents.", all.len());
    text += &heading("monitor_health", "Monitored agents, by health.", "gauge");
    for (health, count) in counts(&all) {
        let _ = writeln!(text, "a2a_evidence_monitor_health{{health=\"{}\"}} {count}", health.name());
    }
    let hooks = service.store.hooks().await.ok()?;
    let failing = hooks.iter().filter(|hook| hook.state.failing_since.is_some()).count();
    text += &gauge("webhooks_failing", "Receivers that did not take their last delivery.", failing);
    text += &gauge(
        "webhooks_given_up",
        "Of those, the ones that get no more.",
        hooks.iter().filter(|hook| hook.state.given_up).count(),
    );
    Some(last.insert((Instant::now(), text)).1.clone())
}

async fn from_the_store(service: &Service) -> Option<String> {
    let published =
        gauge("published_bytes", "The size of all published reports.", service.store.published_bytes().await.ok()?);
    let pending =
        gauge("webhook_pending", "Events that await delivery.", service.store.count_undelivered().await.ok()?);
    Some(published + &pending + &census(service).await?)
}

pub async fn prometheus(State(service): Shared) -> Response {
    let mut text = tokio::time::timeout(STORE_TIME, from_the_store(&service)).await.ok().flatten().unwrap_or_default();
    text += &gauge("store_failing", "1 while the service cannot record.", u8::from(service.fault().is_some()));
    service.metrics.add(LOST_CHECKS, &[], 0.0);
    service.metrics.add(DROPPED_EVENTS, &[], 0.0);
    for (Counter(name, help), series) in lock(&service.metrics.counters).iter() {
        text += &heading(name, help, "counter");
        series.iter().for_each(|(labels, value)| _ = writeln!(text, "a2a_evidence_{name}{{{labels}}} {value}"));
    }
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
}
