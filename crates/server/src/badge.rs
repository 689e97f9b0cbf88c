//! A grade or a verdict as an image. Whatever goes wrong, the answer is one.

use crate::caller::{Caller, web_url};
use crate::monitor::health::Standing;
use crate::refusal::{Refusal, Result, read_query};
use crate::store::record::Check;
use crate::{Service, Shared, now, room};
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::report::{Decision, Grade, Report, Verdict};
use a2a_evidence_render::badge::{self, Badge};
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use moka::future::Cache;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use url::{Url, form_urlencoded};

pub const LIFETIME: Duration = Duration::from_secs(300);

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

/// What a badge knows of a card.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Shown {
    Unknown,
    Unreachable,
    Judged(Decision, Grade, Verdict),
}

/// Those that are being made, so that requests for one share the work.
pub type Badges = Cache<String, Shown>;

impl Shown {
    pub fn of(report: &Report) -> Self {
        Self::from_parts(report.decision, report.grade, report.verdict())
    }

    fn from_parts(decision: Option<Decision>, grade: Option<Grade>, verdict: Option<Verdict>) -> Self {
        match (decision, grade, verdict) {
            (Some(decision), Some(grade), Some(verdict)) => Self::Judged(decision, grade, verdict),
            _ => Self::Unreachable,
        }
    }
}

/// What the operator may reach is not shown to visitors.
fn id_of(url: &Url, caller: Caller) -> String {
    sha256_hex(format!("{} {url}", caller == Caller::Operator).as_bytes())
}

pub fn path(url: &Url) -> String {
    format!("/api/badge?url={}", form_urlencoded::byte_serialize(url.as_str().as_bytes()).collect::<String>())
}

/// A scan that a badge would only repeat renews it.
pub async fn remember(service: &Service, caller: Caller, url: Url, shown: Shown) {
    if service.store.fault().is_none() {
        let _ = service.store.keep_badge(id_of(&url, caller), shown).await;
    }
}

/// Requests for one badge share one inspection, which only the first must be admitted to.
async fn inspect(service: Arc<Service>, caller: Caller, url: Url) -> Result<Shown> {
    let id = id_of(&url, caller);
    let first_request = async {
        if let Some(shown) = service.store.badge(id.clone()).await? {
            return Ok(shown);
        }
        let _permit = caller.admit(&service).await?;
        let collected = Box::pin(service.inspector.collect(&caller.target(url))).await;
        let shown =
            room::work_on(room::size_of_cards(&collected), move || Shown::of(collected.judge().report())).await?;
        Ok(service.store.keep_badge(id.clone(), shown).await.map(|()| shown)?)
    };
    let shown = service.badges.try_get_with_by_ref(&id, first_request).await.map_err(Arc::unwrap_or_clone);
    service.badges.invalidate(&id).await;
    shown
}

async fn look_up(service: Arc<Service>, caller: Caller, url: Url) -> Result<Shown> {
    let monitored = service.store.agents_at(url.clone()).await?;
    let standings = monitored.into_iter().map(|monitored| Standing::of(&service, monitored, now()));
    match standings.min_by_key(Standing::health).map(|worst| worst.check().cloned()) {
        Some(Some(Check { decision, grade, verdict, .. })) => Ok(Shown::from_parts(decision, grade, verdict)),
        Some(None) => Ok(Shown::Unknown),
        // A caller who hangs up does not cancel what others wait for.
        None => tokio::spawn(inspect(service, caller, url)).await.map_err(Refusal::internal)?,
    }
}

pub async fn badge(State(service): Shared, caller: Result<Caller>, uri: Uri) -> Response {
    let request = read_query::<Request>(&uri);
    let show = request.as_ref().map_or(Show::Grade, |request| request.show);
    let audience = if matches!(caller, Ok(Caller::Operator)) { "private" } else { "public" };
    let shown = async { look_up(service, caller?, web_url(&request?.url)?).await }.await;
    let label = if matches!(show, Show::Grade) { badge::GRADE } else { badge::SIGNATURE };
    let image = |badge: Badge| ([(CONTENT_TYPE, "image/svg+xml")], badge.to_string());
    match shown {
        Ok(shown) => {
            let caching = format!("{audience}, max-age={}", LIFETIME.as_secs());
            ([(CACHE_CONTROL, caching)], image(draw(show, label, shown))).into_response()
        }
        Err(refusal) if refusal.status.is_client_error() && refusal.status != StatusCode::TOO_MANY_REQUESTS => {
            (refusal.status, image(Badge::neutral(label, "bad request"))).into_response()
        }
        // GitHub's image proxy shows nothing for any other status. It is not cached, so the next view may do better.
        Err(refusal) => {
            let retry_after = refusal.retry_after.map(|seconds| [(RETRY_AFTER, seconds)]);
            (retry_after, image(Badge::neutral(label, "try later"))).into_response()
        }
    }
}

fn draw(show: Show, label: &'static str, shown: Shown) -> Badge {
    match (show, shown) {
        (_, Shown::Unknown) => Badge::neutral(label, "unknown"),
        (_, Shown::Unreachable) => Badge::neutral(label, "unreachable"),
        // An unapproved change, or a missing signature, fails a card without lowering its grade.
        (Show::Grade, Shown::Judged(Decision::Fail, Grade::A | Grade::B | Grade::C, _)) => Badge::failing(),
        (Show::Grade, Shown::Judged(_, grade, _)) => Badge::of_grade(grade),
        (Show::Signature, Shown::Judged(.., verdict)) => Badge::of_verdict(verdict),
    }
}
