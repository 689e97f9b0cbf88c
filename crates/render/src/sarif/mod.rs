//! SARIF 2.1.0, as code-scanning services read it. Results are written one a line.

mod model;

use crate::tally;
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::digest::sha256_hex;
use a2a_evidence_core::json;
use a2a_evidence_core::report::{self, Finding, Report, Severity, SourceKind};
use a2a_evidence_core::rules::{Catalogue, Effect, Rule};
use a2a_evidence_core::summary::Summary;
use model::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use url::Url;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Stands for a target of a fleet that was not inspected, so that it is not silently absent.
const INCOMPLETE_RULE: &str = "inspection-incomplete";

pub const CLOSING: &str = "\n]\n}]\n}\n";

pub fn report(report: &Report, wording: Wording) -> String {
    let properties = CardProperties {
        decision: report.decision,
        verdict: report.verdict(),
        policy: &report.policy,
        card_sha256: report.card.as_ref().map(|card| card.sha256.as_str()),
    };
    let trouble = report.incomplete.as_ref().map(|failure| failure.message.as_str());
    let used = report.findings.iter().map(|finding| &*finding.rule).collect();
    [&opening(used, trouble, properties, wording), &results(report).collect::<Vec<_>>().join(",\n"), CLOSING].concat()
}

pub fn fleet_opening(summary: &Summary, wording: Wording) -> String {
    #[derive(Serialize)]
    struct FleetProperties<'a> {
        summary: &'a Summary,
    }
    let is_whole = summary.decisions.incomplete + summary.missing == 0;
    let trouble = (!is_whole).then(|| format!("Not every target was inspected. {}.", tally::headline(summary).2));
    opening(summary.rules.keys().map(|id| &**id).collect(), trouble.as_deref(), FleetProperties { summary }, wording)
}

pub fn fleet_entry(report: &Report) -> String {
    let incomplete = report.incomplete.as_ref().map(|failure| {
        let uri = artifact_uri(report);
        line(&SarifResult {
            rule_id: INCOMPLETE_RULE,
            level: Level::Error,
            message: Message::new(&failure.message),
            locations: [Location::new(&uri, None)],
            partial_fingerprints: Fingerprints { v1: sha256_hex(uri.as_bytes()) },
            properties: None,
            suppressions: None,
            fixes: None,
        })
    });
    incomplete.into_iter().chain(results(report)).collect::<Vec<_>>().join(",\n")
}

/// Everything up to the first result. A fleet's results are streamed, so the log is never one value.
fn opening(used: BTreeSet<&str>, trouble: Option<&str>, properties: impl Serialize, wording: Wording) -> String {
    fn member(name: &str, value: impl Serialize) -> String {
        format!("\"{name}\": {},\n", json::pretty(&value).trim_end())
    }
    let (catalogue, this) = (Catalogue::default(), report::Tool::THIS);
    let built_in = catalogue.rules().filter(|rule| used.contains(rule.id)).map(|rule| describe(rule, wording));
    let rules =
        built_in.chain(used.iter().filter(|id| catalogue.find(id).is_none()).map(|id| describe_own(id))).collect();
    let notification = trouble.map(|text| Notification { level: Level::Error, message: Message::new(text) });
    let invocation = Invocation {
        execution_successful: trouble.is_none(),
        tool_execution_notifications: Vec::from_iter(notification),
    };
    let run = [
        member("tool", Tool { driver: Driver { name: &this.name, version: &this.version, rules } }),
        member("columnKind", "unicodeCodePoints"),
        member("invocations", [invocation]),
        member("properties", properties),
    ]
    .concat();
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{{\n\"$schema\": \"{schema}\",\n\"version\": \"2.1.0\",\n\"runs\": [{{\n{run}\"results\": [\n")
}

fn describe(rule: Rule<'_>, wording: Wording) -> ReportingDescriptor<'_> {
    ReportingDescriptor {
        id: rule.id,
        short_description: Message::new(rule.summary),
        help: Message::new(&format!("{} ({})", wording.apply(rule.fix), rule.basis.label())),
        default_configuration: Configuration { level: level(rule.severity) },
        properties: Tags { tags: [if rule.effect == Effect::Trust { "security" } else { "correctness" }] },
    }
}

/// A report knows a rule of the policy's own only by its ID.
fn describe_own(id: &str) -> ReportingDescriptor<'_> {
    ReportingDescriptor {
        id,
        short_description: Message::new(&format!("The policy's own rule {id}.")),
        help: Message::new("The policy file defines this rule."),
        default_configuration: Configuration { level: Level::Error },
        properties: Tags { tags: ["correctness"] },
    }
}

fn line(result: &SarifResult) -> String {
    let mut line = json::line(result);
    line.pop();
    line
}

fn results(report: &Report) -> impl Iterator<Item = String> {
    let uri = artifact_uri(report);
    let mut occurrences: HashMap<_, usize> = HashMap::new();
    report.findings.iter().map(move |finding| {
        // Lines and wording change without the problem changing, so they stay out of it.
        let occurrence =
            occurrences.entry((&finding.rule, &finding.pointer)).and_modify(|seen| *seen += 1).or_default();
        let fingerprint = sha256_hex(format!("{uri}\n{}\n{}\n{occurrence}", finding.rule, finding.pointer).as_bytes());
        let suppression = finding.waiver.as_ref().map(|waiver| Suppression {
            kind: "external",
            status: "accepted",
            justification: format!("{} (until {})", waiver.reason, waiver.expires),
        });
        line(&SarifResult {
            rule_id: &finding.rule,
            level: finding_level(finding),
            message: Message::new(&format!("{} Fix: {}", finding.message, finding.fix)),
            locations: [Location::new(&uri, Some(Region::of(finding)))],
            partial_fingerprints: Fingerprints { v1: fingerprint },
            properties: Some(FindingProperties {
                severity: finding.severity,
                pointer: &finding.pointer,
                advisory: finding.advisory,
            }),
            suppressions: suppression.map(|suppression| [suppression]),
            fixes: Fix::of(finding, &uri).map(|fix| [fix]),
        })
    })
}

/// Only what fails the card is an error, so that a service's gate agrees with the exit code.
fn finding_level(finding: &Finding) -> Level {
    match finding {
        Finding { blocking: true, .. } => Level::Error,
        Finding { advisory: true, .. } => Level::Note,
        _ => level(finding.severity.min(Severity::Medium)),
    }
}

fn level(severity: Severity) -> Level {
    match severity {
        Severity::Critical | Severity::High => Level::Error,
        Severity::Medium => Level::Warning,
        Severity::Low | Severity::Info => Level::Note,
    }
}

fn artifact_uri(report: &Report) -> String {
    let target = &report.source.target;
    match report.source.kind {
        SourceKind::Stdin => "stdin".to_owned(),
        SourceKind::File => match Url::from_file_path(target) {
            Ok(url) => url.into(),
            Err(()) => {
                let path = target.replace(std::path::MAIN_SEPARATOR, "/");
                utf8_percent_encode(path.trim_start_matches("./"), NOT_IN_A_PATH).to_string()
            }
        },
        _ => target.replace('|', "%7C").replace('^', "%5E"),
    }
}
