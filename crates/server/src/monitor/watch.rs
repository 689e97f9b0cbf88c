//! One task for each agent, so that none can hold up another.

use super::check::{Unrecorded, check};
use super::setup::Setup;
use crate::store::record::{Event, EventType, Monitored};
use crate::{Service, lock, metrics, now};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

/// Between first checks after a start, so that they do not all fall due together ever after.
const STAGGER: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Watchers {
    tasks: Mutex<HashMap<i64, (AbortHandle, Desk)>>,
    obstacles: Mutex<HashMap<i64, Obstacle>>,
    /// Held from reading an agent's settings until the task for its new ones runs.
    pub(super) editing: tokio::sync::Mutex<()>,
}

/// Why what is stored of an agent is not how it stands.
#[derive(Clone)]
pub enum Obstacle {
    /// Its settings cannot be applied.
    Unchecked(String),
    /// Its last check could not be stored.
    Lost(String),
}

/// Passed on to an agent's next task, since a check that is being stored outlives an abort.
#[derive(Clone, Default)]
struct Desk {
    one_check_at_a_time: Arc<tokio::sync::Mutex<Unrecorded>>,
    hurry: Arc<Notify>,
}

impl Watchers {
    pub fn count(&self) -> usize {
        lock(&self.tasks).len()
    }

    pub fn obstacle(&self, id: i64) -> Option<Obstacle> {
        lock(&self.obstacles).get(&id).cloned()
    }

    /// The cause of one, if any agent's last check was lost.
    pub fn any_lost_check(&self) -> Option<String> {
        lock(&self.obstacles).values().find_map(|obstacle| match obstacle {
            Obstacle::Lost(cause) => Some(cause.clone()),
            Obstacle::Unchecked(_) => None,
        })
    }

    /// Makes the agent's next check now.
    pub fn hurry(&self, id: i64) {
        if let Some((_, desk)) = lock(&self.tasks).get(&id) {
            desk.hurry.notify_one();
        }
    }

    pub fn stop(&self, id: i64) {
        if let Some((task, _)) = lock(&self.tasks).remove(&id) {
            task.abort();
        }
        self.set_obstacle(id, None);
    }

    pub fn stop_all(&self) {
        lock(&self.tasks).drain().for_each(|(_, (task, _))| task.abort());
    }

    fn set_obstacle(&self, id: i64, obstacle: Option<Obstacle>) {
        match obstacle {
            Some(obstacle) => lock(&self.obstacles).insert(id, obstacle),
            None => lock(&self.obstacles).remove(&id),
        };
    }
}

/// A start may bring other policies, keys or a lock, so each agent is checked soon, whenever it last was.
pub fn start(service: &Arc<Service>, agents: Vec<Monitored>) {
    for (index, monitored) in (0..).zip(agents) {
        let interval = u64::from(monitored.agent.interval_seconds.max(1));
        watch(service, &monitored, Duration::from_millis((STAGGER * index).as_millis() as u64 % (interval * 1000)));
    }
}

/// For when the store is back.
pub fn repeat_lost_checks(service: &Service) {
    let affected: Vec<i64> = lock(&service.watchers.obstacles).keys().copied().collect();
    affected.into_iter().for_each(|id| service.watchers.hurry(id));
}

/// Replaces any task that the agent has.
pub fn watch(service: &Arc<Service>, monitored: &Monitored, delay: Duration) {
    let (id, watchers) = (monitored.id, &service.watchers);
    let setup = match monitored.is_damaged {
        true => Err("its stored settings or state cannot be read; edit it and save, to start afresh".to_owned()),
        false => Setup::of(service, &monitored.agent).map_err(|error| format!("{error:#}")),
    };
    let setup = setup.map_err(|cause| format!("It is not being checked: {cause}."));
    watchers.set_obstacle(id, setup.as_ref().err().cloned().map(Obstacle::Unchecked));

    let mut tasks = lock(&watchers.tasks);
    let desk = tasks.remove(&id).inspect(|(task, _)| task.abort()).map(|(_, desk)| desk).unwrap_or_default();
    let (service, monitored, own) = (service.clone(), monitored.clone(), desk.clone());
    let task = match setup {
        Ok(setup) => tokio::spawn(check_on_schedule(service, monitored, setup, delay, own)),
        Err(detail) => tokio::spawn(async move {
            tracing::warn!(kind = "unchecked", agent = id, error = detail);
            let _ = service.store.add_event(id, Event::new(EventType::Unchecked, now(), detail)).await;
            service.couriers.wake(monitored.hook);
        }),
    };
    tasks.insert(id, (task.abort_handle(), desk));
}

async fn check_on_schedule(
    service: Arc<Service>,
    Monitored { id, agent, .. }: Monitored,
    setup: Setup,
    delay: Duration,
    desk: Desk,
) {
    let interval = agent.interval_seconds.max(service.config.min_interval);
    let mut schedule = interval_at(Instant::now() + delay, Duration::from_secs(interval.into()));
    schedule.set_missed_tick_behavior(MissedTickBehavior::Skip);
    loop {
        let is_late = tokio::select! {
            due = schedule.tick() => due.elapsed() > Duration::from_secs(1),
            () = desk.hurry.notified() => false,
        };
        service.metrics.add(metrics::LATE_CHECKS, &[], f64::from(is_late));
        let only_check = desk.one_check_at_a_time.clone().lock_owned().await;
        let lost = Box::pin(check(&service, id, &agent, &setup, only_check)).await.err().map(|error| error.to_string());
        if lost.is_some() {
            service.metrics.add(metrics::LOST_CHECKS, &[], 1.0);
            tracing::error!(kind = "error", agent = id, error = lost);
        }
        service.watchers.set_obstacle(id, lost.map(Obstacle::Lost));
    }
}
