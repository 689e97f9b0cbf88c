//! The report for a terminal: decision, verdict, findings, then evidence.

use crate::format::Presentation;
use crate::tally;
use crate::terminal::{BLUE, BOLD, DIM, GREEN, PLAIN, Page, RED, Terminal, YELLOW};
use crate::view::{self, Tone};
use a2a_evidence_core::advice::{Advice, Wording};
use a2a_evidence_core::report::{Decision, Excerpt, Finding, Report, Severity};
use a2a_evidence_core::summary::Summary;
use a2a_evidence_core::text::visible;
use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const LABEL_WIDTH: usize = 11;
const CLIENT_WIDTH: usize = 22;

pub fn tone_style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GREEN,
        Tone::Bad => RED,
        Tone::Unsure => YELLOW,
        Tone::Neutral => BOLD,
    }
}

pub fn severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Critical | Severity::High => RED,
        Severity::Medium => YELLOW,
        Severity::Low => BLUE,
        Severity::Info => BOLD,
    }
}

pub fn label(text: &str) -> String {
    format!("{text:0$} ", LABEL_WIDTH - 1)
}

pub fn report(report: &Report, Presentation { terminal, wording }: Presentation) -> String {
    let mut page = Page::new(terminal);
    headline(&mut page, report, wording);
    for group in view::groups(report) {
        findings(page.end_line(), &group, wording);
    }
    if let Some(line) = view::fixable_line(report, wording) {
        page.end_line().paragraph(0, GREEN, &line);
    }
    page.end_line();
    for (index, attempt) in view::attempts(report).iter().enumerate() {
        page.labelled(DIM, &label(if index == 0 { "Tried" } else { "" }), PLAIN, &attempt.replace('`', ""));
    }
    for (name, value) in view::evidence(report) {
        page.labelled(DIM, &label(name), PLAIN, &value);
    }
    if report.decision == Some(Decision::Pass) {
        page.end_line().paragraph(
            0,
            DIM,
            "A pass is about the card at this time, not the agent's safety or its operator.",
        );
    }
    page.finish()
}

/// One line for a card among many, and below it only what keeps it from passing.
pub fn brief(report: &Report, Presentation { terminal, wording }: Presentation) -> String {
    let mut page = Page::new(terminal);
    let (outcome, tone) = view::outcome(report);
    let line =
        format!("{} {}{}", visible(&report.source.target), view::name_beside_target(report), view::in_short(report));
    page.labelled(tone_style(tone), &label(&outcome.to_uppercase()), PLAIN, &line);
    if let Some(failure) = &report.incomplete {
        page.paragraph(LABEL_WIDTH, PLAIN, &failure.message);
    }
    if report.decision == Some(Decision::Fail) {
        for group in view::groups(report).iter().filter(|group| group[0].blocking) {
            findings(page.end_line(), group, wording);
        }
        page.end_line();
    }
    page.finish()
}

/// How a card stands after `fix`.
pub fn remainder(report: &Report, presentation: Presentation) -> String {
    let mut page = Page::new(presentation.terminal);
    if let Some(line) = view::fixable_line(report, presentation.wording) {
        page.paragraph(0, PLAIN, &line);
    }
    brief(report, presentation) + &page.finish()
}

fn headline(page: &mut Page, report: &Report, wording: Wording) {
    let (outcome, tone) = view::outcome(report);
    page.labelled(tone_style(tone), &label(&outcome.to_uppercase()), BOLD, &visible(&view::subject(report)));
    page.paragraph(LABEL_WIDTH, PLAIN, &view::explanation(report));
    if let Some(verdict) = report.verdict() {
        page.labelled(DIM, &label("Signature"), tone_style(view::verdict_tone(verdict)), verdict.name());
        page.paragraph(LABEL_WIDTH, PLAIN, &view::verdict_meaning(report, wording));
        for line in view::signature_lines(report) {
            page.paragraph(LABEL_WIDTH, PLAIN, &line);
        }
    }
    for (index, client) in report.clients.iter().enumerate() {
        let (outcome, tone) = view::client_outcome(client, report);
        let heading =
            format!("{}{:CLIENT_WIDTH$}", label(if index == 0 { "Clients" } else { "" }), client.client.label());
        let style = if tone == Tone::Good { PLAIN } else { tone_style(tone) };
        page.labelled(DIM, &heading, style, &(outcome + &view::because_of(client)));
    }
    if let Some(line) = view::other_version_line(report) {
        page.labelled(DIM, &label("For 0.3"), PLAIN, &line);
    }
    if let Some(probe) = &report.probe {
        page.labelled(DIM, &label("Probe"), PLAIN, &view::probe_line(probe));
        for (heading, lines) in view::interface_lines(probe) {
            page.paragraph(LABEL_WIDTH, BOLD, &heading);
            lines.iter().for_each(|line| _ = page.paragraph(LABEL_WIDTH + 2, PLAIN, line));
        }
    }
    if let Some((grade, scores)) = report.grade.zip(view::scores_line(report)) {
        page.labelled(DIM, &label("Grade"), PLAIN, &format!("{grade} ({scores})"));
    }
}

fn findings(page: &mut Page, group: &[&Finding], wording: Wording) {
    let first = group[0];
    let style = if first.waiver.is_some() { DIM } else { severity_style(first.severity) };
    page.push(style, first.severity.name()).push(PLAIN, " ").push(BOLD, &first.rule);
    if group.len() > 1 {
        page.push(DIM, &format!(" ({})", group.len()));
    }
    if first.blocking {
        page.push(RED, "  fails the card");
    }
    page.end_line();
    if let Some(standing) = view::standing(first) {
        page.paragraph(2, DIM, &standing);
    }
    let most_shown = if first.blocking { 20 } else { 3 };
    let shown = &group[..group.len().min(most_shown)];
    for (index, finding) in shown.iter().enumerate() {
        page.paragraph(2, PLAIN, &finding.message);
        for (label, value) in view::long_values(finding) {
            page.labelled(DIM, &format!("  {label:7}"), PLAIN, value);
        }
        if let Some(source) = &finding.excerpt {
            excerpt(page, finding.line, source, style);
        }
        // A fix that the next finding shares is said once, after the last of them.
        if shown.get(index + 1).is_none_or(|next| next.fix != finding.fix) {
            page.labelled(GREEN, "  Fix: ", PLAIN, &finding.fix);
        }
    }
    if group.len() > shown.len() {
        page.paragraph(
            2,
            DIM,
            &format!("And {} more; {}.", group.len() - shown.len(), wording.phrase(Advice::AllFindings)),
        );
    }
}

fn excerpt(page: &mut Page, line: usize, excerpt: &Excerpt, style: Style) {
    let gutter = format!("{line:>6} │ ");
    let room = page.width().saturating_sub(gutter.width());
    let before = fit_end(&excerpt.before, room.saturating_sub(excerpt.marked.width()).max(room / 3));
    let marked = fit(&excerpt.marked, room.saturating_sub(before.width()));
    let after = fit(&excerpt.after, room.saturating_sub(before.width() + marked.width()));
    page.push(DIM, &gutter).push(PLAIN, &before).push(BOLD, &marked).line(PLAIN, &after);
    page.push(DIM, &format!("{:>1$}", "│ ", gutter.width())).push(PLAIN, &" ".repeat(before.width()));
    page.line(style, &"^".repeat(marked.width().max(1)));
}

fn take_columns(chars: impl Iterator<Item = char>, mut columns: usize) -> Vec<char> {
    chars.take_while(|c| columns.checked_sub(c.width().unwrap_or(0)).map(|left| columns = left).is_some()).collect()
}

/// The start of `text`, in at most `columns`.
fn fit(text: &str, columns: usize) -> String {
    match columns {
        _ if text.width() <= columns => text.to_owned(),
        0 => String::new(),
        _ => take_columns(text.chars(), columns - 1).into_iter().chain(['…']).collect(),
    }
}

fn fit_end(text: &str, columns: usize) -> String {
    fit(&text.chars().rev().collect::<String>(), columns).chars().rev().collect()
}

/// The totals of a fleet.
pub fn summary(summary: &Summary, terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    let (outcome, tone, totals) = tally::headline(summary);
    page.end_line().labelled(tone_style(tone), &label(&outcome.to_uppercase()), BOLD, &totals);
    let rule_lines = tally::rules(summary).into_iter().map(|(rule, tally)| format!("{rule}: {tally}")).collect();
    let verdict_line = Some(tally::verdicts(summary)).filter(|line| !line.is_empty());
    for (heading, lines) in
        [("Verdicts", Vec::from_iter(verdict_line)), ("Rules", rule_lines), ("Conflicts", tally::conflicts(summary))]
    {
        for (index, line) in lines.iter().enumerate() {
            page.labelled(DIM, &label(if index == 0 { heading } else { "" }), PLAIN, line);
        }
    }
    page.finish()
}
