//! An agent's last day, as a bar for each half hour.

use crate::store::record::{DAY, PERIOD, Period};
use askama::Template;
use std::fmt::Write;

/// A bar's colour says how many checks passed, and its height is their mean latency.
#[derive(Template, Default)]
#[template(path = "chart.html")]
pub struct Chart {
    all: String,
    some: String,
    none: String,
    unchecked: String,
    pub slowest_ms: i64,
}

impl askama::filters::HtmlSafe for Chart {}

pub fn chart(day: &[Period], now: &i64) -> Chart {
    let latency = |period: &Period| period.total_latency_ms.checked_div(period.up.into());
    let mut chart = Chart { slowest_ms: day.iter().filter_map(latency).max().unwrap_or_default(), ..Chart::default() };
    for slot in 0..DAY / PERIOD {
        let start = now - now % PERIOD - DAY + (slot + 1) * PERIOD;
        let period = day.iter().find(|period| period.start == start);
        let height = period.map_or(2, |period| latency(period).map_or(20, |ms| 6 + 14 * ms / chart.slowest_ms.max(1)));
        let bars = match period {
            None => &mut chart.unchecked,
            Some(Period { down: 0, failed: 0, .. }) => &mut chart.all,
            Some(period) if period.passed() == 0 => &mut chart.none,
            Some(_) => &mut chart.some,
        };
        let _ = write!(bars, "M{} 20v-{height}h3V20", slot * 4);
    }
    chart
}
