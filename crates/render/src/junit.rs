//! JUnit XML: a suite for each card, a case for each rule.

use crate::fleet::Fit;
use crate::view;
use a2a_evidence_core::report::{Finding, Report};
use a2a_evidence_core::rules::Catalogue;
use a2a_evidence_core::summary::Summary;
use a2a_evidence_core::text::{count, defuse_log_commands, visible};
use askama::Template;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

pub const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
const CLOSING: &str = "</testsuites>\n";

/// GitLab takes a file below 30 MB.
pub const MOST_BYTES: u64 = 29_000_000;

/// In one element. GitLab's parser refuses a very long text.
const LISTED_FINDINGS: usize = 200;

#[derive(Template)]
#[template(path = "junit-suite.xml")]
struct Suite<'a> {
    id: usize,
    name: String,
    timestamp: String,
    seconds: f64,
    properties: Vec<(&'static str, String)>,
    cases: Vec<Case<'a>>,
    /// Findings that do not fail the card.
    notes: String,
}

struct Case<'a> {
    name: &'a str,
    result: CaseResult,
}

enum CaseResult {
    Passed,
    Skipped(String),
    Failed { kind: &'static str, message: String, detail: String },
    Incomplete(String),
}

impl<'a> Suite<'a> {
    /// Without properties and notes.
    fn of(report: &Report, id: usize, rule_cases: impl Iterator<Item = Case<'a>>) -> Self {
        let completion = report.incomplete.as_ref().map(|failure| CaseResult::Incomplete(failure.message.clone()));
        let completion = Case { name: "inspection-complete", result: completion.unwrap_or(CaseResult::Passed) };
        Self {
            id,
            name: visible(&report.source.target).into_owned(),
            timestamp: report.source.retrieved_at.strftime("%Y-%m-%dT%H:%M:%S").to_string(),
            seconds: report.source.attempts.iter().map(|attempt| attempt.duration_ms).sum::<u64>() as f64 / 1000.0,
            properties: Vec::new(),
            cases: std::iter::once(completion).chain(rule_cases).collect(),
            notes: String::new(),
        }
    }

    fn text(&self) -> String {
        defuse_log_commands(self.render().expect("rendering to memory") + "\n")
    }
    fn tally(&self) -> (usize, usize, usize) {
        let count = |is: fn(&CaseResult) -> bool| self.cases.iter().filter(|case| is(&case.result)).count();
        (
            count(|result| matches!(result, CaseResult::Failed { .. })),
            count(|result| matches!(result, CaseResult::Incomplete(_))),
            count(|result| matches!(result, CaseResult::Skipped(_))),
        )
    }
}

pub fn report(report: &Report) -> String {
    [OPENING, &suite(report, 0), CLOSING].concat()
}

/// Targets that were never scanned must not leave a green dashboard.
pub fn fleet_closing(summary: &Summary, fit: Fit) -> String {
    let missing = (summary.missing > 0).then(|| Case {
        name: "inspection-complete",
        result: CaseResult::Incomplete(format!("{} not scanned.", count(summary.missing, "target"))),
    });
    let unlisted = (fit.unlisted > 0).then(|| {
        let (number, trouble) = (count(fit.unlisted, "target"), fit.unlisted_trouble);
        let text = format!("There was no room for {number}, of which {trouble} did not pass.");
        let result = if trouble > 0 { CaseResult::Incomplete(text) } else { CaseResult::Skipped(text) };
        Case { name: "all-targets-listed", result }
    });
    let suite = Suite {
        id: summary.targets,
        name: "missing targets".to_owned(),
        timestamp: "1970-01-01T00:00:00".to_owned(),
        seconds: 0.0,
        properties: Vec::new(),
        cases: missing.into_iter().chain(unlisted).collect(),
        notes: String::new(),
    };
    if suite.cases.is_empty() { CLOSING.to_owned() } else { suite.text() + CLOSING }
}

/// Only the rules that fail the card, each with its first finding.
pub fn short_suite(report: &Report, id: usize) -> String {
    let mut seen = HashSet::new();
    let firsts = report.findings.iter().filter(|finding| finding.blocking && seen.insert(&finding.rule));
    Suite::of(report, id, firsts.map(|finding| Case { name: &finding.rule, result: result_of(&[finding]) })).text()
}

pub fn suite(report: &Report, id: usize) -> String {
    let mut by_rule: HashMap<&str, Vec<&Finding>> = HashMap::new();
    report.findings.iter().for_each(|finding| by_rule.entry(&finding.rule).or_default().push(finding));
    let catalogue = Catalogue::default();
    let mut ids: Vec<&str> = catalogue.rules().map(|rule| rule.id).collect();
    // Rules of the policy's own, or of another release.
    for id in report.rules_run.iter().map(|id| &**id).chain(report.findings.iter().map(|finding| &*finding.rule)) {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    let rule_cases = ids.into_iter().map(|rule| {
        let result = match by_rule.get(rule) {
            Some(findings) => result_of(findings),
            None if report.ran(rule) => CaseResult::Passed,
            None => CaseResult::Skipped("Not checked, or left to another rule.".to_owned()),
        };
        Case { name: rule, result }
    });
    let mut properties = vec![("Decision", view::outcome(report).0.to_lowercase())];
    properties.extend(report.verdict().map(|verdict| ("Verdict", verdict.name().to_owned())));
    properties.extend(view::evidence(report));
    let notes = describe(report.findings.iter().filter(|finding| !finding.blocking));
    Suite { properties, notes, ..Suite::of(report, id, rule_cases) }.text()
}

/// A rule that found something below the threshold neither passed nor failed.
fn result_of(findings: &[&Finding]) -> CaseResult {
    match findings.iter().find(|finding| finding.blocking) {
        Some(first) => CaseResult::Failed {
            kind: first.severity.name(),
            message: first.message.clone(),
            detail: describe(findings.iter().copied().filter(|finding| finding.blocking)),
        },
        None => {
            let standing = view::standing(findings[0]).unwrap_or_else(|| "Does not fail the card.".to_owned());
            CaseResult::Skipped(format!("{}. {standing} {}", count(findings.len(), "finding"), findings[0].message))
        }
    }
}

fn describe<'a>(mut findings: impl Iterator<Item = &'a Finding>) -> String {
    let mut text = String::new();
    for finding in findings.by_ref().take(LISTED_FINDINGS) {
        let place = view::place(finding).map(|place| format!(" ({place})")).unwrap_or_default();
        let _ = writeln!(
            text,
            "{} {}{place}: {} Fix: {}",
            finding.severity.name(),
            finding.rule,
            finding.message,
            finding.fix
        );
    }
    if let more @ 1.. = findings.count() {
        let _ = writeln!(text, "And {more} more.");
    }
    text
}
