//! Inspections on request.

use crate::caller::{Caller, web_url};
use crate::published::{self, Publication};
use crate::refusal::{Refusal, Result, json, read_json};
use crate::subject::{CardText, Subject, Unparsed, collect, supplied_keys};
use crate::wording::{IN_THE_API, ON_THE_SCANNER};
use crate::{Service, Shared, badge, metrics, room};
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::capture::{Capture, Locking};
use a2a_evidence_core::evidence::sensitivity::{Sensitivity, sensitivity};
use a2a_evidence_core::inspection::{Collected, Inspection};
use a2a_evidence_core::policy::Policy;
use a2a_evidence_core::report::{Fixable, Report, SourceKind};
use a2a_evidence_core::text::count;
use a2a_evidence_core::{fix, secrets};
use a2a_evidence_net::{Inspector, Location};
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
    /// Where that card is or will be published.
    url: Option<String>,
    /// The only public keys to verify with: a key set, or its text.
    #[schemars(with = "Option<serde_json::Value>")]
    jwks: Option<Unparsed>,
    /// A preset, or one of the service's named policies.
    policy: Option<String>,
    #[serde(default)]
    require_signature: bool,
    /// Do not hold the card to the service's lock file.
    #[serde(default)]
    skip_lock: bool,
    #[serde(default)]
    publish: bool,
}

pub struct Scanned {
    pub inspection: Inspection,
    /// As the caller may see it.
    pub report: Report,
    /// Its bundle would show a visitor the operator's policy or an approved card.
    pub holds_the_operators_files: bool,
    policy_name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(flatten)]
    publication: Option<Publication>,
    #[serde(skip_serializing_if = "Option::is_none")]
    publish_error: Option<String>,
}

/// The result, and the files that its buttons save.
#[derive(Serialize)]
struct Page {
    html: String,
    report: String,
    bundle: Option<String>,
    /// With its safe corrections.
    card: Option<String>,
}

#[derive(Template)]
#[template(path = "result.html")]
struct ResultView<'a> {
    view: ReportView<'a>,
    command: String,
    publication: Option<Result<Publication>>,
    /// The path of its badge.
    badge: Option<String>,
    has_bundle: bool,
    /// How many findings the corrected card no longer has.
    mended: usize,
    holds_a_secret: bool,
}

/// The permit moves into each piece of work, so a caller who hangs up does not free it early.
async fn scan(
    service: Arc<Service>,
    caller: Caller,
    body: Bytes,
    wording: Wording,
    answer: fn(&Scanned, Option<Result<Publication>>) -> Result<Response>,
) -> Result<Response> {
    let permit = caller.admit(&service).await?;
    let (request, standards): (ScanRequest, _) = (read_json(&body)?, &service.config.standards);
    let policy_name = request.policy.unwrap_or_else(|| standards.usual_policy(request.skip_lock).to_owned());
    let policy = standards.policy(&policy_name, request.require_signature);
    let inspector = Inspector {
        policy: policy.map_err(|error| Refusal::bad(format!("The policy cannot be used: {error}.")))?,
        keys: supplied_keys(request.jwks)?,
        lock: standards.lock(request.skip_lock),
        ..service.inspector.clone()
    };
    let subject = Subject { target: request.target, card: request.card, card_base64: request.card_base64 };
    let mut target = subject.into_target("card.json", caller)?;
    match (request.url, &target.location) {
        (Some(_), Location::Url(_)) => {
            return Err(Refusal::bad("`url` is for a `card`; a `target` has its own origin."));
        }
        (Some(url), _) => (target.published_at, target.chosen_by) = (Some(web_url(&url)?), caller.choice()),
        (None, _) => {}
    }
    let collected = collect(&inspector, &target).await;
    let is_as_a_badge_asks =
        policy_name == "default" && !request.require_signature && inspector.keys.is_none() && inspector.lock.is_none();

    let own = service.clone();
    let (check, response) = room::work_on(room::size_of_cards(&collected), move || {
        let _permit = permit;
        let scanned = Scanned::of(collected.judge(), policy_name, caller, wording);
        own.metrics.add(metrics::INSPECTIONS, &[("result", &view::outcome(&scanned.report).0.to_lowercase())], 1.0);
        let publication = request.publish.then(|| published::publish(&own, &scanned));
        (badge::Shown::of(&scanned.report), answer(&scanned, publication))
    })
    .await?;
    if let (Location::Url(url), true) = (target.location, is_as_a_badge_asks) {
        badge::remember(&service, caller, url, check).await;
    }
    response
}

impl Scanned {
    fn of(inspection: Inspection, policy_name: String, caller: Caller, wording: Wording) -> Self {
        let (mut report, is_visitor) = (inspection.report_in(wording), caller != Caller::Operator);
        let has_approved_card = inspection.collected().capture.baseline.is_some();
        if is_visitor && has_approved_card {
            hide_the_approved_card(&mut report);
        }
        let holds_the_operators_files =
            is_visitor && (has_approved_card || !Policy::PRESETS.contains(&policy_name.as_str()));
        Self { inspection, report, holds_the_operators_files, policy_name }
    }

    /// The command line that gives the same report.
    fn command(&self) -> String {
        let Collected { capture, policy } = self.inspection.collected();
        let quoted = |url: &str| format!("'{}'", url.replace('\'', "%27"));
        let (target, url) = match capture.kind {
            SourceKind::Url => (quoted(&capture.target), None),
            _ => (capture.target.clone(), capture.requested_url.as_ref()),
        };
        let has_lock = capture.lock != Locking::None;
        let flags = [
            url.map(|url| format!(" --url {}", quoted(url.as_str()))),
            capture.supplied_keys.as_ref().map(|_| " --jwks jwks.json".to_owned()),
            has_lock.then(|| " --lock a2a.lock".to_owned()),
            match self.policy_name.as_str() {
                "default" if !has_lock => None,
                name if Policy::PRESETS.contains(&name) => Some(format!(" --policy {name}")),
                name => Some(format!(" --policy {name}.toml")),
            },
            policy.requires_signature().then(|| " --require-signature".to_owned()),
        ];
        format!("a2a-evidence scan {target}{}", flags.into_iter().flatten().collect::<String>())
    }
}

/// A lock file may hold cards that are private, and anyone can paste a card under any address.
fn hide_the_approved_card(report: &mut Report) {
    // Which fields differ would confirm a guess at each of them. The first finding is the gravest.
    let mut is_first = true;
    report.findings.retain_mut(|finding| {
        if !finding.rule.starts_with("baseline-") {
            return true;
        }
        "This card differs from the approved one. The operator can see how.".clone_into(&mut finding.message);
        (finding.before, finding.after, finding.excerpt) = (None, None, None);
        (finding.pointer, finding.line, finding.column) = (String::new(), 1, 1);
        std::mem::take(&mut is_first)
    });
    if let Some(other) = &mut report.other_version {
        hide_the_approved_card(other);
    }
}

/// Not for an address that would put a secret in someone's README.
fn badge_of(capture: &Capture, sensitivity: Sensitivity) -> Option<String> {
    let url = capture.requested_url.as_ref().filter(|url| capture.kind == SourceKind::Url && url.query().is_none())?;
    (capture.card.is_ok() && sensitivity != Sensitivity::Secret).then(|| badge::path(url))
}

pub async fn api(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    scan(service, caller, body, IN_THE_API, |scanned, publication| {
        let (publication, publish_error) = match publication.transpose() {
            Ok(publication) => (publication, None),
            Err(refusal) if refusal.status == StatusCode::UNPROCESSABLE_ENTITY => (None, Some(refusal.to_string())),
            Err(refusal) => return Err(refusal),
        };
        Ok(json(&Answer { report: &scanned.report, publication, publish_error }))
    })
    .await
}

pub async fn view(State(service): Shared, caller: Caller, body: Bytes) -> Result<Response> {
    scan(service, caller, body, ON_THE_SCANNER, |scanned, publication| {
        let (capture, report) = (&scanned.inspection.collected().capture, &scanned.report);
        let bundle = if scanned.holds_the_operators_files { None } else { scanned.inspection.bundle().ok() };
        let sensitivity = sensitivity(capture);
        let is_fixable = report.findings.iter().any(|finding| finding.fixable == Some(Fixable::Safe));
        let fixed =
            is_fixable.then(|| fix::fix(scanned.inspection.collected(), &fix::Options::default()).ok()).flatten();
        let result = ResultView {
            mended: fixed.as_ref().map_or(0, |fixed| fixed.mended.values().sum()),
            view: ReportView { report, listing: Listing::of(capture, report), wording: ON_THE_SCANNER },
            command: scanned.command(),
            publication,
            badge: badge_of(capture, sensitivity),
            has_bundle: bundle.is_some(),
            holds_a_secret: sensitivity == Sensitivity::Secret,
        };
        Ok(json(&Page {
            html: result.to_string(),
            report: a2a_evidence_core::json::pretty(report),
            bundle,
            card: fixed.map(|fixed| fixed.after),
        }))
    })
    .await
}
