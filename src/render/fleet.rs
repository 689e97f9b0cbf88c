//! Many reports in one document: an opening, an entry for each report, and a closing.

use super::markdown::prose;
use super::terminal::{BOLD, DIM, PLAIN, Page, Terminal, defuse_log_commands};
use super::view::{self, Tone, count, literal};
use super::{Format, html, json, junit, sarif, text};
use crate::report::{Decision, Report};
use crate::summary::{Conflict, ConflictKind, Summary};
use crate::text::{quote, quote_list};
use std::cmp::Reverse;
use std::fmt::Write;

/// How a format's entries are put together.
pub struct Layout {
    pub separator: &'static str,
    /// Failures first, and not in the order of the targets.
    pub is_by_outcome: bool,
    /// Entries past this size are only counted.
    pub most_bytes: u64,
}

pub fn layout(format: Format) -> Layout {
    Layout {
        separator: if matches!(format, Format::Json | Format::Sarif) { ",\n" } else { "" },
        is_by_outcome: matches!(format, Format::Markdown | Format::Html),
        most_bytes: if format == Format::Markdown { 45_000 } else { u64::MAX },
    }
}

pub fn opening(format: Format, summary: &Summary) -> String {
    match format {
        Format::Text | Format::Jsonl => String::new(),
        Format::Json => format!("{{\n\"summary\": {},\n\"reports\": [\n", json::pretty(summary).trim_end()),
        Format::Sarif => sarif::fleet_opening(summary),
        Format::Junit => junit::OPENING.to_owned(),
        Format::Markdown => markdown_summary(summary),
        Format::Html => html::fleet_opening(summary),
    }
}

/// `number` tells the reports of one document apart.
pub fn entry(format: Format, report: &Report, number: usize, terminal: Terminal) -> String {
    match format {
        Format::Text => text::brief(report, terminal),
        Format::Jsonl => json::line(report),
        Format::Json => {
            let mut line = json::line(report);
            line.pop();
            line
        }
        Format::Sarif => sarif::fleet_entry(report),
        Format::Junit => junit::suite(report, number),
        Format::Markdown => markdown_entry(report),
        Format::Html => html::fleet_entry(report),
    }
}

/// `unlisted` counts the entries that the layout left out.
pub fn closing(format: Format, summary: &Summary, unlisted: usize, terminal: Terminal) -> String {
    match format {
        Format::Text => text_summary(summary, terminal),
        Format::Json => "\n]\n}\n".to_owned(),
        Format::Sarif => sarif::CLOSING.to_owned(),
        Format::Junit => junit::fleet_closing(summary),
        Format::Html => html::CLOSING.to_owned(),
        Format::Markdown if unlisted > 0 => format!("- And {unlisted} more.\n"),
        Format::Markdown | Format::Jsonl => String::new(),
    }
}

pub fn headline(summary: &Summary) -> (&'static str, Tone, String) {
    let decisions = summary.decisions;
    let parts = [
        (decisions.pass, "passed"),
        (decisions.fail, "failed"),
        (decisions.incomplete, "incomplete"),
        (summary.missing, "not scanned"),
    ];
    let parts: Vec<String> =
        parts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).collect();
    let (outcome, tone) = view::outcome_of(summary.decision());
    let detail = if parts.is_empty() { String::new() } else { format!(": {}", parts.join(", ")) };
    (outcome, tone, format!("{}{detail}", count(summary.targets, "target")))
}

pub fn verdicts(summary: &Summary) -> String {
    summary.verdicts.iter().map(|(verdict, cards)| format!("{cards} {}", verdict.name())).collect::<Vec<_>>().join(", ")
}

/// Each rule with its counts, those that fail the most cards first.
pub fn rules(summary: &Summary) -> Vec<(&str, String)> {
    let mut rules: Vec<_> = summary.rules.iter().collect();
    rules.sort_by_key(|(_, tally)| Reverse((tally.failed, tally.cards)));
    let failing = |failed| if failed > 0 { format!(", fails {failed}") } else { String::new() };
    rules
        .into_iter()
        .map(|(rule, tally)| (&**rule, format!("{}{}", count(tally.cards, "card"), failing(tally.failed))))
        .collect()
}

pub fn conflict(conflict: &Conflict) -> String {
    let (subject, targets) = (quote(&conflict.subject), quote_list(&conflict.targets));
    match conflict.kind {
        ConflictKind::Endpoint => format!("The endpoint {subject} is claimed from different origins: {targets}."),
        ConflictKind::Key => format!("The key {subject} signs for unrelated origins: {targets}."),
        ConflictKind::Name => format!("The name {subject} is used by different providers: {targets}."),
    }
}

/// The conflicts that formats for people spell out.
pub fn conflicts(summary: &Summary) -> Vec<String> {
    const SHOWN: usize = 20;
    let rest = summary.conflicts.len().checked_sub(SHOWN).filter(|rest| *rest > 0);
    summary
        .conflicts
        .iter()
        .take(SHOWN)
        .map(conflict)
        .chain(rest.map(|rest| format!("The JSON summary has {rest} more.")))
        .collect()
}

pub fn text_summary(summary: &Summary, terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    let (outcome, tone, totals) = headline(summary);
    page.end_line().labelled(text::tone_style(tone), &text::label(&outcome.to_uppercase()), BOLD, &totals);
    let rule_lines = rules(summary).into_iter().map(|(rule, tally)| format!("{rule}: {tally}")).collect();
    let verdict_line = Some(verdicts(summary)).filter(|line| !line.is_empty());
    for (label, lines) in
        [("Verdicts", Vec::from_iter(verdict_line)), ("Rules", rule_lines), ("Conflicts", conflicts(summary))]
    {
        for (index, line) in lines.iter().enumerate() {
            page.labelled(DIM, &text::label(if index == 0 { label } else { "" }), PLAIN, line);
        }
    }
    page.finish()
}

fn markdown_summary(summary: &Summary) -> String {
    let (outcome, _, totals) = headline(summary);
    let mut out = format!("## {outcome}: {totals}\n\n");
    if !summary.verdicts.is_empty() {
        let _ = writeln!(out, "Signatures: {}.\n\n| Rule | Found in |\n|---|---|", prose(&verdicts(summary)));
    }
    rules(summary).iter().for_each(|(rule, tally)| _ = writeln!(out, "| {} | {tally} |", literal(rule)));
    if !summary.conflicts.is_empty() {
        out.push_str("\n### Conflicts\n\n");
        conflicts(summary).iter().for_each(|line| _ = writeln!(out, "- {}", prose(line)));
    }
    defuse_log_commands(out + "\n### Targets\n\n")
}

fn markdown_entry(report: &Report) -> String {
    let mut out = format!(
        "- **{}** {} {}\n",
        view::outcome(report).0,
        literal(&report.source.target),
        prose(&(view::name_beside_target(report) + &view::in_short(report)))
    );
    if report.decision != Some(Decision::Pass) {
        let causes = report.findings.iter().filter(|finding| finding.blocking).map(|finding| &finding.message);
        for cause in report.incomplete.iter().map(|failure| &failure.message).chain(causes).take(5) {
            let _ = writeln!(out, "  - {}", prose(cause));
        }
    }
    defuse_log_commands(out)
}
