//! One report's results. A waived finding has none, since GitHub would open an alert even for a suppressed one.

use super::model::{FindingProperties, Fingerprints, Fix, Level, Location, Message, Region, SarifResult};
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::json;
use a2a_evidence_core::report::{Finding, Report, Severity, SourceKind};
use a2a_evidence_core::text::{abridge, count, quote};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::{HashMap, HashSet};
use url::Url;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const REMOTE_PATH_CHARS: usize = 400;

pub const SEPARATOR: &str = ",\n";

/// Stands for a target that was not inspected, so that it is not silently absent.
pub const INCOMPLETE_RULE: &str = "inspection-incomplete";

/// The later ones are the first to be left out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Shows that the target does not pass, and why.
    Essential,
    Blocking,
    Other,
}

pub fn of(report: &Report, lightest: Weight) -> String {
    Vec::from_iter(lines(report, lightest).map(|(_, line)| line)).join(SEPARATOR)
}

/// Those that fit, and how many do not.
pub fn within(report: &Report, most_bytes: usize) -> (String, usize) {
    let mut all = Vec::from_iter(lines(report, Weight::Other));
    all.sort_by_key(|(weight, _)| *weight);
    let (total, mut bytes) = (all.len(), 0);
    let kept = Vec::from_iter(all.into_iter().map(|(_, line)| line).take_while(|line| {
        bytes += line.len() + SEPARATOR.len();
        bytes <= most_bytes
    }));
    (kept.join(SEPARATOR), total - kept.len())
}

pub fn of_missing_targets(missing: usize) -> String {
    incomplete("missing-targets", "missing-targets", &format!("{} not scanned.", count(missing, "target")))
}

fn incomplete(uri: &str, identity: &str, message: &str) -> String {
    line(&SarifResult {
        rule_id: INCOMPLETE_RULE,
        level: Level::Error,
        message: Message::new(message),
        locations: [Location::new(uri, Region::at(1, 1))],
        partial_fingerprints: Fingerprints::new(sha256_hex(identity.as_bytes())),
        properties: None,
        fixes: None,
    })
}

fn line(result: &SarifResult) -> String {
    let mut line = json::line(result);
    line.pop();
    line
}

fn lines(report: &Report, lightest: Weight) -> impl Iterator<Item = (Weight, String)> {
    let (uri, target) = (artifact_uri(report), &report.source.target);
    let is_remote = !matches!(report.source.kind, SourceKind::File | SourceKind::Stdin);
    let (identity, place) = if is_remote {
        (target.clone(), format!(" The target is {}.", quote(target)))
    } else {
        (uri.clone(), String::new())
    };
    let failure =
        report.incomplete.as_ref().map(|failure| incomplete(&uri, &identity, &(failure.message.clone() + &place)));

    let (mut occurrences, mut blocking_rules) = (HashMap::<_, usize>::new(), HashSet::new());
    let findings = report.findings.iter().filter(|finding| finding.waiver.is_none()).filter_map(move |finding| {
        let occurrence =
            occurrences.entry((&finding.rule, &finding.pointer)).and_modify(|seen| *seen += 1).or_default();
        let weight = match finding.blocking {
            true if blocking_rules.insert(&finding.rule) => Weight::Essential,
            true => Weight::Blocking,
            false => Weight::Other,
        };
        (weight <= lightest).then(|| {
            // Lines and wording change without the problem changing, so they stay out of it.
            let fingerprint = format!("{identity}\n{}\n{}\n{occurrence}", finding.rule, finding.pointer);
            let result = SarifResult {
                rule_id: &finding.rule,
                level: level(finding),
                message: Message::new(&format!("{} Fix: {}{place}", finding.message, finding.fix)),
                locations: [Location::new(&uri, Region::at(finding.line, finding.column))],
                partial_fingerprints: Fingerprints::new(sha256_hex(fingerprint.as_bytes())),
                properties: Some(FindingProperties {
                    severity: finding.severity,
                    pointer: &finding.pointer,
                    advisory: finding.advisory,
                }),
                fixes: Fix::of(finding, &uri).map(|fix| [fix]),
            };
            (weight, line(&result))
        })
    });
    failure.map(|line| (Weight::Essential, line)).into_iter().chain(findings)
}

/// Only what fails the card is an error, so that a service's gate agrees with the exit code.
fn level(finding: &Finding) -> Level {
    match finding {
        Finding { blocking: true, .. } => Level::Error,
        Finding { advisory: true, .. } => Level::Note,
        _ => Level::of(finding.severity.min(Severity::Medium)),
    }
}

/// GitHub refuses a whole log for one URI with another scheme than `file`, so a URL becomes a relative path.
fn artifact_uri(report: &Report) -> String {
    let (target, encode) = (&report.source.target, |path: &str| utf8_percent_encode(path, NOT_IN_A_PATH).to_string());
    match report.source.kind {
        SourceKind::Stdin => "stdin".to_owned(),
        SourceKind::File => match Url::from_file_path(target) {
            Ok(url) => url.into(),
            Err(()) => encode(target.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./")),
        },
        _ => {
            let place = abridge(target.split_once("://").map_or(&**target, |(_, place)| place), REMOTE_PATH_CHARS);
            let segments = place.split('/').filter(|segment| !["", ".", ".."].contains(segment));
            encode(&Vec::from_iter(["remote"].into_iter().chain(segments)).join("/").replace(':', "_"))
        }
    }
}
