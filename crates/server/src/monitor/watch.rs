//! One task for each agent, so that none can hold up another.

use super::changes::{Sighting, advance, content_sha256};
use super::webhook;
use crate::refusal::{Refusal, Result};
use crate::store::record::{Agent, Check, DAY, EventType, Monitored};
use crate::store::{Finished, StoreError};
use crate::wording::WORDING;
use crate::{Service, lock, metrics, now, off_thread};
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_net::Target;
use serde_json::json;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Notify, Semaphore};
use tokio::task::AbortHandle;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

/// Between first checks after a start, so that they do not all fall due together ever after.
const STAGGER: Duration = Duration::from_millis(20);

/// Bounds the memory that hostile cards can take, and leaves the processor to visitors too.
static JUDGES: Semaphore = Semaphore::const_new(4);

#[derive(Default)]
pub struct Watchers(Mutex<HashMap<i64, (AbortHandle, Desk)>>);

/// Passed on to an agent's next task, since a check that is being stored outlives an abort.
#[derive(Clone, Default)]
struct Desk {
    one_check_at_a_time: Arc<tokio::sync::Mutex<()>>,
    news: Arc<Notify>,
}

impl Watchers {
    pub fn count(&self) -> usize {
        lock(&self.0).len()
    }

    pub fn stop(&self, id: i64) {
        lock(&self.0).remove(&id).iter().for_each(|(task, _)| task.abort());
    }

    pub fn stop_all(&self) {
        lock(&self.0).drain().for_each(|(_, (task, _))| task.abort());
    }
}

pub async fn start(service: &Arc<Service>, listed: Vec<Agent>) -> std::result::Result<(), StoreError> {
    for (index, monitored) in (0..).zip(service.store.register_all(listed).await?) {
        let interval = u64::from(monitored.agent.interval_seconds);
        let since_last = monitored.state.last_check.as_ref().map_or(u64::MAX, |check| now().abs_diff(check.ts));
        let offset = Duration::from_millis((STAGGER * index).as_millis() as u64 % (interval * 1000));
        watch(service, monitored, offset.max(Duration::from_secs(interval.saturating_sub(since_last))));
    }
    Ok(())
}

/// Replaces any task that the agent has.
pub fn watch(service: &Arc<Service>, Monitored { id, agent, .. }: Monitored, delay: Duration) {
    let mut watchers = lock(&service.watchers.0);
    let desk = watchers.remove(&id).inspect(|(task, _)| task.abort()).map(|(_, desk)| desk).unwrap_or_default();
    let (service, own) = (service.clone(), desk.clone());
    let task = tokio::spawn(async move {
        tokio::join!(
            check_on_schedule(&service, id, &agent, delay, &own),
            webhook::deliver_in_order(&service, id, &agent, &own.news)
        );
    });
    watchers.insert(id, (task.abort_handle(), desk));
}

async fn check_on_schedule(service: &Arc<Service>, id: i64, agent: &Agent, delay: Duration, desk: &Desk) {
    let interval = agent.interval_seconds.max(service.config.min_interval);
    let mut schedule = interval_at(Instant::now() + delay, Duration::from_secs(interval.into()));
    schedule.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        let is_late = schedule.tick().await.elapsed() > Duration::from_secs(1);
        service.metrics.add(metrics::LATE_CHECKS, &[], f64::from(is_late));
        if let Err(error) = Box::pin(check(service, id, agent, desk.clone())).await {
            tracing::error!(kind = "error", agent = id, error = error.to_string());
        }
    }
}

async fn check(service: &Arc<Service>, id: i64, agent: &Agent, desk: Desk) -> Result<()> {
    let only_check = desk.one_check_at_a_time.lock_owned().await;
    let (target, ts) = (Target::trusted(agent.url.clone()), now());
    let collected = match agent.probe {
        true => a2a_evidence_probe::collect(&service.inspector, &target, &a2a_evidence_probe::Options::default()).await,
        false => service.inspector.collect(&target).await,
    };
    let (service, turn) = (service.clone(), JUDGES.acquire().await);
    off_thread(move || {
        let _held = (turn, only_check);
        if record(&service, id, &collected.judge(), ts)? {
            desk.news.notify_one();
        }
        Ok(())
    })
    .await?
}

/// Returns whether there are events.
fn record(service: &Service, id: i64, inspection: &Inspection, ts: i64) -> Result<bool> {
    let mut check = Check::of(inspection.report(), ts);
    check.detail = check.detail.map(|detail| WORDING.apply(&detail).into_owned());
    let content_sha256 = content_sha256(&inspection.collected().capture);
    let Monitored { agent, mut state, .. } =
        service.store.agent_blocking(id)?.ok_or_else(|| Refusal::missing("agent"))?;
    let earlier = match state.bundle {
        Some(bundle) if check.up && state.content_sha256 != content_sha256 => service.store.bundle_blocking(bundle)?,
        _ => None,
    };
    let earlier = earlier.and_then(|text| bundle::read(text.as_bytes()).ok());
    let sighting = Sighting { inspection, check: &check, content_sha256 };
    let events = advance(&mut state, &sighting, earlier.as_ref().map(|bundle| &bundle.capture));
    let types: Vec<EventType> = events.iter().map(|event| event.event).collect();
    let is_change = types.iter().any(|event| !matches!(event, EventType::Down | EventType::Recovered));
    let is_baseline = is_change || (check.up && state.bundle.is_none());
    let bundle = if is_baseline || !events.is_empty() { inspection.bundle().ok() } else { None };

    let (result, retention) = (if check.up { "up" } else { "down" }, i64::from(service.config.retention_days) * DAY);
    service.store.record_blocking(id, &agent, Finished { check, events, bundle, is_baseline, state }, retention)?;
    service.metrics.add(metrics::CHECKS, &[("result", result)], 1.0);
    for event in &types {
        tracing::info!(kind = "event", agent = id, event = json!(event).as_str());
    }
    Ok(!types.is_empty())
}
