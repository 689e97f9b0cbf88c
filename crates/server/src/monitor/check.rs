//! One check of one agent, from the request to the store.

use super::changes::{Sighting, advance, content_sha256};
use super::setup::Setup;
use crate::store::record::{Check, DAY, Event, EventType, Monitored, Obstacle};
use crate::store::{Claim, Finished, Packed, StoreError};
use crate::wording::ON_THE_MONITOR;
use crate::{Service, metrics, now};
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::inspection::{Collected, Inspection};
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

/// Why a check was not stored, and the check if it came that far.
struct Lost(StoreError, Option<Box<Finished>>);

/// Where the store cannot even be told of a fault, the lease runs out and the check is claimed again.
pub async fn check(service: &Arc<Service>, claim: Claim) {
    let Ok(Some(monitored)) = service.store.agent(claim.agent).await else { return };
    let (interval, hook) = (service.interval_of(&monitored.agent), monitored.hook);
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
        let finished = judge(service, monitored, collected, ts).map_err(|error| Lost(error, None))?;
        record(service, claim, hook, finished.into())
    });
    let Err(Lost(mut error, mut unstored)) = judged.await else { return };
    drop(backlog);
    tracing::error!(kind = "error", agent = claim.agent, error = error.in_full());

    // The agent might change back before another check sees it. An absent database lets no new checks pile up.
    let is_worth_keeping = |finished: &Finished, error: &StoreError| {
        matches!(error, StoreError::Away(_)) || finished.events.iter().any(|event| event.security)
    };
    while let Some(finished) = unstored.take_if(|finished| is_worth_keeping(finished, &error)) {
        if !matches!(error, StoreError::Away(_)) {
            let _ = service.store.mark_lost(claim, error.to_string()).await;
        }
        sleep(PAUSE).await;
        match as_a_judge(service, move |service| record(service, claim, hook, finished)).await {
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

fn judge(service: &Service, monitored: Monitored, collected: Collected, ts: i64) -> Result<Finished, StoreError> {
    let (inspection, mut state): (&Inspection, _) = (&collected.judge(), monitored.state);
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

fn record(service: &Service, claim: Claim, hook: Option<i64>, finished: Box<Finished>) -> Result<(), Lost> {
    let dropped = match service.store.record_blocking(claim, &finished, i64::from(service.config.retention_days) * DAY)
    {
        Ok(Some(dropped)) => dropped,
        Ok(None) => return Ok(()),
        Err(error) => return Err(Lost(error, Some(finished))),
    };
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
