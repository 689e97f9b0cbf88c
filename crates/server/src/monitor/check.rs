//! One check of one agent, from the request to the store.

use super::changes::{Sighting, advance, content_sha256};
use super::setup::Setup;
use crate::store::record::{Check, DAY, Event, EventType, Monitored, Obstacle};
use crate::store::{Claim, Finished, Packed, StoreError};
use crate::wording::ON_THE_MONITOR;
use crate::{Service, metrics, now};
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_net::Inspector;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::sleep;

/// Bounds the memory that hostile cards can take, and leaves the processor to visitors too.
static JUDGES: Semaphore = Semaphore::const_new(4);

/// Before a check is offered to the store again.
const PAUSE: Duration = Duration::from_millis(500);

/// A check that has been made, and waits to be stored.
struct Made {
    claim: Claim,
    monitored: Monitored,
    inspection: Inspection,
    ts: i64,
}

/// Why a check was not stored, and the check if it should be offered again.
struct Lost(StoreError, Option<Box<Made>>);

/// Where the store cannot even be told of a fault, the lease runs out and the check is claimed again.
pub async fn check(service: &Arc<Service>, claim: Claim) {
    let Ok(Some(monitored)) = service.store.agent(claim.agent).await else { return };
    let interval = service.interval_of(&monitored.agent);
    let setup = match Setup::for_checks(service, &monitored).await {
        Ok(setup) => setup,
        Err(detail) => return leave_unchecked(service, claim, &monitored, detail).await,
    };
    let (lock, ts) = (service.config.standards.lock(monitored.agent.skip_lock), now());
    let inspector = Inspector { lock, ..setup.inspector.clone() };
    let collected = match monitored.agent.probe {
        true => Box::pin(a2a_evidence_probe::collect(&inspector, &setup.target, &Default::default())).await,
        false => inspector.collect(&setup.target).await,
    };
    let backlog = service.watchers.backlog.clone();
    let judged = as_a_judge(service, move |service| {
        store(service, Made { claim, monitored, inspection: collected.judge(), ts }.into())
    });
    let Err(Lost(mut error, mut unstored)) = judged.await else { return };
    drop(backlog);
    tracing::error!(kind = "error", agent = claim.agent, error = error.in_full());

    while let Some(made) = unstored {
        if !matches!(error, StoreError::Away(_)) {
            let _ = service.store.mark_lost(claim, error.to_string()).await;
        }
        sleep(PAUSE).await;
        match as_a_judge(service, move |service| store(service, made)).await {
            Ok(()) => return,
            Err(lost) => Lost(error, unstored) = lost,
        }
    }
    service.metrics.add(metrics::LOST_CHECKS, &[], 1.0);
    let _ = service.store.give_up(claim, interval, Obstacle::Lost(error.to_string()), None).await;
}

async fn leave_unchecked(service: &Service, claim: Claim, monitored: &Monitored, detail: String) {
    let (obstacle, interval) = (Obstacle::Unchecked(detail.clone()), service.interval_of(&monitored.agent));
    let event = (monitored.obstacle.as_ref() != Some(&obstacle)).then(|| {
        tracing::warn!(kind = "unchecked", agent = monitored.id, error = detail);
        Event::new(EventType::Unchecked, now(), detail)
    });
    if let Err(error) = service.store.give_up(claim, interval, obstacle, event).await {
        let _ = service.store.give_up(claim, interval, Obstacle::Lost(error.to_string()), None).await;
    }
    service.couriers.wake(monitored.hook);
}

async fn as_a_judge(
    service: &Arc<Service>,
    work: impl FnOnce(&Service) -> Result<(), Lost> + Send + 'static,
) -> Result<(), Lost> {
    let (service, turn) = (service.clone(), JUDGES.acquire().await);
    let done = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work(&service)
    });
    done.await.map_err(|error| Lost(StoreError::Failed(error.to_string()), None))?
}

/// An agent might change back before another check sees it. While the database is away, no new checks pile up.
fn store(service: &Service, made: Box<Made>) -> Result<(), Lost> {
    let finished = compare(service, &made);
    let is_grave = finished.as_ref().is_ok_and(|finished| finished.events.iter().any(|event| event.security));
    finished.and_then(|finished| record(service, made.claim, made.monitored.hook, &finished)).map_err(|error| {
        let is_kept = is_grave || matches!(error, StoreError::Away(_));
        Lost(error, is_kept.then_some(made))
    })
}

/// With what was last known of the agent.
fn compare(service: &Service, made: &Made) -> Result<Finished, StoreError> {
    let (Made { monitored, inspection, .. }, ts, mut state) = (made, made.ts, made.monitored.state.clone());
    let mut check = Check::of(inspection.report(), ts);
    check.detail = check.detail.map(|detail| ON_THE_MONITOR.apply(&detail).into_owned());
    let content_sha256 = content_sha256(&inspection.collected().capture);
    let earlier = match state.bundle {
        Some(bundle) if check.up && state.content_sha256 != content_sha256 => service.store.bundle_blocking(bundle)?,
        _ => None,
    };
    let earlier = earlier.and_then(|text| bundle::read(text.as_bytes()).ok());
    let sighting = Sighting { inspection, check: &check, content_sha256 };
    let events = advance(&mut state, &sighting, earlier.as_ref().map(|bundle| &bundle.capture));
    // A change must not be able to hide behind a spell of something that is no card.
    let is_a_card = inspection.report().card.as_ref().is_some_and(|card| card.shape.is_some());
    let is_first = check.up && state.bundle.is_none();
    let is_baseline = is_first || (is_a_card && events.iter().any(|event| event.event.has_two_sides()));
    let bundle =
        if is_baseline || !events.is_empty() { inspection.bundle().ok().as_deref().and_then(Packed::of) } else { None };
    Ok(Finished { check, events, bundle, is_baseline, state, interval: service.interval_of(&monitored.agent) })
}

fn record(service: &Service, claim: Claim, hook: Option<i64>, finished: &Finished) -> Result<(), StoreError> {
    let retention = i64::from(service.config.retention_days) * DAY;
    let Some(dropped) = service.store.record_blocking(claim, finished, retention)? else { return Ok(()) };
    if dropped > 0 {
        service.metrics.add(metrics::DROPPED_EVENTS, &[], dropped as f64);
        tracing::warn!(kind = "dropped", agent = claim.agent, events = dropped);
    }
    service.metrics.add(metrics::CHECKS, &[("result", if finished.check.up { "up" } else { "down" })], 1.0);
    for event in &finished.events {
        tracing::info!(kind = "event", agent = claim.agent, event = json!(event.event).as_str());
        service.couriers.wake(hook);
    }
    Ok(())
}
