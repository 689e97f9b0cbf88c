//! SARIF 2.1.0, as code-scanning services read it. Results are written one a line.

use super::{fleet, json};
use crate::capture::SourceKind;
use crate::digest::sha256_hex;
use crate::report::{Finding, Report, Tool};
use crate::rules::{self, Effect, Rule, Severity};
use crate::summary::Summary;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::HashMap;
use url::Url;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Stands for a target of a fleet that was not inspected, so that it is not silently absent.
const INCOMPLETE_RULE: &str = "inspection-incomplete";

pub const CLOSING: &str = "\n]\n}]\n}\n";

pub fn report(report: &Report) -> String {
    let properties = json!({
        "decision": report.decision,
        "verdict": report.verdict(),
        "policy": report.policy,
        "cardSha256": report.card.as_ref().map(|card| &card.sha256),
    });
    let trouble = report.incomplete.as_ref().map(|failure| failure.message.clone());
    let is_used = |id: &str| report.findings.iter().any(|finding| finding.rule == id);
    [&opening(is_used, trouble, properties), &results(report).collect::<Vec<_>>().join(",\n"), CLOSING].concat()
}

pub fn fleet_opening(summary: &Summary) -> String {
    let is_whole = summary.decisions.incomplete + summary.missing == 0;
    let trouble = (!is_whole).then(|| format!("Not every target was inspected. {}.", fleet::headline(summary).2));
    opening(|id| summary.rules.contains_key(id), trouble, json!({ "summary": summary }))
}

pub fn fleet_entry(report: &Report) -> String {
    let incomplete = report.incomplete.as_ref().map(|failure| {
        let uri = artifact_uri(report);
        line(&json!({
            "ruleId": INCOMPLETE_RULE,
            "level": "error",
            "message": message(&failure.message),
            "partialFingerprints": { "a2aEvidence/v1": sha256_hex(uri.as_bytes()) },
            "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri } } }],
        }))
    });
    incomplete.into_iter().chain(results(report)).collect::<Vec<_>>().join(",\n")
}

/// Everything up to the first result.
fn opening(is_used: impl Fn(&str) -> bool, trouble: Option<String>, properties: Value) -> String {
    let notifications =
        Vec::from_iter(trouble.iter().map(|text| json!({ "level": "error", "message": message(text) })));
    let rules: Vec<Value> = rules::all().filter(|rule| is_used(rule.id)).map(describe).collect();
    let members = [
        ("tool", json!({ "driver": { "name": Tool::THIS.name, "version": Tool::THIS.version, "rules": rules } })),
        ("columnKind", json!("unicodeCodePoints")),
        (
            "invocations",
            json!([{ "executionSuccessful": trouble.is_none(), "toolExecutionNotifications": notifications }]),
        ),
        ("properties", properties),
    ];
    let run = members.map(|(name, value)| format!("\"{name}\": {},\n", json::pretty(&value).trim_end())).concat();
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{{\n\"$schema\": \"{schema}\",\n\"version\": \"2.1.0\",\n\"runs\": [{{\n{run}\"results\": [\n")
}

fn describe(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": { "text": rule.summary },
        "help": { "text": format!("{} ({})", rule.fix, rule.basis.label()) },
        "defaultConfiguration": { "level": level(rule.severity) },
        "properties": { "tags": [if rule.effect == Effect::Trust { "security" } else { "correctness" }] },
    })
}

fn line(value: &Value) -> String {
    let mut line = json::line(value);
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
        let mut result = json!({
            "ruleId": finding.rule,
            "level": finding_level(finding),
            "message": message(&format!("{} Fix: {}", finding.message, finding.fix)),
            "locations": [{
                "physicalLocation": {
                    "artifactLocation": { "uri": uri },
                    "region": { "startLine": finding.line, "startColumn": finding.column },
                },
            }],
            "partialFingerprints": { "a2aEvidence/v1": fingerprint },
            "properties": { "severity": finding.severity, "pointer": finding.pointer, "advisory": finding.advisory },
        });
        if let Some(waiver) = &finding.waiver {
            let justification = format!("{} (until {})", waiver.reason, waiver.expires);
            result["suppressions"] =
                json!([{ "kind": "external", "status": "accepted", "justification": justification }]);
        }
        line(&result)
    })
}

/// Only what fails the card is an error, so that a service's gate agrees with the exit code.
fn finding_level(finding: &Finding) -> &'static str {
    match finding {
        Finding { blocking: true, .. } => "error",
        Finding { advisory: true, .. } => "note",
        _ => level(finding.severity.min(Severity::Medium)),
    }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// Section 3.11.6 makes `[text](target)` a link, even in plain text.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", r"\]\(") })
}

fn artifact_uri(report: &Report) -> String {
    let target = &report.source.target;
    match report.source.kind {
        SourceKind::Url | SourceKind::Extended | SourceKind::OtherVersion => {
            target.replace('|', "%7C").replace('^', "%5E")
        }
        SourceKind::Stdin => "stdin".to_owned(),
        SourceKind::File => match Url::from_file_path(target) {
            Ok(url) => url.into(),
            Err(()) => {
                let path = target.replace(std::path::MAIN_SEPARATOR, "/");
                utf8_percent_encode(path.trim_start_matches("./"), NOT_IN_A_PATH).to_string()
            }
        },
    }
}
