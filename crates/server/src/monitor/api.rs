//! The monitor as JSON.

use super::registration::Registration;
use super::watch::watch;
use crate::caller::Operator;
use crate::refusal::{Refusal, Result, json, json_text, read_json, read_query};
use crate::store::record::{Check, Monitored, Period, Status, WebhookFormat};
use crate::{Service, Shared, now};
use a2a_evidence_core::secrets::redact_url;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Deserialize)]
struct Paging {
    before: Option<i64>,
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Agent")]
pub struct AgentSummary {
    id: i64,
    name: String,
    url: String,
    interval_seconds: u32,
    probe: bool,
    /// Its origin only, since a webhook's path is its secret.
    webhook: Option<String>,
    webhook_format: WebhookFormat,
    status: Status,
    /// The percentage of the last day's checks that found it up.
    uptime24h: Option<f64>,
    last_check: Option<Check>,
    /// Of the last change.
    bundle: Option<i64>,
}

pub async fn find(service: &Service, id: &str) -> Result<Monitored> {
    service.store.agent(id.parse().unwrap_or_default()).await?.ok_or_else(|| Refusal::missing("agent"))
}

fn describe(monitored: &Monitored, day: &[Period], now: i64) -> AgentSummary {
    let agent = &monitored.agent;
    AgentSummary {
        id: monitored.id,
        name: agent.name.clone(),
        url: redact_url(&agent.url).into(),
        interval_seconds: agent.interval_seconds,
        probe: agent.probe,
        webhook: agent.webhook.as_ref().map(|url| url.origin().ascii_serialization()),
        webhook_format: agent.webhook_format,
        status: monitored.status(now),
        uptime24h: Period::uptime(day),
        last_check: monitored.state.last_check.clone(),
        bundle: monitored.state.bundle,
    }
}

pub async fn list(State(service): Shared, _: Operator) -> Result<Response> {
    let now = now();
    let agents = service.store.overview(now).await?;
    Ok(json(&agents.iter().map(|(monitored, day)| describe(monitored, day, now)).collect::<Vec<_>>()))
}

pub async fn add(State(service): Shared, _: Operator, body: Bytes) -> Result<Response> {
    let agent = read_json::<Registration>(&body)?.checked(service.config.min_interval)?;
    // A caller who hangs up must not leave an agent stored but unwatched.
    let saved = tokio::spawn(async move {
        let (monitored, is_new) = service.store.register(agent).await?;
        let now = now();
        let described = service.store.last_day(monitored.id, now).await.map(|day| describe(&monitored, &day, now));
        watch(&service, monitored, Duration::ZERO);
        Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, json(&described?)).into_response())
    });
    saved.await.map_err(Refusal::internal)?
}

pub async fn remove(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let id = find(&service, &id).await?.id;
    let removed = tokio::spawn(async move {
        service.store.unregister(id).await?;
        service.watchers.stop(id);
        Ok(StatusCode::NO_CONTENT)
    });
    removed.await.map_err(Refusal::internal)?
}

impl Paging {
    /// What to start before, and how many to give.
    fn of(uri: &Uri) -> Result<(i64, u32)> {
        let Self { before, limit } = read_query(uri)?;
        Ok((before.unwrap_or(i64::MAX), limit.unwrap_or(200).min(5000)))
    }
}

pub async fn checks(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    let (id, (before, limit)) = (find(&service, &id).await?.id, Paging::of(&uri)?);
    Ok(json(&service.store.checks(id, before, limit).await?))
}

pub async fn events(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    let (id, (before, limit)) = (find(&service, &id).await?.id, Paging::of(&uri)?);
    Ok(json(&service.store.events(id, before, limit).await?))
}

pub async fn bundle(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<Response> {
    service.store.bundle(id.parse().unwrap_or_default()).await?.map(json_text).ok_or_else(|| Refusal::missing("bundle"))
}
