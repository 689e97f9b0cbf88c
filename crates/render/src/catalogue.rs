//! The rule catalogue: as a list, one rule in full, and as `docs/rules.md`.

use crate::format::Presentation;
use crate::json;
use crate::markdown::prose;
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, Page, RED, Terminal};
use crate::text::{label, severity_style};
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::report::Severity;
use a2a_evidence_core::rules::{Basis, Catalogue, Effect, Rule};
use serde::Serialize;
use std::borrow::Cow;
use std::fmt::Write;

/// Each topic's title and rules.
fn topics(catalogue: &Catalogue) -> Vec<(&'static str, Vec<Rule<'_>>)> {
    let entries: Vec<_> = catalogue.entries().collect();
    let topics = entries.chunk_by(|one, next| one.topic == next.topic);
    topics.map(|entries| (entries[0].topic, entries.iter().map(|entry| entry.rule()).collect())).collect()
}

/// Every rule's ID and summary, with a last line of the caller's.
pub fn list(catalogue: &Catalogue, footer: &str, terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    for (title, rules) in topics(catalogue) {
        page.line(BOLD, title);
        for rule in rules {
            page.push(severity_style(rule.severity), &format!("  {:9}", rule.severity.name())).push(BOLD, rule.id);
            page.line(DIM, if rule.basis == Basis::Advisory { " (advisory)" } else { "" });
            page.paragraph(11, PLAIN, rule.summary);
        }
        page.end_line();
    }
    page.line(DIM, footer);
    page.finish()
}

/// The same for programs.
pub fn list_json(catalogue: &Catalogue, wording: Wording) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry<'a> {
        id: &'a str,
        severity: Severity,
        advisory: bool,
        applies_to: &'static str,
        basis: &'static str,
        summary: &'a str,
        fix: Cow<'a, str>,
    }
    let entries = catalogue.rules().map(|rule| Entry {
        id: rule.id,
        severity: rule.severity,
        advisory: rule.basis == Basis::Advisory,
        applies_to: rule.scope.label(),
        basis: rule.basis.label(),
        summary: rule.summary,
        fix: wording.apply(rule.fix),
    });
    json::pretty(&entries.collect::<Vec<_>>())
}

fn effect(rule: &Rule) -> &'static str {
    match rule.effect {
        _ if rule.basis == Basis::Advisory => "fails no threshold and lowers no score",
        Effect::Compliance => "counts towards compliance",
        Effect::Trust => "counts towards trust",
        Effect::Availability => "counts towards availability",
        Effect::Housekeeping => "lowers no score",
        Effect::Gate => "fails at any threshold and cannot be waived",
    }
}

/// One rule in full.
pub fn explain(rule: &Rule, Presentation { terminal, wording }: Presentation) -> String {
    let mut page = Page::new(terminal);
    page.line(BOLD, rule.id).paragraph(0, PLAIN, rule.summary).end_line();
    page.push(DIM, &label("Severity")).push(severity_style(rule.severity), rule.severity.name());
    page.line(PLAIN, &format!(", {}", effect(rule)));
    page.labelled(DIM, &label("Applies to"), PLAIN, rule.scope.label());
    page.labelled(DIM, &label("Basis"), PLAIN, rule.basis.label());
    page.labelled(DIM, &label("Fix"), PLAIN, &wording.apply(rule.fix));
    page.end_line().labelled(RED, &label("Bad"), PLAIN, rule.example.bad);
    page.end_line().labelled(GREEN, &label("Good"), PLAIN, rule.example.good);
    page.finish()
}

/// Every rule in full.
pub fn markdown(catalogue: &Catalogue, wording: Wording) -> String {
    let mut out = String::from(include_str!("../templates/rules-preface.md"));
    for (title, rules) in topics(catalogue) {
        let _ = writeln!(out, "\n## {title}");
        for rule in &rules {
            let (severity, scope, basis) = (rule.severity.name(), rule.scope.label(), rule.basis.label());
            let fixable = if rule.is_fixable { " [`fix`](fixing.md) can often mend it." } else { "" };
            let _ = writeln!(out, "\n### {}\n\n{}\n", rule.id, prose(rule.summary));
            let _ = writeln!(out, "- **{severity}**, {}. Applies to {scope}. Basis: {basis}.{fixable}", effect(rule));
            let _ = writeln!(out, "- Fix: {}", prose(&wording.apply(rule.fix)));
            for (name, example) in [("Bad", rule.example.bad), ("Good", rule.example.good)] {
                let is_sentence = example.contains('`') || example.ends_with('.');
                let shown = if is_sentence { prose(example) } else { format!("`{}`", example.replace('\n', "`, `")) };
                let _ = writeln!(out, "- {name}: {shown}");
            }
        }
    }
    out
}
