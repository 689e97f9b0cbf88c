//! The rule catalogue: as a list, one rule in full, and as `docs/rules.md`.

use super::json;
use super::markdown::prose;
use super::terminal::{BOLD, DIM, GREEN, PLAIN, Page, RED, Terminal};
use super::text::{label, severity_style};
use crate::rules::{self, Basis, Effect, Rule, Severity, TOPICS};
use serde::Serialize;
use std::fmt::Write;

pub fn list(terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    for topic in TOPICS {
        page.line(BOLD, topic.title);
        for rule in topic.rules {
            page.push(severity_style(rule.severity), &format!("  {:9}", rule.severity.name())).push(BOLD, rule.id);
            page.line(DIM, if rule.basis == Basis::Advisory { " (advisory)" } else { "" }).paragraph(
                11,
                PLAIN,
                rule.summary,
            );
        }
        page.end_line();
    }
    page.line(DIM, "`a2a-evidence explain RULE` shows a rule with examples.");
    page.finish()
}

pub fn list_json() -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Entry {
        id: &'static str,
        severity: Severity,
        advisory: bool,
        applies_to: &'static str,
        basis: &'static str,
        summary: &'static str,
        fix: &'static str,
    }
    let entry = |rule: &Rule| Entry {
        id: rule.id,
        severity: rule.severity,
        advisory: rule.basis == Basis::Advisory,
        applies_to: rule.scope.label(),
        basis: rule.basis.label(),
        summary: rule.summary,
        fix: rule.fix,
    };
    json::pretty(&rules::all().map(entry).collect::<Vec<_>>())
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

pub fn explain(rule: &Rule, terminal: Terminal) -> String {
    let mut page = Page::new(terminal);
    page.line(BOLD, rule.id).paragraph(0, PLAIN, rule.summary).end_line();
    page.push(DIM, &label("Severity")).push(severity_style(rule.severity), rule.severity.name());
    page.line(PLAIN, &format!(", {}", effect(rule)));
    page.labelled(DIM, &label("Applies to"), PLAIN, rule.scope.label());
    page.labelled(DIM, &label("Basis"), PLAIN, rule.basis.label());
    page.labelled(DIM, &label("Fix"), PLAIN, rule.fix);
    page.end_line().labelled(RED, &label("Bad"), PLAIN, rule.example.bad);
    page.end_line().labelled(GREEN, &label("Good"), PLAIN, rule.example.good);
    page.finish()
}

pub fn markdown() -> String {
    let mut out = String::from(include_str!("../../templates/rules-preface.md"));
    for topic in TOPICS {
        let _ = writeln!(out, "\n## {}", topic.title);
        for rule in topic.rules {
            let (severity, scope, basis) = (rule.severity.name(), rule.scope.label(), rule.basis.label());
            let _ = writeln!(out, "\n### {}\n\n{}\n", rule.id, prose(rule.summary));
            let _ = writeln!(out, "- **{severity}**, {}. Applies to {scope}. Basis: {basis}.", effect(rule));
            let _ = writeln!(out, "- Fix: {}", prose(rule.fix));
            for (name, example) in [("Bad", rule.example.bad), ("Good", rule.example.good)] {
                let is_sentence = example.contains('`') || example.ends_with('.');
                let shown = if is_sentence { prose(example) } else { format!("`{}`", example.replace('\n', "`, `")) };
                let _ = writeln!(out, "- {name}: {shown}");
            }
        }
    }
    out
}
