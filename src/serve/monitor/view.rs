//! The monitor as fragments of its page.

use super::api::{find, overview};
use crate::render::html::{prose, tone_class};
use crate::render::{comparison, view};
use crate::serve::caller::Operator;
use crate::serve::pages::age;
use crate::serve::refusal::{Result, json};
use crate::serve::store::events::{self, Recorded};
use crate::serve::store::history;
use crate::serve::store::record::{Check, DAY, Kind, Monitored, PERIOD, Period};
use crate::serve::{Shared, now, off_thread};
use crate::text::{redact_url, visible};
use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;
use serde_json::json;
use std::fmt::Write;

#[derive(Template)]
#[template(path = "service/agents.html")]
struct Agents {
    agents: Vec<(Monitored, Vec<Period>)>,
    now: i64,
}

#[derive(Template)]
#[template(path = "service/agent.html")]
struct Detail {
    monitored: Monitored,
    day: Vec<Period>,
    checks: Vec<Check>,
    events: Vec<Recorded>,
    now: i64,
}

/// A bar for each half hour: its colour is the state, and its height the mean latency.
#[derive(Template, Default)]
#[template(path = "service/chart.html")]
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

fn status_class(status: &str) -> &'static str {
    match status {
        "up" => "good",
        "down" => "bad",
        _ => "neutral",
    }
}

fn event_class(kind: &Kind) -> &'static str {
    match kind {
        Kind::Down => "bad",
        Kind::Recovered => "good",
        _ => "unsure",
    }
}

fn clock(ts: &i64) -> String {
    jiff::Timestamp::from_second(*ts).unwrap_or_default().strftime("%-d %b, %H:%M:%S UTC").to_string()
}

impl Agents {
    fn count(&self, status: &str) -> usize {
        self.agents.iter().filter(|(monitored, _)| monitored.status(self.now) == status).count()
    }
}

pub async fn agents(State(service): Shared, _: Operator) -> Result<Response> {
    let now = now();
    let mut agents = overview(&service, now).await?;
    agents.sort_by_key(|(monitored, _)| monitored.current_check(now).map_or(1, |check| 2 * u8::from(check.up)));
    off_thread(move || json(&json!({"html": Agents { agents, now }.to_string()}))).await
}

pub async fn agent(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<Response> {
    let (monitored, now) = (find(&service, &id).await?, now());
    let detail = service.store.read(move |db| {
        let (day, checks) =
            (history::periods(db, monitored.id, now)?, history::checks(db, monitored.id, i64::MAX, 10)?);
        Ok(Detail { events: events::list(db, monitored.id, i64::MAX, 20)?, monitored, day, checks, now })
    });
    Ok(json(&json!({"html": detail.await?.to_string()})))
}
