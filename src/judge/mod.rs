//! From a capture and a policy to a report. Touches no socket, file or clock.

mod comparison;
mod gate;
mod listing;
mod probe;
mod score;
mod source;
mod summaries;
mod waivers;

pub use comparison::compare;
pub use listing::Listing;
pub use probe::extended_capture;

use crate::capture::{Capture, Document, SourceKind};
use crate::card::endpoints::Endpoint;
use crate::card::{Card, Shape, exposure};
use crate::digest::sha256_hex;
use crate::failure::{Failure, Reason};
use crate::json::{self, ParseError, Problem};
use crate::policy::{Pin, Policy, Settings};
use crate::report::{self, Report, SignatureSummary};
use crate::rules::{self, Context, Observations};
use crate::signature::{self, KeySource, Trust, Verdict};
use crate::text;
use source::Source;

pub fn judge(capture: &Capture, policy: &Policy) -> Report {
    let mut report = blank_report(capture, policy);
    let judged = capture
        .card
        .as_ref()
        .map_err(Failure::clone)
        .and_then(|document| judge_document(document, capture, policy, &mut report));
    if let Err(failure) = judged {
        report.status = report::Status::Incomplete;
        report.incomplete = Some(failure);
    }
    report
}

/// What may vouch for this card under this policy.
pub fn trust<'a>(card: Card, capture: &'a Capture, settings: &'a Settings) -> Trust<'a> {
    let pin = pin_for(capture, settings);
    let supplied = capture.supplied_keys.as_deref().map(|keys| (keys, KeySource::Supplied));
    Trust {
        profiles: settings.profiles_for(card.shape),
        algorithms: &settings.algorithms,
        revoked: &settings.revoked_thumbprints,
        pinned: pin.map(|pin| &pin.thumbprints),
        supplied: supplied.or(pin.and_then(|pin| pin.keys.as_deref()).map(|keys| (keys, KeySource::Pinned))),
        card_url: capture.card_url(),
        fetched: &capture.key_sets,
        now: capture.retrieved_at,
    }
}

/// A redirect must not lead out from under the requested origin's pin.
fn pin_for<'a>(capture: &Capture, settings: &'a Settings) -> Option<&'a Pin> {
    let redirects = capture.delivery().into_iter().flat_map(|delivery| &delivery.redirects);
    capture.requested_url.iter().chain(redirects).find_map(|url| settings.pin_for(url))
}

fn blank_report(capture: &Capture, policy: &Policy) -> Report {
    let (settings, delivery) = (policy.settings(), capture.delivery());
    Report {
        schema_version: report::SCHEMA_VERSION.into(),
        tool: report::Tool::THIS,
        policy: report::PolicySummary {
            name: policy.name.clone(),
            version: policy.version.clone(),
            sha256: policy.sha256().to_owned(),
            fail_on: settings.fail_on,
            require_signature: settings.require_signature,
            inactive_rules: gate::inactive_rules(settings, pin_for(capture, settings).is_some()),
        },
        status: report::Status::Complete,
        incomplete: None,
        decision: None,
        source: report::Source {
            target: capture.target.clone(),
            kind: capture.kind,
            final_url: delivery.map(|delivery| delivery.final_url().clone()),
            declared_url: capture.requested_url.clone().filter(|_| capture.kind != SourceKind::Url),
            retrieved_at: capture.retrieved_at,
            certificate: delivery.and_then(|delivery| delivery.certificate.clone()),
            baseline_sha256: capture.baseline.as_ref().map(|baseline| sha256_hex(&baseline.bytes)),
            attempts: capture.attempts.clone(),
        },
        card: None,
        signature: None,
        probe: None,
        findings: Vec::new(),
        grade: None,
        scores: None,
        limitations: report::LIMITATIONS.map(Into::into).into(),
        fleet: None,
    }
}

fn judge_document(document: &Document, capture: &Capture, policy: &Policy, report: &mut Report) -> Result<(), Failure> {
    let (text, encoding_error) = match json::decode(&document.bytes) {
        Ok(text) => (text, None),
        Err(error) => (text::decode_lossy(&document.bytes), Some(error)),
    };
    let parsed = encoding_error.map_or_else(|| json::parse(&text), Err);
    if let Err(error @ ParseError { problem: Problem::TooDeep, .. }) = &parsed {
        return Err(Failure::new(
            Reason::TooDeep,
            format!("The card was not read: {error}. Flatten its deepest values."),
        ));
    }
    let root = parsed.as_ref().ok();
    let exposed = root.map(exposure::find).unwrap_or_default();
    let mut withheld = capture.baseline.as_ref().map(|baseline| baseline.credentials()).unwrap_or_default();
    withheld.extend_from_slice(&capture.withheld);
    let source = Source::new(&text, root, &exposed, &withheld);
    let card = root.and_then(Card::read);
    let endpoints = card.map(|card| card.endpoints()).unwrap_or_default();
    report.card = Some(summaries::card(&document.bytes, root, &endpoints, &source));

    let settings = policy.settings();
    let mut observations = Observations::default();
    let Some(card) = card else {
        match &parsed {
            Ok(root) => rules::document::not_a_card(root, &mut observations),
            Err(error) => rules::document::unparsable(error, &mut observations),
        }
        rules::delivery::check(capture, false, &mut observations);
        report.signature = Some(SignatureSummary { verdict: Verdict::NotAccepted, signatures: Vec::new() });
        return gate::decide(observations, None, &source, capture, settings, report);
    };
    let trusted = trust(card, capture, settings);
    let signatures = signature::assess(card, &trusted);
    let since =
        |baseline: &_| comparison::since_baseline(baseline, card, &signatures, |old| trust(old, capture, settings));
    let changes = capture.baseline.as_deref().map_or(Some(Vec::new()), since);
    let changes = changes.ok_or_else(|| Failure::new(Reason::WrongDocument, "The baseline is not a readable card."))?;
    let context = Context {
        has_v1_clients: card.shape == Shape::V1 || endpoints.iter().any(Endpoint::is_v1),
        changes: &changes,
        card,
        typed: &card.typed_values(),
        endpoints: &endpoints,
        exposed: &exposed,
        signatures: &signatures,
        capture,
        allowed_hosts: settings.allowed_endpoint_hosts.as_ref(),
        is_pinned: trusted.pinned.is_some(),
        missed_pin: settings.pin_near(capture.requested_url.as_ref()).filter(|_| trusted.pinned.is_none()),
        has_supplied_keys: trusted.supplied.is_some(),
    };
    rules::check_card(&context, &mut observations);
    report.probe = capture.probe.as_ref().map(|observed| probe::report(observed, capture, policy, &source));
    report.probe.iter().for_each(|probe| probe::check_extended_card(probe, &mut observations));
    report.signature = Some(summaries::signatures(&signatures, &source));
    gate::decide(observations, Some(&context), &source, capture, settings, report)
}
