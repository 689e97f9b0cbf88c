//! Inspections on request.

use super::caller::Caller;
use super::refusal::{Refusal, Result, json, read_json};
use super::subject::{CardText, Subject, Unparsed, supplied_keys};
use super::{Service, Shared, metrics, published, room};
use crate::capture::{Capture, SourceKind};
use crate::evidence::bundle;
use crate::evidence::secrets::{Sensitivity, sensitivity};
use crate::inspect::Inspector;
use crate::judge::{Listing, judge};
use crate::policy::Policy;
use crate::render::html::ReportView;
use crate::render::{self, view};
use crate::report::Report;
use crate::text::quote;
use askama::Template;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `target` or `card`")]
struct ScanRequest {
    target: Option<String>,
    card: Option<CardText>,
    card_base64: Option<String>,
    jwks: Option<Unparsed>,
    policy: Option<String>,
    #[serde(default)]
    require_signature: bool,
    #[serde(default)]
    publish: bool,
}

/// Each preset as it is, and with a signature required.
pub struct Presets([[Arc<Policy>; 2]; 3]);

struct Scanned {
    capture: Capture,
    policy: Arc<Policy>,
    report: Report,
}

type Publication = Option<Result<String>>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    permalink: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    publish_error: Option<String>,
}

/// The result, and the files that its buttons save.
#[derive(Serialize)]
struct Page {
    html: String,
    report: String,
    bundle: Option<String>,
}

#[derive(Template)]
#[template(path = "service/result.html")]
struct ResultView<'a> {
    view: ReportView<'a>,
    command: String,
    publication: Publication,
    has_bundle: bool,
    holds_a_secret: bool,
}

impl Presets {
    pub fn new() -> Self {
        Self(["default", "strict", "interop"].map(|name| {
            let preset = Policy::preset(name).expect("a listed preset");
            [preset.clone().into(), preset.requiring_signature().into()]
        }))
    }

    fn get(&self, name: &str, require_signature: bool) -> Result<Arc<Policy>> {
        let unknown = || Refusal::bad(format!("There is no preset {}. Use default, strict or interop.", quote(name)));
        Ok(self.0.iter().find(|pair| pair[0].name == name).ok_or_else(unknown)?[usize::from(require_signature)].clone())
    }
}

/// The permit moves into each piece of work, so a caller who hangs up does not free it early.
async fn scan(
    service: Arc<Service>,
    caller: Caller,
    body: Bytes,
    answer: fn(&Scanned, Publication) -> Result<Response>,
) -> Result<Response> {
    let permit = caller.admit(&service)?;
    let request: ScanRequest = read_json(&body)?;
    let policy = service.presets.get(request.policy.as_deref().unwrap_or("default"), request.require_signature)?;
    let inspector = Inspector { policy, keys: supplied_keys(request.jwks)?, ..service.inspector.clone() };
    let capture = Subject { target: request.target, card: request.card, card_base64: request.card_base64 }
        .collect("card.json", &inspector, caller)
        .await?;
    room::work_on(room::size_of_cards(&capture), move || {
        let _permit = permit;
        let scanned = Scanned { report: judge(&capture, &inspector.policy), capture, policy: inspector.policy };
        service.metrics.add(metrics::INSPECTIONS, &[("result", &view::outcome(&scanned.report).0.to_lowercase())], 1.0);
        answer(
            &scanned,
            request.publish.then(|| published::publish(&service, &scanned.capture, &scanned.policy, &scanned.report)),
        )
    })
    .await?
}

pub async fn api(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    scan(service, caller, body, |scanned, publication| {
        let (permalink, publish_error) = match publication.transpose() {
            Ok(permalink) => (permalink, None),
            Err(refusal) if refusal.status == StatusCode::UNPROCESSABLE_ENTITY => (None, Some(refusal.to_string())),
            Err(refusal) => return Err(refusal),
        };
        Ok(json(&Answer { report: &scanned.report, permalink, publish_error }))
    })
    .await
}

pub async fn view(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    scan(service, caller, body, |Scanned { capture, policy, report }, publication| {
        let bundle = bundle::write(capture, policy, report).ok();
        let result = ResultView {
            view: ReportView { report, listing: Listing::of(capture, report) },
            command: command(capture, policy),
            publication,
            has_bundle: bundle.is_some(),
            holds_a_secret: sensitivity(capture) == Sensitivity::Secret,
        };
        Ok(json(&Page { html: result.to_string(), report: render::json::pretty(report), bundle }))
    })
    .await
}

/// The command line that gives the same report.
fn command(capture: &Capture, policy: &Policy) -> String {
    let target = match capture.kind {
        SourceKind::Url => format!("'{}'", capture.target.replace('\'', "%27")),
        _ => capture.target.clone(),
    };
    let flags = [
        capture.supplied_keys.as_ref().map(|_| " --jwks jwks.json".to_owned()),
        (policy.name != "default").then(|| format!(" --policy {}", policy.name)),
        policy.settings().require_signature.then(|| " --require-signature".to_owned()),
    ];
    format!("a2a-evidence scan {target}{}", flags.into_iter().flatten().collect::<String>())
}
