//! SARIF 2.1.0, as GitHub's code scanning accepts it. Results are written one a line.

mod model;
mod results;
mod rules;

pub use results::Weight;

use crate::tally;
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::json;
use a2a_evidence_core::report::{self, Report};
use a2a_evidence_core::summary::Summary;
use a2a_evidence_core::text::count;
use model::*;
use results::{INCOMPLETE_RULE, SEPARATOR};
use serde::Serialize;
use std::collections::BTreeSet;

/// GitHub takes 10 MB, compressed, and 25,000 results. No result is so short that more of them would fit in this.
pub const MOST_BYTES: usize = 9_000_000;

pub fn report(report: &Report, wording: Wording) -> String {
    let properties = CardProperties {
        decision: report.decision,
        verdict: report.verdict(),
        policy: &report.policy,
        card_sha256: report.card.as_ref().map(|card| card.sha256.as_str()),
    };
    let incomplete = report.incomplete.as_ref().map(|_| INCOMPLETE_RULE);
    let used = report.findings.iter().map(|finding| &*finding.rule).chain(incomplete).collect();
    let (results, left_out) = results::within(report, MOST_BYTES);
    let notices = report.incomplete.iter().map(|failure| failure.message.clone()).chain(cut_short(left_out, "finding"));
    [opening(used, properties, wording), results, closing(notices)].concat()
}

pub fn fleet_opening(summary: &Summary, wording: Wording) -> String {
    #[derive(Serialize)]
    struct FleetProperties<'a> {
        summary: &'a Summary,
    }
    let used = summary.rules.keys().map(|id| &**id).chain((!is_whole(summary)).then_some(INCOMPLETE_RULE));
    opening(used.collect(), FleetProperties { summary }, wording)
}

/// The results down to the weight `lightest`.
pub fn fleet_entry(report: &Report, lightest: Weight) -> String {
    results::of(report, lightest)
}

/// Targets that were never scanned must not look clean.
pub fn fleet_closing(summary: &Summary, has_results: bool, shortened: usize) -> String {
    let missing = (summary.missing > 0).then(|| {
        let separator = if has_results { SEPARATOR } else { "" };
        separator.to_owned() + &results::of_missing_targets(summary.missing)
    });
    let trouble =
        (!is_whole(summary)).then(|| format!("Not every target was inspected. {}.", tally::headline(summary).2));
    missing.unwrap_or_default() + &closing(trouble.into_iter().chain(cut_short(shortened, "target")))
}

fn is_whole(summary: &Summary) -> bool {
    summary.decisions.incomplete + summary.missing == 0
}

fn cut_short(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| format!("To fit GitHub's limits, results are left out for {}.", count(number, noun)))
}

fn member(name: &str, value: impl Serialize) -> String {
    format!("\"{name}\": {}", json::pretty(&value).trim_end())
}

/// Everything up to the first result. A fleet's results are streamed, so the log is never one value.
fn opening(used: BTreeSet<&str>, properties: impl Serialize, wording: Wording) -> String {
    let (this, rules) = (report::Tool::THIS, rules::describe(&used, wording));
    let run = [
        member("tool", Tool { driver: Driver { name: &this.name, version: &this.version, rules } }),
        member("columnKind", "unicodeCodePoints"),
        member("properties", properties),
    ]
    .join(",\n");
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{{\n\"$schema\": \"{schema}\",\n\"version\": \"2.1.0\",\n\"runs\": [{{\n{run},\n\"results\": [\n")
}

/// GitHub may drop a run that was not successful, with all of its alerts. So an incomplete inspection is a result.
fn closing(notices: impl Iterator<Item = String>) -> String {
    let notification = |text: String| Notification { level: Level::Warning, message: Message::new(&text) };
    let invocation =
        Invocation { execution_successful: true, tool_execution_notifications: notices.map(notification).collect() };
    format!("\n],\n{}\n}}]\n}}\n", member("invocations", [invocation]))
}
