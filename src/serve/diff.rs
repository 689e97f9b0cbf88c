//! Comparisons on request.

use super::caller::Caller;
use super::refusal::{Result, json, read_json};
use super::subject::{Subject, Unparsed, supplied_keys};
use super::{Service, Shared, room};
use crate::inspect::Inspector;
use crate::judge::compare;
use crate::render::comparison;
use crate::render::html::{prose, tone_class};
use crate::report::Comparison;
use crate::text::visible;
use askama::Template;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `old` and `new`")]
struct DiffRequest {
    old: Subject,
    new: Subject,
    jwks: Option<Unparsed>,
}

#[derive(Template)]
#[template(path = "service/comparison.html")]
struct ComparisonView<'a> {
    result: &'a Comparison,
}

async fn diff(
    service: Arc<Service>,
    caller: Caller,
    body: Bytes,
    answer: fn(&Comparison) -> Response,
) -> Result<Response> {
    let permit = caller.admit(&service)?;
    let request: DiffRequest = read_json(&body)?;
    let inspector = Inspector { keys: supplied_keys(request.jwks)?, ..service.inspector.clone() };
    let (old, new) = tokio::try_join!(
        request.old.collect("old.json", &inspector, caller),
        request.new.collect("new.json", &inspector, caller)
    )?;
    room::work_on(room::size_of_cards(&old) + room::size_of_cards(&new), move || {
        let _permit = permit;
        answer(&compare(&old, &new, &inspector.policy))
    })
    .await
}

pub async fn api(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    diff(service, caller, body, json).await
}

pub async fn view(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    diff(service, caller, body, |result| json(&json!({"html": ComparisonView { result }.to_string()}))).await
}
