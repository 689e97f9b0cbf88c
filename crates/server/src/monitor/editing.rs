//! The operator's requests that change the monitor.

use super::api::{describe, find};
use super::courier::test_webhook;
use super::registration::{amended_on_request, shown_url};
use super::setup::Setup;
use crate::caller::Operator;
use crate::refusal::{Refusal, Result, read_json};
use crate::store::Editor;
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

/// Other replicas find the change when they next look for work.
async fn edit<T: Send + 'static>(
    service: &Arc<Service>,
    work: impl FnOnce(&Service, &Editor) -> Result<T> + Send + 'static,
) -> Result<T> {
    let own = service.clone();
    let done = service.store.edit(move |editor| work(&own, editor)).await?;
    service.watchers.wake();
    service.couriers.review();
    Ok(done)
}

fn existing(editor: &Editor, id: i64) -> Result<Monitored> {
    editor.agent(id)?.ok_or_else(|| Refusal::missing("agent"))
}

fn save(service: &Service, editor: &Editor, old: Option<&Monitored>, members: Members) -> Result<Monitored> {
    let agent = amended_on_request(old.map(|old| &old.agent), members, service.config.min_interval)?;
    Setup::of(service, &agent).map_err(|error| Refusal::bad(format!("The settings cannot be used: {error:#}.")))?;
    let twin = editor.agent_named(&agent.url, &agent.name)?;
    if let Some(twin) = twin.filter(|twin| old.is_none_or(|old| old.id != twin.id)) {
        return Err(already_there(StatusCode::CONFLICT, &twin));
    }
    existing(editor, editor.save(old, &agent, Duration::ZERO)?)
}

fn already_there(status: StatusCode, Monitored { agent, .. }: &Monitored) -> Refusal {
    let (name, url) = (quote(&agent.name), quote(&shown_url(agent)));
    Refusal::new(
        status,
        format!("An agent named {name} is already monitored at {url}. Edit it, or choose another name."),
    )
}

pub async fn add(State(service): Shared, _: Operator, headers: HeaderMap, body: Bytes) -> Result<Response> {
    let members: Members = read_json(&body)?;
    let agent = amended_on_request(None, members.clone(), service.config.min_interval)?;
    let add = move |service: &Service, editor: &Editor| match editor.agent_named(&agent.url, &agent.name)? {
        Some(old) if headers.contains_key(IF_NONE_MATCH) => Err(already_there(StatusCode::PRECONDITION_FAILED, &old)),
        Some(old) => Ok((StatusCode::OK, save(service, editor, Some(&old), members)?)),
        None => Ok((StatusCode::CREATED, save(service, editor, None, members)?)),
    };
    let (status, saved) = edit(&service, add).await?;
    Ok((status, describe(&service, saved).await?).into_response())
}

pub async fn change(State(service): Shared, _: Operator, Path(id): Path<String>, body: Bytes) -> Result<Response> {
    let id = id.parse().unwrap_or_default();
    let saved =
        edit(&service, move |service, editor| save(service, editor, Some(&existing(editor, id)?), read_json(&body)?));
    describe(&service, saved.await?).await
}

pub async fn remove(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let id = id.parse().unwrap_or_default();
    edit(&service, move |_, editor| Ok(editor.remove(&existing(editor, id)?)?)).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn acknowledge(State(service): Shared, _: Operator, body: Bytes) -> Result<StatusCode> {
    let Acknowledgement { agents, through } = read_json(&body)?;
    service.store.acknowledge(agents, through).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn check_now(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    service.store.hurry(vec![find(&service, &id).await?.id]).await?;
    service.watchers.wake();
    Ok(StatusCode::ACCEPTED)
}

pub async fn test(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let hook = service.store.hook(find(&service, &id).await?.hook.unwrap_or_default()).await?;
    let hook = hook.ok_or_else(|| Refusal::missing("webhook"))?;
    let tested = tokio::spawn(async move { test_webhook(&service, hook).await });
    tested.await.map_err(Refusal::internal)?.map(|()| StatusCode::NO_CONTENT)
}
