//! From a capture and a policy to a report. Touches no socket, file or clock.

mod comparison;
mod gate;
mod keys;
mod listing;
mod nested;
mod probe;
mod score;
mod source;
mod summaries;
mod waivers;

pub use comparison::compare;
pub use keys::trust;
pub use listing::Listing;

use crate::capture::{Capture, Document, SourceKind};
use crate::card::endpoints::Endpoint;
use crate::card::{Card, Shape, exposure};
use crate::digest::sha256_hex;
use crate::failure::{Failure, Reason};
use crate::json::{self, ParseError, Problem};
use crate::policy::Policy;
use crate::report::{self, Report, SignatureSummary};
use crate::rules::{self, Context, Observations};
use crate::signature::{self, Verdict};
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

fn blank_report(capture: &Capture, policy: &Policy) -> Report {
    let (settings, delivery) = (policy.settings(), capture.delivery());
    let require_signature = keys::demand(capture, settings).is_some();
    Report {
        schema_version: report::SCHEMA_VERSION.into(),
        tool: report::Tool::THIS,
        policy: report::PolicySummary {
            name: policy.reported_name().to_owned(),
            version: policy.version.clone(),
            sha256: policy.sha256().to_owned(),
            fail_on: settings.fail_on,
            require_signature,
            inactive_rules: gate::inactive_rules(
                settings,
                !keys::pins(capture, settings).is_empty(),
                require_signature,
            ),
        },
        status: report::Status::Complete,
        incomplete: None,
        decision: None,
        source: report::Source {
            target: capture.target.clone(),
            kind: capture.kind,
            final_url: delivery.map(|delivery| delivery.final_url().clone()),
            declared_url: capture
                .requested_url
                .clone()
                .filter(|_| !matches!(capture.kind, SourceKind::Url | SourceKind::OtherVersion)),
            retrieved_at: capture.retrieved_at,
            certificate: delivery.and_then(|delivery| delivery.certificate.clone()),
            baseline_sha256: capture.approved().map(|baseline| sha256_hex(&baseline.bytes)),
            attempts: capture.attempts.clone(),
        },
        card: None,
        signature: None,
        other_version: None,
        probe: None,
        findings: Vec::new(),
        grade: None,
        scores: None,
        limitations: report::LIMITATIONS.map(Into::into).into(),
        fleet: None,
    }
}

fn judge_document(document: &Document, capture: &Capture, policy: &Policy, report: &mut Report) -> Result<(), Failure> {
    // Before this card is parsed, so that the trees of only one are in memory.
    report.other_version = capture.of_other_version().map(|other| nested::report(&other, policy));
    let extended = capture.of_extended_card().map(|extended| nested::report(&extended, policy));
    let departures = comparison::departures(capture);
    let approved = comparison::approved_signing(capture, policy.settings());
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
    let mut withheld = capture.approved().map(|baseline| baseline.credentials()).unwrap_or_default();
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
    let changes = comparison::since_baseline(capture, approved.as_ref(), card, &signatures);
    let changes = changes.ok_or_else(|| Failure::new(Reason::WrongDocument, "The baseline is not a readable card."))?;
    let context = Context {
        has_v1_clients: capture.kind != SourceKind::OtherVersion
            && (card.shape == Shape::V1 || endpoints.iter().any(Endpoint::is_v1)),
        departures: &departures,
        demand: keys::demand(capture, settings),
        changes: &changes,
        card,
        typed: &card.typed_values(),
        endpoints: &endpoints,
        exposed: &exposed,
        signatures: &signatures,
        capture,
        allowed_hosts: settings.allowed_endpoint_hosts.as_ref(),
        is_pinned: !trusted.pins.is_empty(),
        missed_pin: keys::missed_pin(capture, settings, &signatures),
        has_supplied_keys: trusted.supplied.is_some(),
    };
    rules::check_card(&context, &mut observations);
    report.probe = capture.probe.as_ref().map(|observed| probe::report(observed, extended, &source));
    nested::check(report, &mut observations);
    report.signature = Some(summaries::signatures(&signatures, &source));
    gate::decide(observations, Some(&context), &source, capture, settings, report)
}
