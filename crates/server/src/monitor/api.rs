//! The monitor as JSON.

use super::health::{Health, Standing, Status, standings};
use super::registration::{shown_url, shown_webhook};
use crate::caller::Operator;
use crate::refusal::{Paging, Refusal, Result, json, json_text};
use crate::store::record::{Check, CredentialSources, HookState, Monitored, Period, WebhookFormat};
use crate::{Service, Shared, now, off_thread};
use axum::extract::{Path, State};
use axum::http::Uri;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::HashMap;
use std::path::PathBuf;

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
    webhook_state: Option<HookState>,
    policy: Option<String>,
    /// The text of its key set.
    jwks: Option<String>,
    require_signature: bool,
    skip_lock: bool,
    credentials: Option<CredentialSources>,
    /// From the agents file.
    policy_file: Option<PathBuf>,
    jwks_file: Option<PathBuf>,
    baseline_file: Option<PathBuf>,
    health: Health,
    /// Why it is not healthy.
    reason: Option<String>,
    /// Security changes.
    unacknowledged: u32,
    status: Status,
    /// The percentage of the last day's checks that found it up.
    uptime24h: Option<f64>,
    /// The percentage that it passed.
    passing24h: Option<f64>,
    last_check: Option<Check>,
    /// Of the last change.
    bundle: Option<i64>,
}

impl AgentSummary {
    fn of(standing: Standing, day: &[Period], webhook_state: Option<HookState>) -> Self {
        let (health, reason, status) = (standing.health(), standing.reason(), standing.status());
        let Monitored { id, agent, state, unacknowledged, .. } = standing.monitored;
        Self {
            url: shown_url(&agent),
            webhook: shown_webhook(&agent),
            name: agent.name,
            interval_seconds: agent.interval_seconds,
            probe: agent.probe,
            webhook_format: agent.webhook_format,
            policy: agent.policy,
            jwks: agent.jwks,
            require_signature: agent.require_signature,
            skip_lock: agent.skip_lock,
            credentials: agent.credentials,
            policy_file: agent.policy_file,
            jwks_file: agent.jwks_file,
            baseline_file: agent.baseline_file,
            uptime24h: Period::share(day, |period| period.up),
            passing24h: Period::share(day, Period::passed),
            last_check: state.last_check,
            bundle: state.bundle,
            id,
            webhook_state,
            health,
            reason,
            unacknowledged,
            status,
        }
    }
}

pub async fn find(service: &Service, id: &str) -> Result<Monitored> {
    service.store.agent(id.parse().unwrap_or_default()).await?.ok_or_else(|| Refusal::missing("agent"))
}

pub async fn describe(service: &Service, monitored: Monitored) -> Result<Response> {
    let now = now();
    let day = service.store.last_days(vec![monitored.id], now).await?.remove(0);
    let hook = service.store.hook(monitored.hook.unwrap_or_default()).await?;
    Ok(json(&AgentSummary::of(Standing::of(service, monitored, now), &day, hook.map(|hook| hook.state))))
}

pub async fn list(State(service): Shared, _: Operator) -> Result<Response> {
    let now = now();
    let (standings, mut days) = (standings(&service, now).await?, service.store.day_totals(now).await?);
    let hooks: HashMap<_, _> =
        service.store.hooks().await?.into_iter().map(|hook| (Some(hook.id), hook.state)).collect();
    let summary = move |standing: Standing| {
        let (day, hook) = (days.remove(&standing.monitored.id), hooks.get(&standing.monitored.hook).cloned());
        AgentSummary::of(standing, day.as_slice(), hook)
    };
    off_thread(move || json(&standings.into_iter().map(summary).collect::<Vec<_>>())).await
}

pub async fn get(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<Response> {
    describe(&service, find(&service, &id).await?).await
}

pub async fn checks(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    let (id, (before, limit)) = (find(&service, &id).await?.id, Paging::of(&uri)?);
    Ok(json(&service.store.checks(id, before, limit).await?))
}

pub async fn events(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    let (id, (before, limit)) = (find(&service, &id).await?.id, Paging::of(&uri)?);
    Ok(json(&service.store.events(Some(id), before, limit).await?))
}

pub async fn bundle(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<Response> {
    service.store.bundle(id.parse().unwrap_or_default()).await?.map(json_text).ok_or_else(|| Refusal::missing("bundle"))
}
