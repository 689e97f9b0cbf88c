//! The monitor as fragments of its page.

use super::api::find;
use crate::caller::Operator;
use crate::pages::age;
use crate::refusal::{Result, json};
use crate::store::record::{Check, DAY, EventType, Monitored, PERIOD, Period, Recorded, Status};
use crate::{Shared, now, off_thread};
use a2a_evidence_core::secrets::redact_url;
use a2a_evidence_core::text::visible;
use a2a_evidence_render::html::{prose, tone_class};
use a2a_evidence_render::{comparison, view};
use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;
use serde_json::json;
use std::fmt::Write;

#[derive(Template)]
#[template(path = "agents.html")]
struct Agents {
    agents: Vec<(Monitored, Vec<Period>)>,
    now: i64,
}

#[derive(Template)]
#[template(path = "agent.html")]
struct Detail {
    monitored: Monitored,
    day: Vec<Period>,
    checks: Vec<Check>,
    events: Vec<Recorded>,
    now: i64,
}

/// A bar for each half hour: its colour is the state, and its height the mean latency.
#[derive(Template, Default)]
#[template(path = "chart.html")]
struct Chart {
    up: String,
    mixed: String,
    down: String,
    unknown: String,
    slowest_ms: i64,
}

impl askama::filters::HtmlSafe for Chart {}

fn chart(day: &[Period], now: &i64) -> Chart {
    let latency = |period: &Period| period.total_latency_ms.checked_div(period.up.into());
    let mut chart = Chart { slowest_ms: day.iter().filter_map(latency).max().unwrap_or_default(), ..Chart::default() };
    for slot in 0..DAY / PERIOD {
        let start = now - now % PERIOD - DAY + (slot + 1) * PERIOD;
        let period = day.iter().find(|period| period.start == start);
        let height = period.map_or(2, |period| latency(period).map_or(20, |ms| 6 + 14 * ms / chart.slowest_ms.max(1)));
        let bars = match period {
            None => &mut chart.unknown,
            Some(Period { down: 0, .. }) => &mut chart.up,
            Some(Period { up: 0, .. }) => &mut chart.down,
            Some(_) => &mut chart.mixed,
        };
        let _ = write!(bars, "M{} 20v-{height}h3V20", slot * 4);
    }
    chart
}

fn status_class(status: &Status) -> &'static str {
    match status {
        Status::Up => "good",
        Status::Down => "bad",
        Status::Unknown => "neutral",
    }
}

fn event_class(kind: &EventType) -> &'static str {
    match kind {
        EventType::Down => "bad",
        EventType::Recovered => "good",
        _ => "unsure",
    }
}

fn clock(ts: &i64) -> String {
    jiff::Timestamp::from_second(*ts).unwrap_or_default().strftime("%-d %b, %H:%M:%S UTC").to_string()
}

impl Agents {
    fn count(&self, status: &Status) -> usize {
        self.agents.iter().filter(|(monitored, _)| monitored.status(self.now) == *status).count()
    }
}

pub async fn agents(State(service): Shared, _: Operator) -> Result<Response> {
    let now = now();
    let mut agents = service.store.overview(now).await?;
    agents.sort_by_key(|(monitored, _)| monitored.status(now));
    off_thread(move || json(&json!({"html": Agents { agents, now }.to_string()}))).await
}

pub async fn agent(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<Response> {
    let (monitored, now) = (find(&service, &id).await?, now());
    let detail = Detail {
        day: service.store.last_day(monitored.id, now).await?,
        checks: service.store.checks(monitored.id, i64::MAX, 10).await?,
        events: service.store.events(monitored.id, i64::MAX, 20).await?,
        monitored,
        now,
    };
    Ok(json(&json!({"html": detail.to_string()})))
}
