//! The operator's requests that change the monitor.

use super::api::{describe, find};
use super::registration::{amended_on_request, shown_url};
use super::setup::Setup;
use super::watch::watch;
use super::{courier, test_webhook};
use crate::caller::Operator;
use crate::refusal::{Refusal, Result, read_json};
use crate::store::record::{Members, Monitored};
use crate::{Service, Shared};
use a2a_evidence_core::text::quote;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::IF_NONE_MATCH;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;
use std::time::Duration;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `agents` and `through`")]
pub struct Acknowledgement {
    /// Their IDs.
    agents: Vec<i64>,
    /// The ID of the newest event that you have seen. Later ones stay unacknowledged.
    through: i64,
}

/// One at a time, and to the end even if the caller hangs up, so that the store and the tasks never disagree.
async fn alone<T: Send + 'static>(
    service: Arc<Service>,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let task = tokio::spawn(async move {
        let _only_edit = service.watchers.editing.lock().await;
        work.await
    });
    task.await.map_err(Refusal::internal)?
}

async fn save(service: &Arc<Service>, old: Option<Monitored>, members: Members) -> Result<Response> {
    let agent = amended_on_request(old.as_ref().map(|old| &old.agent), members, service.config.min_interval)?;
    Setup::of(service, &agent).map_err(|error| Refusal::bad(format!("The settings cannot be used: {error:#}.")))?;
    let twin = service.store.agent_named(agent.url.clone(), agent.name.clone()).await?;
    if let Some(twin) = twin.filter(|twin| old.as_ref().is_none_or(|old| old.id != twin.id)) {
        return Err(already_there(StatusCode::CONFLICT, &twin));
    }
    let old_hook = old.as_ref().and_then(|old| old.hook);
    let saved = service.store.save_agent(old, agent).await?;
    watch(service, &saved, Duration::ZERO);
    courier::reconcile(service, saved.hook).await?;
    courier::reconcile(service, old_hook).await?;
    describe(service, saved).await
}

fn already_there(status: StatusCode, Monitored { agent, .. }: &Monitored) -> Refusal {
    let (name, url) = (quote(&agent.name), quote(&shown_url(agent)));
    Refusal::new(
        status,
        format!("An agent named {name} is already monitored at {url}. Edit it, or choose another name."),
    )
}

pub async fn add(State(service): Shared, _: Operator, headers: HeaderMap, body: Bytes) -> Result<Response> {
    alone(service.clone(), async move {
        let members: Members = read_json(&body)?;
        let agent = amended_on_request(None, members.clone(), service.config.min_interval)?;
        match service.store.agent_named(agent.url, agent.name).await? {
            Some(old) if headers.contains_key(IF_NONE_MATCH) => {
                Err(already_there(StatusCode::PRECONDITION_FAILED, &old))
            }
            Some(old) => save(&service, Some(old), members).await,
            None => Ok((StatusCode::CREATED, save(&service, None, members).await?).into_response()),
        }
    })
    .await
}

pub async fn change(State(service): Shared, _: Operator, Path(id): Path<String>, body: Bytes) -> Result<Response> {
    alone(service.clone(), async move { save(&service, Some(find(&service, &id).await?), read_json(&body)?).await })
        .await
}

pub async fn remove(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    alone(service.clone(), async move {
        let old = find(&service, &id).await?;
        let (id, hook) = (old.id, old.hook);
        service.store.remove_agent(old).await?;
        service.watchers.stop(id);
        courier::reconcile(&service, hook).await.map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

pub async fn acknowledge(State(service): Shared, _: Operator, body: Bytes) -> Result<StatusCode> {
    let Acknowledgement { agents, through } = read_json(&body)?;
    service.store.acknowledge(agents, through).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn check_now(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    service.watchers.hurry(find(&service, &id).await?.id);
    Ok(StatusCode::ACCEPTED)
}

pub async fn test(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let hook = service.store.hook(find(&service, &id).await?.hook.unwrap_or_default()).await?;
    let hook = hook.ok_or_else(|| Refusal::missing("webhook"))?;
    let tested = tokio::spawn(async move { test_webhook(&service, hook).await });
    tested.await.map_err(Refusal::internal)?.map(|()| StatusCode::NO_CONTENT)
}
