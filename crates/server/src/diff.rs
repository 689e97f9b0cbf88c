//! Comparisons on request.

use crate::caller::Caller;
use crate::highlight::Highlighter;
use crate::pages::fragment;
use crate::refusal::{Result, json, read_json};
use crate::subject::{Subject, Unparsed, collect, supplied_keys};
use crate::wording::{IN_THE_API, ON_THE_SCANNER};
use crate::{Service, Shared, room};
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::report::Comparison;
use a2a_evidence_net::Inspector;
use a2a_evidence_render::comparison;
use a2a_evidence_render::html::{prose, tone_class};
use askama::Template;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `old` and `new`")]
pub struct DiffRequest {
    old: Subject,
    new: Subject,
    /// The only public keys to verify with: a key set, or its text.
    #[schemars(with = "Option<serde_json::Value>")]
    jwks: Option<Unparsed>,
}

#[derive(Template)]
#[template(path = "comparison.html")]
struct ComparisonView<'a> {
    result: &'a Comparison,
    highlighter: Highlighter,
}

async fn diff(
    service: Arc<Service>,
    caller: Caller,
    body: Bytes,
    wording: Wording,
    answer: fn(&Comparison) -> Response,
) -> Result<Response> {
    let permit = caller.admit(&service).await?;
    let request: DiffRequest = read_json(&body)?;
    let inspector = Inspector { keys: supplied_keys(request.jwks)?, ..service.inspector.clone() };
    let (old, new) = (request.old.into_target("old.json", caller)?, request.new.into_target("new.json", caller)?);
    let (old, new) = tokio::join!(collect(&inspector, &old), collect(&inspector, &new));
    room::work_on(room::size_of_cards(&old) + room::size_of_cards(&new), move || {
        let _permit = permit;
        let mut comparison = new.changes_since(&old.capture);
        wording.reword_comparison(&mut comparison);
        answer(&comparison)
    })
    .await
}

pub async fn api(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    diff(service, caller, body, IN_THE_API, json).await
}

pub async fn view(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    let page = |result: &Comparison| fragment(&ComparisonView { result, highlighter: Highlighter::default() });
    diff(service, caller, body, ON_THE_SCANNER, page).await
}
