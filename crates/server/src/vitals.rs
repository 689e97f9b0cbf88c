//! Whether the service can record, found out often enough to tell everyone soon.

use crate::refusal::{Refusal, Result, json};
use crate::store::StoreError;
use crate::{Service, Shared, lock, now, off_thread};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::time::{sleep, timeout};

const PULSE: Duration = Duration::from_secs(1);

/// A store that takes longer counts as away.
const PATIENCE: Duration = Duration::from_secs(15);

/// Why the service cannot record, as of the last beat.
pub type Vitals = tokio::sync::watch::Sender<Option<String>>;

/// What a replica claims from the store again and again.
#[derive(Clone, Copy)]
pub enum Chore {
    Checking,
    Delivering,
}

/// For each chore, why its last claim failed, when the store as a whole seems sound.
pub type ChoreFaults = Mutex<[Option<String>; 2]>;

impl Service {
    pub fn note_outcome<T>(&self, chore: Chore, outcome: std::result::Result<T, StoreError>) -> Option<T> {
        let own_fault = outcome.as_ref().err().filter(|error| matches!(error, StoreError::Failed(_)));
        lock(&self.chore_faults)[chore as usize] = own_fault.map(ToString::to_string);
        outcome.ok()
    }
    /// Why the service cannot record.
    pub fn fault(&self) -> Option<String> {
        self.store.fault().map(|fault| fault.to_string()).or_else(|| self.vitals.borrow().clone())
    }
}

pub async fn keep(service: Arc<Service>) {
    loop {
        let had_fault = service.store.fault().is_some();
        let beat = async {
            service.store.beat(now()).await;
            if had_fault && service.store.fault().is_none() && service.store.hurry_the_lost().await.is_ok() {
                service.watchers.wake();
            }
            service.store.any_lost_check().await.ok().flatten()
        };
        let other = timeout(PATIENCE, beat).await.unwrap_or_else(|_| Some("the database does not answer".to_owned()));
        let fault = service
            .store
            .fault()
            .map(|fault| fault.to_string())
            .or(other)
            .or_else(|| lock(&service.chore_faults).iter().flatten().next().cloned());
        if service.vitals.send_replace(fault.clone()).is_some() != fault.is_some() {
            let cause = service.store.fault().map(|fault| fault.in_full()).or(fault);
            tracing::warn!(kind = "store", recording = cause.is_none(), error = cause);
        }
        let own = service.clone();
        let _ = off_thread(move || own.config.standards.reload_lock()).await;
        sleep(PULSE).await;
    }
}

/// To restart a replica would not bring its database back.
pub async fn health(State(service): Shared) -> Result<Response> {
    if !service.store.is_shared() {
        service.store.published_bytes().await?;
    }
    Ok(json(&json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})))
}

pub async fn readiness(State(service): Shared) -> Result<Response> {
    // One agent's lost check must not take every replica out of service.
    let fault =
        if service.store.is_shared() { service.store.fault().map(|fault| fault.to_string()) } else { service.fault() };
    match fault {
        Some(fault) => {
            Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, format!("The service cannot record: {fault}.")))
        }
        None => Ok(json(&json!({"status": "ready"}))),
    }
}
