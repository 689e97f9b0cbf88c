//! Reports that this service made and was asked to keep.

use crate::caller::Operator;
use crate::pages::{self, age};
use crate::refusal::{Refusal, Result, json_text};
use crate::store::record::Stored;
use crate::wording::WORDING;
use crate::{Service, Shared, now, room, unguessable};
use a2a_evidence_core::evidence::bundle;
use a2a_evidence_core::evidence::sensitivity::{Sensitivity, sensitivity};
use a2a_evidence_core::inspection::Inspection;
use a2a_evidence_core::report::Report;
use a2a_evidence_render::html::ReportView;
use a2a_evidence_render::listing::Listing;
use askama::Template;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

/// Reading is not subject to admission, and a stored report may be large.
static READERS: Semaphore = Semaphore::const_new(2);

/// One card with tens of thousands of findings must not fill the store.
const REPORT_BYTES: usize = 4 * 1024 * 1024;

#[derive(Template)]
#[template(path = "published.html")]
struct PublishedView<'a> {
    id: &'a str,
    view: ReportView<'a>,
    has_bundle: bool,
}

/// Returns the permalink once the report is on disk. Blocks.
pub fn publish(service: &Service, inspection: &Inspection, report: &Report) -> Result<String> {
    let withheld = |why| Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, why));
    let bundle = match (inspection.bundle(), sensitivity(&inspection.collected().capture)) {
        (Ok(bundle), Sensitivity::None) => Some(bundle),
        (Ok(_), Sensitivity::Doubtful) => None,
        _ => {
            return withheld(
                "The report was not published, because the card, its keys or its URL holds a secret.".to_owned(),
            );
        }
    };
    let stored = Stored { report: a2a_evidence_core::json::pretty(report), bundle };
    if stored.size() > REPORT_BYTES {
        return withheld(format!(
            "The report was not published, because with its bundle it is larger than {} MiB.",
            REPORT_BYTES >> 20
        ));
    }
    let id = unguessable();
    match service.store.publish_blocking(&id, &stored, service.config.store_bytes)? {
        true => Ok(format!("/r/{id}")),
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
            view: ReportView { report: &report, listing, wording: WORDING },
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

pub async fn delete(State(service): Shared, _: Operator, Path(id): Path<String>) -> Result<StatusCode> {
    let was_there = service.store.unpublish(id).await?;
    was_there.then_some(StatusCode::NO_CONTENT).ok_or_else(|| Refusal::missing("report"))
}

fn has_supplied_keys(report: &Report) -> bool {
    let mut keys = report.signature.iter().flat_map(|summary| &summary.signatures).flat_map(|signature| &signature.key);
    keys.any(|key| key.source == a2a_evidence_core::report::KeySource::Supplied)
}
