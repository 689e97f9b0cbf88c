//! A grade or a verdict as an image.

use crate::caller::{Caller, web_url};
use crate::refusal::{Refusal, Result, read_query};
use crate::store::record::Check;
use crate::{Service, Shared, now, room};
use a2a_evidence_core::limits;
use a2a_evidence_render::badge::{self, Badge};
use axum::extract::State;
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use serde::Deserialize;
use std::sync::Arc;
use std::time::Duration;
use url::Url;

const LIFETIME: Duration = Duration::from_secs(300);

#[derive(Deserialize)]
struct Request {
    url: String,
    #[serde(default)]
    show: Show,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Show {
    #[default]
    Grade,
    #[serde(alias = "verdict")]
    Signature,
}

/// The URL, and whether the operator asked: what they may reach is not shown to visitors.
type Key = (Url, bool);
pub type Badges = Cache<Key, Check>;

pub fn cache() -> Badges {
    let cache = Cache::builder().eviction_policy(EvictionPolicy::lru());
    cache.max_capacity(limits::BADGES as u64).time_to_live(LIFETIME).build()
}

/// Requests for one badge share one inspection, which only the first must be admitted to.
async fn inspect(service: Arc<Service>, caller: Caller, url: Url) -> Result<Check> {
    let key = (url.clone(), caller == Caller::Operator);
    let first_check = async {
        let (_permit, started) = (caller.admit(&service)?, now());
        let collected = Box::pin(service.inspector.collect(&caller.target(url))).await;
        room::work_on(room::size_of_cards(&collected), move || Check::of(collected.judge().report(), started)).await
    };
    service.badges.try_get_with(key, first_check).await.map_err(Arc::unwrap_or_clone)
}

pub async fn badge(State(service): Shared, caller: Caller, uri: Uri) -> Result<Response> {
    let Request { url, show } = read_query(&uri)?;
    let (url, is_operator) = (web_url(&url)?, caller == Caller::Operator);
    let check = match service.store.agent_at(url.clone()).await? {
        Some(monitored) => monitored.current_check(now()).cloned(),
        // A caller who hangs up does not cancel what others wait for.
        None => Some(tokio::spawn(inspect(service, caller, url)).await.map_err(Refusal::internal)??),
    };
    let caching = format!("{}, max-age={}", if is_operator { "private" } else { "public" }, LIFETIME.as_secs());
    Ok(([(CONTENT_TYPE, "image/svg+xml"), (CACHE_CONTROL, &caching)], draw(show, check).to_string()).into_response())
}

fn draw(show: Show, check: Option<Check>) -> Badge {
    let decided = check.map(|check| check.decision.and(check.grade.zip(check.verdict)));
    let label = if matches!(show, Show::Grade) { badge::GRADE } else { badge::SIGNATURE };
    match (show, decided) {
        (_, None) => Badge::neutral(label, "unknown"),
        (_, Some(None)) => Badge::neutral(label, "unreachable"),
        (Show::Grade, Some(Some((grade, _)))) => Badge::of_grade(grade),
        (Show::Signature, Some(Some((_, verdict)))) => Badge::of_verdict(verdict),
    }
}
