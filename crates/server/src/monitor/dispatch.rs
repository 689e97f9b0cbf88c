//! Keeps a courier for each stored webhook, and tells it what any replica has changed.

use super::courier;
use crate::store::StoreError;
use crate::store::record::HookState;
use crate::vitals::Chore;
use crate::{Service, lock};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::timeout;

const POLL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Couriers {
    desks: Mutex<HashMap<i64, Desk>>,
    edits: Notify,
}

/// Ends its courier when it is dropped.
struct Desk {
    task: AbortHandle,
    bells: Arc<Bells>,
    last_seen: HookState,
}

#[derive(Default)]
pub struct Bells {
    /// There may be something to do.
    pub news: Notify,
    /// The hook's stored state has changed, which may end a pause.
    pub revision: Notify,
}

impl Drop for Desk {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Couriers {
    /// Says that the hook has new events.
    pub fn wake(&self, hook: Option<i64>) {
        if let Some(hook) = hook
            && let Some(desk) = lock(&self.desks).get(&hook)
        {
            desk.bells.news.notify_one();
        }
    }

    /// Says that hooks have been changed.
    pub fn review(&self) {
        self.edits.notify_one();
    }

    pub fn stop_all(&self) {
        lock(&self.desks).clear();
    }
}

pub async fn keep_dispatching(service: Arc<Service>) {
    loop {
        let _ = timeout(POLL, service.couriers.edits.notified()).await;
        service.note_outcome(Chore::Delivering, dispatch(&service).await);
    }
}

/// Every replica has couriers, since each tells of its own faults. Those of one deliver the events.
pub async fn dispatch(service: &Arc<Service>) -> Result<(), StoreError> {
    let delivers = service.store.claim_deliveries().await?;
    let hooks = service.store.hooks().await?;
    let (ids, mut desks) = (HashSet::<i64>::from_iter(hooks.iter().map(|hook| hook.id)), lock(&service.couriers.desks));
    desks.retain(|id, _| ids.contains(id));
    for hook in hooks {
        let desk = desks.entry(hook.id).or_insert_with(|| {
            let bells = Arc::<Bells>::default();
            let task = tokio::spawn(courier::serve(service.clone(), hook.clone(), bells.clone())).abort_handle();
            Desk { task, bells, last_seen: hook.state.clone() }
        });
        let is_revised = std::mem::replace(&mut desk.last_seen, hook.state.clone()) != hook.state;
        let is_sound = hook.state.failing_since.is_none();
        if is_revised || (delivers && hook.has_pending) {
            desk.bells.news.notify_one();
            // A failure and its mending may both fall between two looks.
            if is_revised || is_sound {
                desk.bells.revision.notify_one();
            }
        }
    }
    Ok(())
}
