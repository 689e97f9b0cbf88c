//! One task for each agent, so that none can hold up another.

use super::changes::{Inspection, advance, content_sha256};
use super::webhook;
use crate::capture::Capture;
use crate::evidence::bundle;
use crate::fetch::Target;
use crate::judge::judge;
use crate::probe;
use crate::serve::refusal::{Refusal, Result};
use crate::serve::store::record::{Agent, Check, DAY, Kind, Monitored};
use crate::serve::store::{agents, events, history};
use crate::serve::{Service, lock, metrics, now, off_thread};
use rusqlite::Connection;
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

pub async fn start(service: &Arc<Service>, listed: Vec<Agent>) -> Result<()> {
    let save_and_list = move |db: &Connection| {
        listed.iter().try_for_each(|agent| agents::save(db, agent).map(drop))?;
        agents::list(db)
    };
    for (index, monitored) in (0..).zip(service.store.write(save_and_list).await?) {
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
            service.log.write("error", json!({"agent": id, "error": error.to_string()}));
        }
    }
}

async fn check(service: &Arc<Service>, id: i64, agent: &Agent, desk: Desk) -> Result<()> {
    let only_check = desk.one_check_at_a_time.lock_owned().await;
    let (target, ts) = (Target::trusted(agent.url.clone()), now());
    let capture = match agent.probe {
        true => probe::collect(&service.inspector, &target, &probe::Options::default()).await,
        false => service.inspector.collect(&target).await,
    };
    let (service, turn) = (service.clone(), JUDGES.acquire().await);
    off_thread(move || {
        let _held = (turn, only_check);
        if record(&service, id, &capture, ts)? {
            desk.news.notify_one();
        }
        Ok(())
    })
    .await?
}

/// The check, its events, its bundle and the new state are stored together or not at all.
/// Returns whether there are events.
fn record(service: &Service, id: i64, capture: &Capture, ts: i64) -> Result<bool> {
    let policy = &service.inspector.policy;
    let report = judge(capture, policy);
    let (check, content_sha256) = (Check::of(&report, ts), content_sha256(capture));
    let (Monitored { agent, mut state, .. }, earlier) = service
        .store
        .read_blocking(|db| {
            let Some(monitored) = agents::get(db, id)? else { return Ok(None) };
            let differs = check.up && monitored.state.content_sha256 != content_sha256;
            let earlier =
                monitored.state.bundle.filter(|_| differs).map(|bundle| history::bundle(db, bundle)).transpose()?;
            Ok(Some((monitored, earlier.flatten())))
        })?
        .ok_or_else(|| Refusal::missing("agent"))?;
    let earlier = earlier.and_then(|text| bundle::read(text.as_bytes()).ok());
    let inspection = Inspection { capture, report: &report, policy, check: &check, content_sha256 };
    let found = advance(&mut state, &inspection, earlier.as_ref().map(|bundle| &bundle.capture));
    let is_change = found.iter().any(|event| !matches!(event.event, Kind::Down | Kind::Recovered));
    let is_baseline = is_change || (check.up && state.bundle.is_none());
    let evidence = (is_baseline || !found.is_empty()).then(|| bundle::write(capture, policy, &report).ok()).flatten();

    service.store.write_blocking(!found.is_empty(), |db| {
        let bundle = evidence.map(|text| history::add_bundle(db, id, ts, &text)).transpose()?;
        if is_baseline {
            state.bundle = bundle;
        }
        for event in &found {
            events::add(db, id, event, bundle, agent.webhook.is_some())?;
        }
        history::add_check(db, id, &check)?;
        agents::set_state(db, id, &state)?;
        history::prune(db, id, ts, i64::from(service.config.retention_days) * DAY, state.bundle)
    })?;
    service.metrics.add(metrics::CHECKS, &[("result", if check.up { "up" } else { "down" })], 1.0);
    found.iter().for_each(|event| service.log.write("event", json!({"agent": id, "event": event.event})));
    Ok(!found.is_empty())
}
