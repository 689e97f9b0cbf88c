//! The monitor as JSON.

use super::registration::Registration;
use super::watch::watch;
use crate::serve::caller::Operator;
use crate::serve::refusal::{Refusal, Result, json, json_text, read_json, read_query};
use crate::serve::store::record::{Monitored, Period};
use crate::serve::store::{agents, events, history};
use crate::serve::{Service, Shared, now};
use crate::text::redact_url;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;

#[derive(Deserialize)]
struct Paging {
    before: Option<i64>,
    limit: Option<u32>,
}

/// Every agent, with its last day.
pub async fn overview(service: &Service, now: i64) -> Result<Vec<(Monitored, Vec<Period>)>> {
    let with_periods = move |db: &Connection, monitored: Monitored| {
        history::periods(db, monitored.id, now).map(|day| (monitored, day))
    };
    service
        .store
        .read(move |db| agents::list(db)?.into_iter().map(|monitored| with_periods(db, monitored)).collect())
        .await
}

pub async fn find(service: &Service, id: &str) -> Result<Monitored> {
    let id = id.parse().unwrap_or_default();
    service.store.read(move |db| agents::get(db, id)).await?.ok_or_else(|| Refusal::missing("agent"))
}

fn describe(monitored: &Monitored, day: &[Period], now: i64) -> Value {
    let agent = &monitored.agent;
    json!({
        "id": monitored.id,
        "name": agent.name,
        "url": redact_url(&agent.url),
        "intervalSeconds": agent.interval_seconds,
        "probe": agent.probe,
        // A webhook's path is its secret.
        "webhook": agent.webhook.as_ref().map(|url| url.origin().ascii_serialization()),
        "webhookFormat": agent.webhook_format,
        "status": monitored.status(now),
        "uptime24h": Period::uptime(day),
        "lastCheck": monitored.state.last_check,
        "bundle": monitored.state.bundle,
    })
}

pub async fn list(State(service): Shared, _: Operator) -> Result<Response> {
    let now = now();
    Ok(json(&Value::from_iter(
        overview(&service, now).await?.iter().map(|(monitored, day)| describe(monitored, day, now)),
    )))
}

pub async fn add(State(service): Shared, _: Operator, body: Bytes) -> Result<Response> {
    let agent = read_json::<Registration>(&body)?.checked(service.config.min_interval)?;
    // A caller who hangs up must not leave an agent stored but unwatched.
    let saved = tokio::spawn(async move {
        let (monitored, is_new) = service.store.write(move |db| agents::save(db, &agent)).await?;
        let (id, now) = (monitored.id, now());
        let described = service
            .store
            .read(move |db| history::periods(db, id, now))
            .await
            .map(|day| describe(&monitored, &day, now));
        watch(&service, monitored, Duration::ZERO);
        Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, json(&described?)).into_response())
    });
    saved.await.map_err(Refusal::internal)?
}

pub async fn remove(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let id = find(&service, &id).await?.id;
    let removed = tokio::spawn(async move {
        service.store.write(move |db| agents::delete(db, id)).await?;
        service.watchers.stop(id);
        Ok(StatusCode::NO_CONTENT)
    });
    removed.await.map_err(Refusal::internal)?
}

type ReadPage<T> = fn(&Connection, i64, i64, u32) -> rusqlite::Result<Vec<T>>;

async fn page<T: serde::Serialize + Send + 'static>(
    service: &Service,
    id: &str,
    uri: &Uri,
    read: ReadPage<T>,
) -> Result<Response> {
    let (id, Paging { before, limit }) = (find(service, id).await?.id, read_query(uri)?);
    let (before, limit) = (before.unwrap_or(i64::MAX), limit.unwrap_or(200).min(5000));
    Ok(json(&service.store.read(move |db| read(db, id, before, limit)).await?))
}

pub async fn checks(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    page(&service, &id, &uri, history::checks).await
}

pub async fn events(State(service): Shared, _: Operator, Path(id): Path<String>, uri: Uri) -> Result<Response> {
    page(&service, &id, &uri, events::list).await
}

pub async fn bundle(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<Response> {
    let id = id.parse().unwrap_or_default();
    service
        .store
        .read(move |db| history::bundle(db, id))
        .await?
        .map(json_text)
        .ok_or_else(|| Refusal::missing("bundle"))
}
