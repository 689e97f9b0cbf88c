//! Whether the service can record, found out often enough to tell everyone soon.

use crate::refusal::{Refusal, Result, json};
use crate::{Service, Shared, monitor, now, off_thread};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{sleep, timeout};

const PULSE: Duration = Duration::from_secs(1);

/// A store that takes longer counts as away.
const PATIENCE: Duration = Duration::from_secs(15);

/// Why the service cannot record, as of the last beat.
pub type Vitals = tokio::sync::watch::Sender<Option<String>>;

impl Service {
    /// Why the service cannot record.
    pub fn fault(&self) -> Option<String> {
        self.store.fault().map(|fault| fault.to_string()).or_else(|| self.vitals.borrow().clone())
    }
}

pub async fn keep(service: Arc<Service>) {
    loop {
        let had_fault = service.store.fault().is_some();
        let is_stalled = timeout(PATIENCE, service.store.beat(now())).await.is_err();
        let fault = service.store.fault().map(|fault| fault.to_string());
        if had_fault && fault.is_none() {
            monitor::repeat_lost_checks(&service);
        }
        let stall = is_stalled.then(|| "the database does not answer".to_owned());
        let fault = fault.or(stall).or_else(|| service.watchers.any_lost_check());
        if service.vitals.send_replace(fault.clone()).is_some() != fault.is_some() {
            tracing::warn!(kind = "store", recording = fault.is_none(), error = fault);
        }
        let own = service.clone();
        let _ = off_thread(move || own.config.standards.reload_lock()).await;
        sleep(PULSE).await;
    }
}

pub async fn health(State(service): Shared) -> Result<Response> {
    service.store.published_bytes().await?;
    Ok(json(&json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")})))
}

pub async fn readiness(State(service): Shared) -> Result<Response> {
    match service.fault() {
        Some(fault) => {
            Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, format!("The service cannot record: {fault}.")))
        }
        None => Ok(json(&json!({"status": "ready"}))),
    }
}
