//! Inspections on request.

use crate::caller::Caller;
use crate::refusal::{Refusal, Result, json, read_json};
use crate::subject::{CardText, Subject, Unparsed, supplied_keys};
use crate::wording::WORDING;
use crate::{Service, Shared, metrics, published, room};
use a2a_evidence_core::capture::Capture;
use a2a_evidence_core::evidence::sensitivity::{Sensitivity, sensitivity};
use a2a_evidence_core::inspection::{Collected, Inspection};
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::{Report, SourceKind};
use a2a_evidence_core::secrets;
use a2a_evidence_core::text::quote;
use a2a_evidence_net::Inspector;
use a2a_evidence_render::html::ReportView;
use a2a_evidence_render::listing::Listing;
use a2a_evidence_render::view;
use askama::Template;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `target` or `card`")]
#[schemars(extend("oneOf" = [{"required": ["target"]}, {"required": ["card"]}, {"required": ["cardBase64"]}]))]
pub struct ScanRequest {
    /// An HTTP or HTTPS URL, or a bare host.
    target: Option<String>,
    /// The card's text.
    #[schemars(with = "Option<String>")]
    card: Option<CardText>,
    /// A file's exact bytes.
    card_base64: Option<String>,
    /// The only public keys to verify with: a key set, or its text.
    #[schemars(with = "Option<serde_json::Value>")]
    jwks: Option<Unparsed>,
    #[schemars(extend("enum" = Policy::PRESETS))]
    policy: Option<String>,
    #[serde(default)]
    require_signature: bool,
    #[serde(default)]
    publish: bool,
}

/// Each preset as it is, and with a signature required.
pub struct Presets(HashMap<&'static str, [Arc<Policy>; 2]>);

struct Scanned {
    inspection: Inspection,
    /// In the service's wording.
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
#[template(path = "result.html")]
struct ResultView<'a> {
    view: ReportView<'a>,
    command: String,
    publication: Publication,
    has_bundle: bool,
    holds_a_secret: bool,
}

impl Presets {
    pub fn new() -> Self {
        let with_pair = |name| {
            let preset = Policy::preset(name).expect("a listed preset");
            (name, [preset.clone().into(), preset.requiring_signature().into()])
        };
        Self(Policy::PRESETS.map(with_pair).into())
    }

    fn get(&self, name: &str, require_signature: bool) -> Result<Arc<Policy>> {
        let unknown = || Refusal::bad(format!("There is no preset {}. Use default, strict or interop.", quote(name)));
        Ok(self.0.get(name).ok_or_else(unknown)?[usize::from(require_signature)].clone())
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
    let collected = Subject { target: request.target, card: request.card, card_base64: request.card_base64 }
        .collect("card.json", &inspector, caller)
        .await?;
    room::work_on(room::size_of_cards(&collected), move || {
        let _permit = permit;
        let inspection = collected.judge();
        let scanned = Scanned { report: inspection.report_in(WORDING), inspection };
        service.metrics.add(metrics::INSPECTIONS, &[("result", &view::outcome(&scanned.report).0.to_lowercase())], 1.0);
        answer(&scanned, request.publish.then(|| published::publish(&service, &scanned.inspection, &scanned.report)))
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
    scan(service, caller, body, |Scanned { inspection, report }, publication| {
        let (Collected { capture, policy }, bundle) = (inspection.collected(), inspection.bundle().ok());
        let result = ResultView {
            view: ReportView { report, listing: Listing::of(capture, report), wording: WORDING },
            command: command(capture, policy),
            publication,
            has_bundle: bundle.is_some(),
            holds_a_secret: sensitivity(capture) == Sensitivity::Secret,
        };
        Ok(json(&Page { html: result.to_string(), report: a2a_evidence_core::json::pretty(report), bundle }))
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
        policy.requires_signature().then(|| " --require-signature".to_owned()),
    ];
    format!("a2a-evidence scan {target}{}", flags.into_iter().flatten().collect::<String>())
}
