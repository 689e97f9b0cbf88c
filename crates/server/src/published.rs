//! Reports that this service made and was asked to keep.

use crate::caller::Operator;
use crate::pages::{self, age, clock, fragment};
use crate::refusal::{Paging, Refusal, Result, json, json_text};
use crate::scan::Scanned;
use crate::store::record::{Published, ReportNote, Stored};
use crate::wording::ON_THE_SCANNER;
use crate::{Service, Shared, now, room, unguessable};
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::evidence::sensitivity::{Sensitivity, sensitivity};
use a2a_evidence_core::report::Report;
use a2a_evidence_core::text::visible;
use a2a_evidence_render::html::{ReportView, tone_class};
use a2a_evidence_render::listing::Listing;
use a2a_evidence_render::view;
use askama::Template;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokio::sync::Semaphore;

/// Reading is not subject to admission, and a stored report may be large.
static READERS: Semaphore = Semaphore::const_new(2);

/// One card with tens of thousands of findings must not fill the store.
const REPORT_BYTES: usize = 4 * 1024 * 1024;

const REPORTS_PER_PAGE: usize = 25;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Publication {
    pub permalink: String,
    /// Why it has no bundle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle_withheld: Option<String>,
}

#[derive(Template)]
#[template(path = "report-list.html")]
struct ReportList {
    reports: Vec<Published>,
    has_newer: bool,
    /// What the next page starts before.
    older: Option<i64>,
    used_bytes: i64,
    room_bytes: i64,
}

#[derive(Template)]
#[template(path = "published.html")]
struct PublishedView<'a> {
    id: &'a str,
    view: ReportView<'a>,
    has_bundle: bool,
    bundle_withheld: Option<String>,
}

/// Returns once the report is on disk. Blocks.
pub fn publish(service: &Service, scanned: &Scanned) -> Result<Publication> {
    let (inspection, report) = (&scanned.inspection, &scanned.report);
    let withheld = |why| Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, why));
    let bundle = match (inspection.bundle(), sensitivity(&inspection.collected().capture)) {
        (Err(_), _) | (_, Sensitivity::Secret) => {
            return withheld(
                "The report was not published, because the card, its keys or its URL holds a secret.".to_owned(),
            );
        }
        _ if scanned.holds_the_operators_files => Err("they would show the operator's policy or lock file"),
        (_, Sensitivity::Doubtful) => {
            Err("a URL in the card has a user name or a query value that could be a credential")
        }
        (_, Sensitivity::Unreadable) => Err("a document is not a JSON object, so a secret in it could go unnoticed"),
        (Ok(bundle), Sensitivity::None) => Ok(bundle),
    };
    let bundle_withheld =
        bundle.as_ref().err().map(|why| format!("The bundle and the card's text are left out, because {why}."));
    let note = ReportNote {
        ts: report.source.retrieved_at.as_second(),
        target: report.source.target.clone(),
        name: report.card.as_ref().and_then(|card| card.name.clone()),
        decision: report.decision,
        verdict: report.verdict(),
        bundle_withheld: bundle_withheld.clone(),
    };
    let stored = Stored { report: a2a_evidence_core::json::pretty(report), bundle: bundle.ok(), note };
    if stored.size() > REPORT_BYTES {
        return withheld(format!(
            "The report was not published, because with its bundle it is larger than {} MiB.",
            REPORT_BYTES >> 20
        ));
    }
    let id = unguessable();
    match service.store.publish_blocking(&id, &stored, service.config.store_bytes)? {
        true => Ok(Publication { permalink: format!("/r/{id}"), bundle_withheld }),
        false => Err(Refusal::new(
            StatusCode::INSUFFICIENT_STORAGE,
            "The report was not published, because the store is full. You can still scan without publishing.",
        )),
    }
}

async fn read(service: &Service, id: String, answer: fn(&str, Stored) -> Result<Response>) -> Result<Response> {
    let turn = READERS.acquire().await;
    let stored = service.store.report(id.clone()).await?.ok_or_else(|| Refusal::missing("report"))?;
    room::work_on(stored.size(), move || {
        let _turn = turn;
        Ok(([("x-robots-tag", "noindex")], answer(&id, stored)?).into_response())
    })
    .await?
}

pub async fn page(State(service): Shared, Path(id): Path<String>) -> Response {
    let page = read(&service, id, |id, stored| {
        let report: Report = serde_json::from_str(&stored.report).map_err(Refusal::internal)?;
        let bundle = stored.bundle.and_then(|text| bundle::read(text.as_bytes()).ok());
        let listing = bundle.as_ref().and_then(|bundle| Listing::of(&bundle.capture, &report));
        let body = PublishedView {
            id,
            view: ReportView { report: &report, listing, wording: ON_THE_SCANNER },
            bundle_withheld: stored.note.bundle_withheld,
            has_bundle: bundle.is_some(),
        };
        Ok(pages::page(&a2a_evidence_render::html::title(&report), "", &body))
    });
    page.await.unwrap_or_else(pages::refusal)
}

pub async fn report(State(service): Shared, Path(id): Path<String>) -> Result<Response> {
    read(&service, id, |_, stored| Ok(json_text(stored.report))).await
}

pub async fn bundle(State(service): Shared, Path(id): Path<String>) -> Result<Response> {
    read(&service, id, |_, stored| stored.bundle.map(json_text).ok_or_else(|| Refusal::missing("bundle"))).await
}

pub async fn list(State(service): Shared, _: Operator, uri: Uri) -> Result<Response> {
    let (before, limit) = Paging::of(&uri)?;
    Ok(json(&service.store.reports(before, limit).await?))
}

pub async fn list_view(State(service): Shared, _: Operator, uri: Uri) -> Result<Response> {
    let (before, _) = Paging::of(&uri)?;
    let mut reports = service.store.reports(before, REPORTS_PER_PAGE as u32 + 1).await?;
    let older = (reports.len() > REPORTS_PER_PAGE).then(|| reports[REPORTS_PER_PAGE - 1].position);
    reports.truncate(REPORTS_PER_PAGE);
    let (used_bytes, room_bytes) = (service.store.published_bytes().await?, service.config.store_bytes);
    Ok(fragment(&ReportList { reports, has_newer: before != i64::MAX, older, used_bytes, room_bytes }))
}

pub async fn delete(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let was_there = service.store.unpublish(id).await?;
    was_there.then_some(StatusCode::NO_CONTENT).ok_or_else(|| Refusal::missing("report"))
}

fn has_supplied_keys(report: &Report) -> bool {
    let mut keys = report.signature.iter().flat_map(|summary| &summary.signatures).flat_map(|signature| &signature.key);
    keys.any(|key| key.source == a2a_evidence_core::report::KeySource::Supplied)
}
