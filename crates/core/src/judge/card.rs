//! Reads one captured card, and gathers the facts that its rules need.

use super::decision::{Conclusion, decide};
use super::{baseline, keys, probe, summaries};
use crate::capture::{Capture, Document};
use crate::card::{Card, exposure};
use crate::diff::Signing;
use crate::digest::sha256_hex;
use crate::json::{self, ParseError, Problem};
use crate::masked::MaskedCard;
use crate::policy::Policy;
use crate::report::{self, Failure, Reason, Report, SignatureSummary, SourceKind, Status, Verdict};
use crate::rules::{Facts, Received, Terms};
use crate::{encoding, signature};

/// Never fails: whatever is wrong with the capture is in the report.
pub fn judge(capture: &Capture, policy: &Policy) -> Report {
    let terms = keys::terms(capture, policy.settings());
    let mut report = blank_report(capture, policy, terms);
    let judged = match &capture.card {
        Ok(document) => judge_document(document, capture, policy, terms, &mut report),
        Err(failure) => Err(failure.clone()),
    };
    if let Err(failure) = judged {
        (report.status, report.incomplete) = (Status::Incomplete, Some(failure));
    }
    report
}

fn blank_report(capture: &Capture, policy: &Policy, terms: Terms) -> Report {
    let delivery = capture.delivery();
    let was_requested = matches!(capture.kind, SourceKind::Url | SourceKind::OtherVersion);
    Report {
        schema_version: report::SCHEMA_VERSION.into(),
        tool: report::Tool::THIS,
        policy: summaries::policy(policy, terms),
        status: Status::Complete,
        incomplete: None,
        decision: None,
        source: report::Source {
            target: capture.target.clone(),
            kind: capture.kind,
            final_url: delivery.map(|delivery| delivery.final_url().clone()),
            declared_url: if was_requested { None } else { capture.requested_url.clone() },
            retrieved_at: capture.retrieved_at,
            certificate: delivery.and_then(|delivery| delivery.certificate.clone()),
            baseline_sha256: capture.approved().map(|baseline| sha256_hex(&baseline.bytes)),
            attempts: capture.attempts.clone(),
        },
        card: None,
        signature: None,
        clients: Vec::new(),
        other_version: None,
        probe: None,
        findings: Vec::new(),
        grade: None,
        scores: None,
        rules_run: Vec::new(),
        limitations: report::LIMITATIONS.map(Into::into).into(),
        fleet: None,
    }
}

/// What needs other cards to be parsed. It is done first, so that their trees are gone by the time this card's are built.
struct Companions {
    other_version: Option<Box<Report>>,
    extended: Option<Box<Report>>,
    departures: Vec<String>,
    approved_signing: Option<Signing>,
    withheld: Vec<String>,
}

impl Companions {
    fn of(capture: &Capture, policy: &Policy) -> Self {
        let of_baseline = capture.approved().map(|baseline| baseline.credentials()).unwrap_or_default();
        Self {
            other_version: capture.of_other_version().map(|other| judge_nested(&other, policy)),
            extended: capture.of_extended_card().map(|extended| judge_nested(&extended, policy)),
            departures: baseline::departures(capture),
            approved_signing: baseline::approved_signing(capture, policy.settings()),
            withheld: [&of_baseline[..], &capture.withheld].concat(),
        }
    }
}

fn judge_nested(capture: &Capture, policy: &Policy) -> Box<Report> {
    let mut report = judge(capture, policy);
    report.source.attempts.clear();
    if capture.kind == SourceKind::Extended {
        // It is not public, so a report shows no more of it than its findings need.
        report.findings.iter_mut().for_each(|finding| finding.excerpt = None);
        report.card.iter_mut().for_each(|card| card.endpoints.clear());
        report.clients.clear();
    }
    Box::new(report)
}

fn judge_document(
    document: &Document,
    capture: &Capture,
    policy: &Policy,
    terms: Terms,
    report: &mut Report,
) -> Result<(), Failure> {
    let Companions { other_version, extended, departures, approved_signing, withheld } =
        Companions::of(capture, policy);
    report.other_version = other_version;
    let (text, encoding_error) = match json::decode(&document.bytes) {
        Ok(text) => (text, None),
        Err(error) => (encoding::decode_lossy(&document.bytes), Some(error)),
    };
    let parsed = encoding_error.map_or_else(|| json::parse(&text), Err);
    if let Err(error @ ParseError { problem: Problem::TooDeep, .. }) = &parsed {
        return Err(Failure::new(
            Reason::TooDeep,
            format!("The card was not read: {error}. Flatten its deepest values."),
        ));
    }
    let received = Received { capture, terms, bytes: &document.bytes, parsed: parsed.as_ref() };
    let root = received.parsed.ok();
    let exposed = root.map(exposure::find).unwrap_or_default();
    let masked = MaskedCard::new(&text, root, &exposed, &withheld);
    let card = root.and_then(Card::read);
    let endpoints = card.map(|card| card.endpoints()).unwrap_or_default();
    report.card = Some(summaries::card(&document.bytes, root, &endpoints, &masked));
    let Some(card) = card else {
        report.signature = Some(SignatureSummary { verdict: Verdict::NotAccepted, signatures: Vec::new() });
        return record(decide(&received, None, &masked, policy, report), report);
    };

    let trust = keys::trust(card, capture, policy.settings());
    let signatures = signature::assess(card, &trust);
    let changes = baseline::since_baseline(capture, approved_signing.as_ref(), card, &signatures);
    let changes = changes.ok_or_else(|| Failure::new(Reason::WrongDocument, "The baseline is not a readable card."))?;
    report.signature = Some(summaries::signatures(&signatures, &masked));
    report.probe = capture.probe.as_ref().map(|observed| probe::report(observed, extended, &masked));
    let typed = card.notable_values();
    report.clients = summaries::clients(card, &signatures, &masked);
    let facts = Facts {
        exposed: &exposed,
        changes: &changes,
        departures: &departures,
        other_version: report.other_version.as_deref(),
        extended: report.probe.as_ref().and_then(|probe| probe.extended_card.as_deref()),
        missed_pin: keys::missed_pin(capture, policy.settings(), &signatures),
        has_supplied_keys: trust.supplied.is_some() || trust.pinned_urls().next().is_some(),
        ..Facts::of(&received, card, &typed, &endpoints, &signatures)
    };
    let conclusion = decide(&received, Some(&facts), &masked, policy, report);
    drop(facts);
    record(conclusion, report)
}

fn record(conclusion: Conclusion, report: &mut Report) -> Result<(), Failure> {
    (report.findings, report.rules_run) = (conclusion.findings, conclusion.rules_run);
    let (decision, grade, scores) = conclusion.result?;
    (report.decision, report.grade, report.scores) = (Some(decision), Some(grade), Some(scores));
    Ok(())
}
