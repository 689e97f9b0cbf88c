//! One check of one agent, from the request to the store.

use super::changes::{Sighting, advance, content_sha256};
use super::setup::Setup;
use crate::store::record::{Agent, Check, DAY, EventType};
use crate::store::{Finished, Packed, StoreError};
use crate::wording::ON_THE_MONITOR;
use crate::{Service, metrics, now};
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_net::Inspector;
use serde_json::json;
use std::sync::Arc;
use tokio::sync::{OwnedMutexGuard, Semaphore};

/// Bounds the memory that hostile cards can take, and leaves the processor to visitors too.
static JUDGES: Semaphore = Semaphore::const_new(4);

/// A check that saw a security change and could not be stored, with its time. It is stored before any later one.
pub type Unrecorded = Option<Box<(Inspection, i64)>>;

/// `only_check` is held until the result is stored, even if this is cancelled.
pub async fn check(
    service: &Arc<Service>,
    id: i64,
    agent: &Agent,
    Setup { inspector, target }: &Setup,
    mut only_check: OwnedMutexGuard<Unrecorded>,
) -> Result<(), StoreError> {
    let (inspector, ts) =
        (Inspector { lock: service.config.standards.lock(agent.skip_lock), ..inspector.clone() }, now());
    let collected = match agent.probe {
        true => a2a_evidence_probe::collect(&inspector, target, &a2a_evidence_probe::Options::default()).await,
        false => inspector.collect(target).await,
    };
    let (service, turn) = (service.clone(), JUDGES.acquire().await);
    let stored = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        if let Some((earlier, ts)) = only_check.as_deref() {
            record(&service, id, earlier, *ts).map_err(|lost| lost.error)?;
            *only_check = None;
        }
        let inspection = collected.judge();
        record(&service, id, &inspection, ts).map_err(|lost| {
            *only_check = lost.saw_a_security_change.then(|| Box::new((inspection, ts)));
            lost.error
        })
    });
    stored.await.map_err(|error| StoreError::Failed(error.to_string()))?
}

struct Lost {
    error: StoreError,
    saw_a_security_change: bool,
}

impl From<StoreError> for Lost {
    fn from(error: StoreError) -> Self {
        Self { error, saw_a_security_change: false }
    }
}

fn record(service: &Service, id: i64, inspection: &Inspection, ts: i64) -> Result<(), Lost> {
    let mut check = Check::of(inspection.report(), ts);
    check.detail = check.detail.map(|detail| ON_THE_MONITOR.apply(&detail).into_owned());
    let content_sha256 = content_sha256(&inspection.collected().capture);
    let Some(monitored) = service.store.agent_blocking(id)? else { return Ok(()) };
    if monitored.is_damaged {
        return Err(
            StoreError::Failed(format!("the row of agent {id} cannot be read; edit that agent and save")).into()
        );
    }
    let mut state = monitored.state;
    let earlier = match state.bundle {
        Some(bundle) if check.up && state.content_sha256 != content_sha256 => service.store.bundle_blocking(bundle)?,
        _ => None,
    };
    let earlier = earlier.and_then(|text| bundle::read(text.as_bytes()).ok());
    let sighting = Sighting { inspection, check: &check, content_sha256 };
    let events = advance(&mut state, &sighting, earlier.as_ref().map(|bundle| &bundle.capture));
    let types: Vec<EventType> = events.iter().map(|event| event.event).collect();
    // A change must not be able to hide behind a spell of something that is no card.
    let is_a_card = inspection.report().card.as_ref().is_some_and(|card| card.shape.is_some());
    let is_first = check.up && state.bundle.is_none();
    let is_baseline = is_first || (is_a_card && types.iter().any(|event| event.has_two_sides()));
    let bundle =
        if is_baseline || !events.is_empty() { inspection.bundle().ok().as_deref().and_then(Packed::of) } else { None };

    let (result, retention) = (if check.up { "up" } else { "down" }, i64::from(service.config.retention_days) * DAY);
    let saw_a_security_change = events.iter().any(|event| event.security);
    let stored = service.store.record_blocking(id, Finished { check, events, bundle, is_baseline, state }, retention);
    let dropped = stored.map_err(|error| Lost { error, saw_a_security_change })?;
    if dropped > 0 {
        service.metrics.add(metrics::DROPPED_EVENTS, &[], dropped as f64);
        tracing::warn!(kind = "dropped", agent = id, events = dropped);
    }
    service.metrics.add(metrics::CHECKS, &[("result", result)], 1.0);
    for event in &types {
        tracing::info!(kind = "event", agent = id, event = json!(event).as_str());
        service.couriers.wake(monitored.hook);
    }
    Ok(())
}
