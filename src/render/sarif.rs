//! SARIF 2.1.0, as code-scanning services read it.

use super::json;
use crate::capture::SourceKind;
use crate::digest::sha256_hex;
use crate::report::{Finding, Report, Tool};
use crate::rules::{self, Effect, Rule, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use url::Url;

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn report(report: &Report) -> String {
    let used = |rule: &&Rule| report.findings.iter().any(|finding| finding.rule == rule.id);
    json::pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": tool(rules::all().filter(used)),
            "columnKind": "unicodeCodePoints",
            "results": results(report).collect::<Vec<_>>(),
            "invocations": [{
                "executionSuccessful": report.incomplete.is_none(),
                "toolExecutionNotifications": Vec::from_iter(notification(report)),
            }],
            "properties": {
                "decision": report.decision,
                "verdict": report.verdict(),
                "policy": report.policy,
                "cardSha256": report.card.as_ref().map(|card| &card.sha256),
            },
        }],
    }))
}

pub fn tool(rules: impl Iterator<Item = &'static Rule>) -> Value {
    let describe = |rule: &Rule| {
        let tags = if rule.effect == Effect::Trust { ["security"] } else { ["correctness"] };
        json!({
            "id": rule.id,
            "shortDescription": { "text": rule.summary },
            "help": { "text": format!("{} ({})", rule.fix, rule.basis.label()) },
            "defaultConfiguration": { "level": level(rule.severity) },
            "properties": { "tags": tags },
        })
    };
    json!({ "driver": { "name": Tool::THIS.name, "version": Tool::THIS.version, "rules": rules.map(describe).collect::<Vec<_>>() } })
}

pub fn notification(report: &Report) -> Option<Value> {
    let failure = report.incomplete.as_ref()?;
    Some(json!({
        "level": "error",
        "message": message(&failure.message),
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": artifact_uri(report) } } }],
    }))
}

pub fn results(report: &Report) -> impl Iterator<Item = Value> {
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
        result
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
        SourceKind::Url => target.replace('|', "%7C").replace('^', "%5E"),
        SourceKind::Stdin => "stdin".to_owned(),
        SourceKind::File => match Url::from_file_path(target) {
            Ok(url) if Path::new(target).is_absolute() => url.into(),
            _ => {
                let path = target.replace(std::path::MAIN_SEPARATOR, "/");
                utf8_percent_encode(path.trim_start_matches("./"), NOT_IN_A_PATH).to_string()
            }
        },
    }
}
