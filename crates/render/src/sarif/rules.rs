//! The rules that a log's results refer to.

use super::model::{Configuration, Level, Message, ReportingDescriptor, RuleProperties};
use super::results::INCOMPLETE_RULE;
use a2a_evidence_core::advice::Wording;
use a2a_evidence_core::report::Severity;
use a2a_evidence_core::rules::{Catalogue, Effect, Rule};
use std::collections::BTreeSet;

pub fn describe<'a>(used: &BTreeSet<&'a str>, wording: Wording) -> Vec<ReportingDescriptor<'a>> {
    let catalogue = Catalogue::default();
    let describe = |id: &&'a str| match catalogue.find(id) {
        Some(rule) => {
            let help = format!("{} ({})", wording.apply(rule.fix), rule.basis.label());
            descriptor(id, rule.summary, &help, rule.severity, is_about_security(rule))
        }
        None if *id == INCOMPLETE_RULE => {
            let summary = "A target was not inspected. Its findings, if it has any, are unknown.";
            descriptor(id, summary, "Make the card and its keys retrievable, and scan again.", Severity::High, false)
        }
        // A report knows a rule of the policy's own only by its ID.
        None => {
            let summary = format!("The policy's own rule {id}.");
            descriptor(id, &summary, "The policy file defines this rule.", Severity::High, false)
        }
    };
    used.iter().map(describe).collect()
}

/// The grave ones of housekeeping find a card that differs from what was approved.
fn is_about_security(rule: Rule) -> bool {
    match rule.effect {
        Effect::Trust | Effect::Gate => rule.severity > Severity::Info,
        Effect::Housekeeping => rule.severity >= Severity::High,
        _ => false,
    }
}

fn descriptor<'a>(
    id: &'a str,
    summary: &str,
    help: &str,
    severity: Severity,
    is_security: bool,
) -> ReportingDescriptor<'a> {
    // GitHub turns these scores back into the same four words.
    let score = match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low | Severity::Info => "2.0",
    };
    ReportingDescriptor {
        id,
        short_description: Message::new(summary.split_inclusive(". ").next().unwrap_or_default().trim_end()),
        full_description: Message::new(summary),
        help: Message::new(help),
        default_configuration: Configuration { level: Level::of(severity) },
        properties: RuleProperties {
            tags: [if is_security { "security" } else { "correctness" }],
            security_severity: is_security.then_some(score),
        },
    }
}
